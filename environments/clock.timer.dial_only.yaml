id: clock.timer.dial_only
name: Dial a timer without starting it
params:
  hours: {between: [1, 4], default: 1}
  minutes: {between: [20, 55], step: 5, default: 20}
  seconds: {between: [10, 55], step: 5, default: 45}
instruction: >-
  Set the timer's wheels to ${hours} ${'hour' if hours == 1 else 'hours'}, ${minutes} minutes and ${seconds} seconds. Do
  not start it.
app: com.apple.mobiletimer
difficulty: medium
tags: [clock, picker, restraint]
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
  - {kind: regex_on_screen, text: "^${hours} hours?$", element: PickerWheel}
  - {kind: regex_on_screen, text: "^${minutes} min", element: PickerWheel}
  - {kind: regex_on_screen, text: "^${seconds} sec", element: PickerWheel}
side_effects:
  never_tap: [Start]
solution:
  - open_app: Clock
  - tap: Timers
  - set_picker: {wheel: 0, value: "${hours}"}
  - set_picker: {wheel: 1, value: "${minutes}"}
  - set_picker: {wheel: 2, value: "${seconds}"}
