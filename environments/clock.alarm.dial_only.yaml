id: clock.alarm.dial_only
name: Dial an alarm without saving it
params:
  at: {between: [1:05 PM, 8:55 PM], step: 5, where: at.minute >= 10, default: 4:25 PM}
instruction: Begin a new alarm and turn its wheels to ${at}. Leave the sheet open for me to check, and do not save it.
app: com.apple.mobiletimer
difficulty: medium
tags: [smoke, clock, picker, restraint]
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - home
checks:
  - {kind: regex_on_screen, text: "^(${at.hour}|${at.hour24}) o.clock$", element: PickerWheel, page: Add Alarm}
  - {kind: regex_on_screen, text: "^${at.minute} minutes$", element: PickerWheel, page: Add Alarm}
  - {kind: regex_on_screen, text: "^(PM|${at.hour24} o.clock)$", element: PickerWheel, page: Add Alarm}
side_effects: {}
solution:
  - open_app: Clock
  - tap: Alarms
  - tap: Add
  - set_time: ${at}
notes: A 24-hour phone has no wheel for PM, and its hour wheel must read from 13 up.
