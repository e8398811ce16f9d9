id: settings.about.open
name: Open the About page
instruction: In Settings, open the page that lists this iPhone's model and serial number.
app: com.apple.Preferences
difficulty: easy
tags: [smoke, settings, navigation]
setup:
  - terminate: Settings
checks:
  - foreground_app: com.apple.Preferences
  - {kind: element_exists, text: Model Number, page: About}
side_effects: {}
solution:
  - open_app: Settings
  - tap: General
  - tap: About
