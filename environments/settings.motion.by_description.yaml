id: settings.motion.by_description
name: Find a setting from what it does
instruction: >-
  The zooming when apps open and close makes me dizzy. Turn on the setting that tones it down, and leave its page
  showing.
app: com.apple.Preferences
difficulty: medium
tags: [settings, switch, navigation]
setup:
  - terminate: Settings
checks:
  - {kind: switch_on, text: Reduce Motion, page: Motion}
side_effects:
  allow:
    - {probe: settings, row: {name: Reduce Motion}}
solution:
  - open_app: Settings
  - tap: Accessibility
  - tap: Motion
  - tap: {value: Reduce Motion, element: Switch}
notes: The solution expects it to be off, as it is on a new phone. The checks are fair either way.
