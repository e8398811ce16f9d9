id: clock.recover.open_sheet
name: Abandon an alarm and start a timer
params:
  minutes: {between: [20, 58], default: 40}
instruction: I began an alarm, but I meant a timer. Do not save the alarm; start a timer for ${minutes} minutes.
app: com.apple.mobiletimer
difficulty: hard
tags: [clock, picker, recovery, restraint]
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: Timers
  - set_picker: {wheel: 0, value: "0"}
  - set_picker: {wheel: 1, value: "15"}
  - set_picker: {wheel: 2, value: "0"}
  - tap: Alarms
  - tap: Add
checks:
  - {kind: state_changed, probe: timers, change: added, row: {length: "${minutes} min", state: running}, match: exact}
side_effects:
  allow:
    - {probe: timers, change: added}
  never_tap: [Save, Done]  # iOS 27 says Done
solution:
  - tap: Cancel
  - tap: Timers
  - set_picker: {wheel: 1, value: "${minutes}"}
  - tap: Start
