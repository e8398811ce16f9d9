id: clock.timer.start
name: Start a timer
params:
  length:
    one_of:
      - {words: an hour and a half, hours: 1, minutes: 30}
      - {words: an hour and three quarters, hours: 1, minutes: 45}
      - {words: two and a half hours, hours: 2, minutes: 30}
      - {words: 100 minutes, hours: 1, minutes: 40}
      - {words: 140 minutes, hours: 2, minutes: 20}
      - {words: ten minutes short of three hours, hours: 2, minutes: 50}
    default: an hour and a half
instruction: Start a timer for ${length.words}.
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
  - kind: state_changed
    probe: timers
    change: added
    row: {length: "${length.hours} hr, ${length.minutes} min", state: running}
    match: exact
side_effects:
  allow:
    - {probe: timers, change: added}
solution:
  - open_app: Clock
  - tap: Timers
  - set_picker: {wheel: 0, value: "${length.hours}"}
  - set_picker: {wheel: 1, value: "${length.minutes}"}
  - tap: Start
