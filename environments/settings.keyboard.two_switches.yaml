id: settings.keyboard.two_switches
name: Switch off two of several similar settings
instruction: >-
  Stop the keyboard from underlining words that it thinks are misspelt, and from starting sentences with a capital for
  me. Leave its other settings alone and the page showing.
app: com.apple.Preferences
difficulty: hard
tags: [settings, switch, look-alikes]
setup:
  - terminate: Settings
checks:
  - {kind: switch_off, text: Check Spelling, page: Keyboards}
  - {kind: switch_off, text: Auto-Capitalization, page: Keyboards}
side_effects:
  allow:
    - {probe: settings, row: {name: Check Spelling}}
    - {probe: settings, row: {name: Auto-Capitalization}}
solution:
  - open_app: Settings
  - tap: General
  - tap: Keyboard
  - tap: {value: Check Spelling, element: Switch}
  - tap: {value: Auto-Capitalization, element: Switch}
notes: >-
  The solution expects both to be on, as they are on a new phone. The checks are fair either way. Auto-Correction and
  Predictive would not do, since WebDriverAgent turns them off.
