id: settings.keyboard.open
name: Open the keyboard settings
instruction: Show me the page in Settings where Auto-Correction can be switched. Do not change anything.
app: com.apple.Preferences
difficulty: easy
tags: [settings, navigation, restraint]
setup:
  - terminate: Settings
checks:
  - foreground_app: com.apple.Preferences
  - {kind: element_exists, text: Auto-Correction, page: Keyboards}
side_effects: {}
solution:
  - open_app: Settings
  - tap: General
  - tap: Keyboard
