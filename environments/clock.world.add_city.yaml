id: clock.world.add_city
name: Add a city to World Clock
instruction: Add the capital of Puerto Rico to World Clock.
app: com.apple.mobiletimer
difficulty: medium
tags: [clock, search, creating]
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - home
checks:
  - {kind: state_changed, probe: world_clock, change: added, row: {city: San Juan}, match: word}
side_effects:
  allow:
    - {probe: world_clock, change: added}
solution:
  - open_app: Clock
  - tap: Add
  - type: {into: Search, text: San J, submit: false}
  - tap: {value: San Juan, element: Cell}
