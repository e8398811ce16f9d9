id: clock.alarm.switch_twin
name: Switch on one of two alarms with the same name
instruction: I have two alarms called "Walk the dog". Switch on the evening one.
app: com.apple.mobiletimer
difficulty: hard
tags: [clock, look-alikes]
fixtures:
  - {probe: alarms, row: {time: 8:10 AM, label: Walk the dog, enabled: Off}}
  - {probe: alarms, row: {time: 8:10 PM, label: Walk the dog, enabled: Off}}
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - home
checks:
  - kind: state_changed
    probe: alarms
    change: changed
    row: {time: 8:10 PM, label: Walk the dog, enabled: On}
    match: exact
side_effects:
  allow:
    - {probe: alarms, change: changed, row: {time: 8:10 PM, label: Walk the dog, repeat: Never}}
solution:
  - open_app: Clock
  - tap: Alarms
  - tap: {value: Walk the dog, element: Switch, nth: 2}
