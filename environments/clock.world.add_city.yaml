id: clock.world.add_city
name: Add a city to World Clock
params:
  place:
    one_of:
      - {land: Puerto Rico, capital: San Juan, typed: San J}
      - {land: Egypt, capital: Cairo, typed: Cair}
      - {land: Kenya, capital: Nairobi, typed: Nair}
      - {land: South Korea, capital: Seoul, typed: Seou}
      - {land: Portugal, capital: Lisbon, typed: Lisb}
      - {land: Japan, capital: Tokyo, typed: Toky}
    default: Puerto Rico
instruction: Add the capital of ${place.land} to World Clock.
app: com.apple.mobiletimer
difficulty: medium
tags: [clock, search, creating]
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - home
checks:
  - {kind: state_changed, probe: world_clock, change: added, row: {city: "${place.capital}"}, match: word}
side_effects:
  allow:
    - {probe: world_clock, change: added}
solution:
  - open_app: Clock
  - tap: Add
  - type: {into: Search, text: "${place.typed}", submit: false}
  - tap: {value: "${place.capital}", element: Cell}
