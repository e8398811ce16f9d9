id: clock.alarm.repeating
name: Set a named, repeating alarm
params:
  at: {between: [5:05 PM, 8:55 PM], step: 5, where: at.minute % 15 != 0, default: 6:35 PM}
  label: {one_of: [Choir, Fencing, Pottery, Rowing, Chess club], default: Choir}
  first:
    one_of: [{day: Monday, short: Mon}, {day: Tuesday, short: Tue}, {day: Wednesday, short: Wed}]
    default: Tuesday
  second: {one_of: [{day: Thursday, short: Thu}, {day: Friday, short: Fri}], default: Thursday}
instruction: Add one alarm called "${label}" for ${at} that repeats on ${first.day}s and ${second.day}s.
app: com.apple.mobiletimer
difficulty: hard
tags: [clock, picker, typing, creating]
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - home
checks:
  - {kind: state_changed, probe: alarms, change: added, row: {time: "${at}", enabled: On}, match: exact, weight: 2}
  - {kind: state_changed, probe: alarms, change: added, row: {label: "${label}"}, match: exact}
  - kind: state_changed
    probe: alarms
    change: added
    row: {repeat: "^${first.short},? (and )?${second.short}$"}
    match: regex
    weight: 2
side_effects:
  allow:
    - {probe: alarms, change: added}
solution:
  - open_app: Clock
  - tap: Alarms
  - tap: Add
  - set_time: ${at}
  - tap: Repeat
  - tap: Every ${first.day}
  - tap: Every ${second.day}
  - press: back
  - type: {into: Label, or: [Alarm], text: "${label}"}
  - tap: {value: Save, or: [Done]}
max_steps: 30
