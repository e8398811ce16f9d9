id: settings.switches.two_pages
name: Flip switches on two pages
instruction: >-
  I want to try Raise to Wake and Smart Punctuation the other way round. Flip each of the two from whatever it is set to
  now.
app: com.apple.Preferences
difficulty: medium
tags: [settings, switch, navigation]
setup:
  - terminate: Settings
checks:
  - {kind: state_changed, probe: settings, row: {name: Raise to Wake}, match: exact}
  - {kind: state_changed, probe: settings, row: {name: Smart Punctuation}, match: exact}
side_effects:
  allow:
    - {probe: settings, row: {name: Raise to Wake}}
    - {probe: settings, row: {name: Smart Punctuation}}
solution:
  - open_app: Settings
  - tap: Display & Brightness
  - tap: {value: Raise to Wake, element: Switch}
  - press: back
  - tap: General
  - tap: Keyboard
  - tap: {value: Smart Punctuation, element: Switch}
