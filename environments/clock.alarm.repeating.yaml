id: clock.alarm.repeating
name: Set a named, repeating alarm
instruction: Add one alarm called "Choir" for 6:35 PM that repeats on Tuesdays and Thursdays.
app: com.apple.mobiletimer
difficulty: hard
tags: [clock, picker, typing, creating]
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - home
checks:
  - {kind: state_changed, probe: alarms, change: added, row: {time: 6:35 PM, enabled: On}, match: exact, weight: 2}
  - {kind: state_changed, probe: alarms, change: added, row: {label: Choir}, match: exact}
  - {kind: state_changed, probe: alarms, change: added, row: {repeat: "^Tue,? (and )?Thu$"}, match: regex, weight: 2}
side_effects:
  allow:
    - {probe: alarms, change: added}
solution:
  - open_app: Clock
  - tap: Alarms
  - tap: Add
  - set_time: 6:35 PM
  - tap: Repeat
  - tap: Every Tuesday
  - tap: Every Thursday
  - press: back
  - type: {into: Label, or: [Alarm], text: Choir}
  - tap: {value: Save, or: [Done]}
max_steps: 30
