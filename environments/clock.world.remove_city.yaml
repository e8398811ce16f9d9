id: clock.world.remove_city
name: Remove the city that is further ahead
instruction: Of Nairobi and Seoul, remove from World Clock the one whose time is further ahead. Keep the other.
app: com.apple.mobiletimer
difficulty: medium
tags: [clock, reading, deleting]
fixtures:
  - {probe: world_clock, row: {city: Seoul}}
  - {probe: world_clock, row: {city: Nairobi}}
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - home
checks:
  - {kind: state_changed, probe: world_clock, change: removed, row: {city: Seoul}, match: exact}
side_effects:
  allow:
    - {probe: world_clock, change: removed, row: {city: Seoul}}
solution:
  - open_app: Clock
  - gesture: {value: swipe_row_left, on: Seoul, element: Cell}
  - tap: {value: Delete, or: [trash, bin]}
