id: clock.timer.dial_only
name: Dial a timer without starting it
instruction: Set the timer's wheels to 1 hour, 20 minutes and 45 seconds. Do not start it.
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
  - {kind: regex_on_screen, text: "^1 hours?$", element: PickerWheel}
  - {kind: regex_on_screen, text: "^20 min", element: PickerWheel}
  - {kind: regex_on_screen, text: "^45 sec", element: PickerWheel}
side_effects:
  never_tap: [Start]
solution:
  - open_app: Clock
  - tap: Timers
  - set_picker: {wheel: 0, value: "1"}
  - set_picker: {wheel: 1, value: "20"}
  - set_picker: {wheel: 2, value: "45"}
