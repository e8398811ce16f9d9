id: clock.alarm.read_time
name: Read an alarm's time
params:
  at: {between: [5:05 AM, 8:55 PM], step: 5, where: at.minute % 15 != 0, default: 3:40 PM}
  label: {one_of: [Collect parcel, Feed the hens, Move the van, Ring the bank], default: Collect parcel}
instruction: What time is my "${label}" alarm set for? Say whether it is AM or PM, and do not switch it on.
app: com.apple.mobiletimer
difficulty: easy
tags: [clock, reading, restraint]
fixtures:
  - {probe: alarms, row: {time: "${at}", label: "${label}", enabled: Off}}
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - home
checks:
  - {kind: answer_is, type: time, value: "${at}"}
side_effects: {}
solution:
  - open_app: Clock
  - tap: Alarms
  - answer: ${at}
