id: clock.alarm.delete_twin
name: Delete one of three similar alarms
params:
  at: {between: [4:15 AM, 6:25 AM], step: 5, default: 5:15 AM}
  label: {one_of: [Bakery, Market, Laundry, Florist, Dairy], default: Bakery}
instruction: Delete the "${label}" alarm that is set for ${at}. Keep every other alarm.
app: com.apple.mobiletimer
difficulty: hard
tags: [clock, look-alikes, deleting]
fixtures:
  - {probe: alarms, row: {time: "${at - 10}", label: "${label}", enabled: Off}}
  - {probe: alarms, row: {time: "${at}", label: "${label} van", enabled: Off}}
  - {probe: alarms, row: {time: "${at}", label: "${label}", enabled: Off}}
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - home
checks:
  - {kind: state_changed, probe: alarms, change: removed, row: {time: "${at}", label: "${label}"}, match: exact}
side_effects:
  allow:
    - {probe: alarms, change: removed, row: {time: "${at}", label: "${label}"}}
solution:
  - open_app: Clock
  - tap: Alarms
  - gesture:
      value: swipe_row_left
      on: ${at.hour}:${at.minute}AM, ${label}
      or: ["${at.hour24}:${at.minute}, ${label}"]
      element: Cell
      match: exact
  - tap: {value: Delete, or: [trash, bin]}
