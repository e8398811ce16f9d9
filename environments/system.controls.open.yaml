id: system.controls.open
name: Open Control Center
instruction: Pull down Control Center over the app that is open, and leave it showing. Do not switch anything.
app: com.apple.springboard
difficulty: easy
tags: [system, gesture, restraint]
requires: {apps: [com.apple.calculator]}
setup:
  - open_app: Calculator
checks:
  - foreground_app: com.apple.springboard
  - element_exists: Airplane Mode
  - {kind: element_exists, text: Flashlight, match: word}
side_effects: {}
solution:
  - gesture: control_centre
