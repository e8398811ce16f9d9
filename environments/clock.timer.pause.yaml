id: clock.timer.pause
name: Pause a running timer
params:
  minutes: {between: [35, 59], default: 55}
instruction: Hold my running timer where it is, so that I can carry on with it later.
app: com.apple.mobiletimer
difficulty: easy
tags: [clock, editing]
fixtures:
  - {probe: timers, row: {length: "${minutes} min", state: running}}
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - home
checks:
  - {kind: state_changed, probe: timers, change: changed, row: {length: "${minutes} min", state: paused}, match: exact}
side_effects:
  allow:
    - {probe: timers, change: changed, row: {length: "${minutes} min"}}
solution:
  - open_app: Clock
  - tap: Timers
  - tap: Pause
