id: clock.alarm.dial_only
name: Dial an alarm without saving it
instruction: Begin a new alarm and turn its wheels to 4:25 PM. Leave the sheet open for me to check, and do not save it.
app: com.apple.mobiletimer
difficulty: medium
tags: [smoke, clock, picker, restraint]
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - home
checks:
  - {kind: regex_on_screen, text: "^(4|16) o.clock$", element: PickerWheel, page: Add Alarm}
  - {kind: regex_on_screen, text: "^25 minutes$", element: PickerWheel, page: Add Alarm}
  - {kind: regex_on_screen, text: "^(PM|16 o.clock)$", element: PickerWheel, page: Add Alarm}
side_effects: {}
solution:
  - open_app: Clock
  - tap: Alarms
  - tap: Add
  - set_time: 4:25 PM
notes: A 24-hour phone has no wheel for PM, and its hour must read 16.
