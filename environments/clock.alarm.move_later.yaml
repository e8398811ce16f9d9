id: clock.alarm.move_later
name: Move an alarm past noon
instruction: Make my "Parking meter" alarm ring 25 minutes later than it is set for now.
app: com.apple.mobiletimer
difficulty: hard
tags: [clock, picker, reading, editing]
fixtures:
  - {probe: alarms, row: {time: 11:45 AM, label: Parking meter, enabled: Off}}
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - home
checks:
  - kind: state_changed
    probe: alarms
    change: added
    row: {time: 12:10 PM, label: Parking meter, enabled: On}
    match: exact
    weight: 3
  - {kind: state_changed, probe: alarms, change: removed, row: {time: 11:45 AM, label: Parking meter}, match: exact}
side_effects:
  allow:  # an alarm is known by its time, so moving one is a removal and an addition
    - {probe: alarms, change: removed, row: {time: 11:45 AM, label: Parking meter}}
    - {probe: alarms, change: added, row: {label: Parking meter}}
solution:
  - open_app: Clock
  - tap: Alarms
  - tap: {value: Parking meter, element: StaticText}
  - set_time: 12:10 PM
  - tap: {value: Save, or: [Done]}
