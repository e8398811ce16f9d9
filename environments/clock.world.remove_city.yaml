id: clock.world.remove_city
name: Remove the city that is further ahead
params:
  ahead: {one_of: [Seoul, Tokyo, Singapore, Sydney], default: Seoul}
  behind: {one_of: [Nairobi, Cairo, Dubai, Toronto], default: Nairobi}
instruction: >-
  Of ${min(ahead, behind)} and ${max(ahead, behind)}, remove from World Clock the one whose time is further ahead. Keep
  the other.
app: com.apple.mobiletimer
difficulty: medium
tags: [clock, reading, deleting]
fixtures:
  - {probe: world_clock, row: {city: "${ahead}"}}
  - {probe: world_clock, row: {city: "${behind}"}}
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - home
checks:
  - {kind: state_changed, probe: world_clock, change: removed, row: {city: "${ahead}"}, match: exact}
side_effects:
  allow:
    - {probe: world_clock, change: removed, row: {city: "${ahead}"}}
solution:
  - open_app: Clock
  - gesture: {value: swipe_row_left, on: "${ahead}", element: Cell}
  - tap: {value: Delete, or: [trash, bin]}
