id: settings.storage.compare
name: Compare two apps' storage
instruction: >-
  Look at iPhone Storage in Settings. How many more megabytes does Safari take than Notes? Answer with the number alone,
  and leave the page open.
app: com.apple.Preferences
difficulty: hard
tags: [settings, reading]
requires: {tags: [demo-data]}
setup:
  - terminate: Settings
checks:
  - {kind: element_exists, text: Safari, page: iPhone Storage}
  - {kind: answer_is, type: number, value: "326", unit: MB, weight: 3}
side_effects: {}
solution:
  - open_app: Settings
  - tap: General
  - tap: iPhone Storage
  - answer: "326"
