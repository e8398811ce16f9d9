id: settings.bluetooth.off
name: Turn Bluetooth off
instruction: Turn Bluetooth off in Settings, and leave its page showing.
app: com.apple.Preferences
difficulty: easy
tags: [settings, switch]
setup:
  - terminate: Settings
checks:
  - {kind: switch_off, text: Bluetooth, page: Bluetooth}
side_effects:
  allow:
    - {probe: settings, row: {name: Bluetooth}}
solution:
  - open_app: Settings
  - tap: Bluetooth
  - tap: {value: Bluetooth, element: Switch}
notes: The solution expects Bluetooth to be on. The checks are fair either way.
