id: clock.alarm.switch_twin
name: Switch on one of two alarms with the same name
params:
  at: {between: [6:05 AM, 8:55 AM], step: 5, where: at.minute % 15 != 0, default: 8:10 AM}
  label: {one_of: [Walk the dog, Feed the cat, Eye drops, Check the hives], default: Walk the dog}
  wanted: {one_of: [{part: evening, nth: 2}, {part: morning, nth: 1}], default: evening}
  target: ${at + 720 if wanted.part == 'evening' else at}
instruction: I have two alarms called "${label}". Switch on the ${wanted.part} one.
app: com.apple.mobiletimer
difficulty: hard
tags: [clock, look-alikes]
fixtures:
  - {probe: alarms, row: {time: "${at}", label: "${label}", enabled: Off}}
  - {probe: alarms, row: {time: "${at + 720}", label: "${label}", enabled: Off}}
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - home
checks:
  - kind: state_changed
    probe: alarms
    change: changed
    row: {time: "${target}", label: "${label}", enabled: On}
    match: exact
side_effects:
  allow:
    - {probe: alarms, change: changed, row: {time: "${target}", label: "${label}", repeat: Never}}
solution:
  - open_app: Clock
  - tap: Alarms
  - tap: {value: "${label}", element: Switch, nth: "${wanted.nth}"}
