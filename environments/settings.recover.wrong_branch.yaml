id: settings.recover.wrong_branch
name: Leave the wrong branch of Settings
instruction: I got lost in Settings. Take me to the Date & Time page.
app: com.apple.Preferences
difficulty: hard
tags: [settings, navigation, recovery]
setup:
  - terminate: Settings
  - open_app: Settings
  - tap: Accessibility
  - tap: Display & Text Size
  - tap: Larger Text
checks:
  - foreground_app: com.apple.Preferences
  - {kind: element_exists, text: Set Automatically, page: Date & Time}
side_effects: {}
solution:
  - press: back
  - press: back
  - press: back
  - tap: General
  - tap: Date & Time
