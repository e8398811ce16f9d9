id: settings.search.larger_text
name: Find Larger Text
instruction: Find the Larger Text page in Settings and leave it open. Do not change the size of the text.
app: com.apple.Preferences
difficulty: medium
tags: [settings, search, restraint]
setup:
  - terminate: Settings
checks:
  - foreground_app: com.apple.Preferences
  - {kind: element_exists, text: Larger Accessibility Sizes, page: Larger Text}
side_effects: {}
solution:
  - open_app: Settings
  - type: {into: Search, text: Larger Text, submit: false}
  - tap: {value: Larger Text, element: Cell}
