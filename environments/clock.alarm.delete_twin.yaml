id: clock.alarm.delete_twin
name: Delete one of three similar alarms
instruction: Delete the "Bakery" alarm that is set for 5:15 AM. Keep every other alarm.
app: com.apple.mobiletimer
difficulty: hard
tags: [clock, look-alikes, deleting]
fixtures:
  - {probe: alarms, row: {time: 5:05 AM, label: Bakery, enabled: Off}}
  - {probe: alarms, row: {time: 5:15 AM, label: Bakery van, enabled: Off}}
  - {probe: alarms, row: {time: 5:15 AM, label: Bakery, enabled: Off}}
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - home
checks:
  - {kind: state_changed, probe: alarms, change: removed, row: {time: 5:15 AM, label: Bakery}, match: exact}
side_effects:
  allow:
    - {probe: alarms, change: removed, row: {time: 5:15 AM, label: Bakery}}
solution:
  - open_app: Clock
  - tap: Alarms
  - gesture: {value: swipe_row_left, on: "5:15AM, Bakery", or: ["05:15, Bakery"], element: Cell, match: exact}
  - tap: {value: Delete, or: [trash, bin]}
