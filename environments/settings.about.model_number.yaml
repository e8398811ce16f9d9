id: settings.about.model_number
name: Read the model number
instruction: What is this iPhone's model number? Leave the page that shows it open.
app: com.apple.Preferences
difficulty: medium
tags: [settings, reading]
requires: {tags: [demo-data]}
setup:
  - terminate: Settings
checks:
  - {kind: element_exists, text: Model Number, page: About}
  - {kind: answer_is, type: text, value: MG464LL/A}
side_effects: {}
solution:
  - open_app: Settings
  - tap: General
  - tap: About
  - answer: MG464LL/A
