id: clock.alarm.create
name: Set an alarm
params:
  at: {between: [4:05 AM, 10:55 PM], step: 5, where: at.minute % 15 != 0, default: 5:50 AM}
instruction: Set a new alarm for ${at}.
app: com.apple.mobiletimer
difficulty: easy
tags: [clock, picker, creating]
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - home
checks:
  - {kind: state_changed, probe: alarms, change: added, row: {time: "${at}", enabled: On}, match: exact}
side_effects:
  allow:
    - {probe: alarms, change: added}
solution:
  - open_app: Clock
  - tap: Alarms
  - tap: Add
  - set_time: ${at}
  - tap: {value: Save, or: [Done]}
