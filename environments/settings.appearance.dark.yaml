id: settings.appearance.dark
name: Choose the dark appearance
instruction: Make the iPhone use its dark appearance, and leave that page of Settings showing.
app: com.apple.Preferences
difficulty: easy
tags: [settings, scrolling]
setup:
  - terminate: Settings
checks:
  - {kind: element_exists, text: Dark, match: exact, selected: true, page: Display & Brightness}
side_effects:
  allow:
    - {probe: settings, row: {name: Appearance}}
solution:
  - open_app: Settings
  - tap: Display & Brightness
  - tap: Dark
