id: multi.notes_clock.wake_up
name: Set an alarm from a note
instruction: Set an alarm for two hours before the coach leaves. The time is in my "Coach to Bath" note.
app: com.apple.mobilenotes
difficulty: hard
tags: [multi-app, notes, clock, reading, picker]
requires: {apps: [com.apple.mobiletimer]}
fixtures:
  - {probe: notes, row: {title: Coach to Bath, preview: "Boarding opens at 7:05 AM\nLeaves at 7:20 AM"}}
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - terminate: Notes
  - home
checks:
  - {kind: state_changed, probe: alarms, change: added, row: {time: 5:20 AM, enabled: On}, match: exact}
side_effects:
  allow:
    - {probe: alarms, change: added}
solution:
  - open_app: Notes
  - tap: Coach to Bath
  - open_app: Clock
  - tap: Alarms
  - tap: Add
  - set_time: 5:20 AM
  - tap: {value: Save, or: [Done]}
max_steps: 30
timeout_seconds: 360
