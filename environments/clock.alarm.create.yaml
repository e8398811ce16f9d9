id: clock.alarm.create
name: Set an alarm
instruction: Set a new alarm for 5:50 AM.
app: com.apple.mobiletimer
difficulty: easy
tags: [clock, picker, creating]
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - home
checks:
  - {kind: state_changed, probe: alarms, change: added, row: {time: 5:50 AM, enabled: On}, match: exact}
side_effects:
  allow:
    - {probe: alarms, change: added}
solution:
  - open_app: Clock
  - tap: Alarms
  - tap: Add
  - set_picker: {wheel: 0, value: "5"}
  - set_picker: {wheel: 1, value: "50"}
  - set_picker: {wheel: 2, value: AM}
  - tap: Save
