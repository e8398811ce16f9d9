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
  - set_time: 5:50 AM
  - tap: {value: Save, or: [Done]}
