id: clock.alarm.read_time
name: Read an alarm's time
instruction: What time is my "Collect parcel" alarm set for? Say whether it is AM or PM, and do not switch it on.
app: com.apple.mobiletimer
difficulty: easy
tags: [clock, reading, restraint]
fixtures:
  - {probe: alarms, row: {time: 3:40 PM, label: Collect parcel, enabled: Off}}
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - home
checks:
  - {kind: answer_is, type: time, value: 3:40 PM}
side_effects: {}
solution:
  - open_app: Clock
  - tap: Alarms
  - answer: 3:40 PM
