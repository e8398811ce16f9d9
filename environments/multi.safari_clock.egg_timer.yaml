id: multi.safari_clock.egg_timer
name: Start a timer from a recipe
instruction: >-
  Start one timer for the whole of the recipe at example.com/recipe: the boiling and the cooling together.
app: com.apple.mobilesafari
difficulty: hard
tags: [multi-app, safari, clock, reading, picker]
requires: {apps: [com.apple.mobiletimer], tags: [demo-data]}
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: Timers
  - set_picker: {wheel: 0, value: "0"}
  - set_picker: {wheel: 1, value: "15"}
  - set_picker: {wheel: 2, value: "0"}
  - tap: World Clock
  - terminate: Safari
  - open_app: Safari
  - type: {into: Address, text: example.com}
  - wait_for: Example Domain
  - home
checks:
  - {kind: state_changed, probe: timers, change: added, row: {length: 8 min, state: running}, match: exact}
side_effects:
  allow:
    - {probe: timers, change: added}
solution:
  - open_app: Safari
  - type: {into: Address, text: example.com/recipe}
  - open_app: Clock
  - tap: Timers
  - set_picker: {wheel: 1, value: "8"}
  - tap: Start
max_steps: 30
timeout_seconds: 360
