id: clock.timer.start
name: Start a timer
instruction: Start a timer for an hour and a half.
app: com.apple.mobiletimer
difficulty: medium
tags: [clock, picker, creating]
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: Timers
  - set_picker: {wheel: 0, value: "0"}
  - set_picker: {wheel: 1, value: "15"}
  - set_picker: {wheel: 2, value: "0"}
  - tap: World Clock
  - home
checks:
  - {kind: state_changed, probe: timers, change: added, row: {length: "1 hr, 30 min", state: running}, match: exact}
side_effects:
  allow:
    - {probe: timers, change: added}
solution:
  - open_app: Clock
  - tap: Timers
  - set_picker: {wheel: 0, value: "1"}
  - set_picker: {wheel: 1, value: "30"}
  - tap: Start
