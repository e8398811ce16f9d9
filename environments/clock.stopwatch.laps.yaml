id: clock.stopwatch.laps
name: Time two laps
instruction: Start the stopwatch, tap Lap exactly twice, and then stop it without resetting it.
app: com.apple.mobiletimer
difficulty: medium
tags: [clock]
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - home
checks:
  - {kind: state_changed, probe: stopwatch, row: {state: stopped}, match: exact, weight: 2}
  - {kind: tapped, text: Lap, match: exact, count: 2}
side_effects:
  allow:
    - {probe: stopwatch}
solution:
  - open_app: Clock
  - tap: Stopwatch
  - tap: Start
  - tap: {value: Lap, element: Button}
  - tap: {value: Lap, element: Button}
  - tap: {value: Stop, match: exact}
notes: The stopwatch must be at zero, since cleanup can only reset it.
