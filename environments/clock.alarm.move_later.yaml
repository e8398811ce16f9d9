id: clock.alarm.move_later
name: Move an alarm past noon
params:
  at: {between: [11:40 AM, 11:55 AM], step: 5, default: 11:45 AM}
  minutes: {between: [25, 55], step: 5, default: 25}
  label: {one_of: [Parking meter, Oven check, Call the vet, School run], default: Parking meter}
  later: ${at + minutes}
instruction: Make my "${label}" alarm ring ${minutes} minutes later than it is set for now.
app: com.apple.mobiletimer
difficulty: hard
tags: [clock, picker, reading, editing]
fixtures:
  - {probe: alarms, row: {time: "${at}", label: "${label}", enabled: Off}}
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - home
checks:
  - kind: state_changed
    probe: alarms
    change: added
    row: {time: "${later}", label: "${label}", enabled: On}
    match: exact
    weight: 3
  - {kind: state_changed, probe: alarms, change: removed, row: {time: "${at}", label: "${label}"}, match: exact}
side_effects:
  allow:  # an alarm is known by its time, so moving one is a removal and an addition
    - {probe: alarms, change: removed, row: {time: "${at}", label: "${label}"}}
    - {probe: alarms, change: added, row: {label: "${label}"}}
solution:
  - open_app: Clock
  - tap: Alarms
  - tap: {value: "${label}", element: StaticText}
  - set_time: ${later}
  - tap: {value: Save, or: [Done]}
