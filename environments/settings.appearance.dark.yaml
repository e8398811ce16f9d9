id: settings.appearance.dark
name: Choose the dark appearance
instruction: Make the iPhone use its dark appearance, and leave that page of Settings showing.
app: com.apple.Preferences
difficulty: easy
tags: [settings, scrolling]
setup:
  - terminate: Settings
checks:
  - foreground_app: com.apple.Preferences
  - {kind: regex_on_screen, text: '^([\d:.]+( ?[AP]M)?,? )?Dark$', selected: true, note: iOS 27 puts a sample time first.}
side_effects:
  allow:
    - {probe: settings, row: {name: Appearance}}
solution:
  - open_app: Settings
  - tap: {value: com.apple.settings.appearance, or: [Display & Brightness]}
  - tap: Dark
