id: multi.notes_clock.wake_up
name: Set an alarm from a note
params:
  town: {one_of: [Bath, York, Leeds, Exeter], default: Bath}
  leaves: {between: [6:05 AM, 11:55 AM], step: 5, where: leaves.minute % 15 != 0, default: 7:20 AM}
  wake: ${leaves - 120}
instruction: Set an alarm for two hours before the coach leaves. The time is in my "Coach to ${town}" note.
app: com.apple.mobilenotes
difficulty: hard
tags: [multi-app, notes, clock, reading, picker]
requires: {apps: [com.apple.mobiletimer]}
fixtures:
  - {probe: notes, row: {title: "Coach to ${town}", preview: "Boarding opens at ${leaves - 15}\nLeaves at ${leaves}"}}
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - terminate: Notes
  - home
checks:
  - {kind: state_changed, probe: alarms, change: added, row: {time: "${wake}", enabled: On}, match: exact}
side_effects:
  allow:
    - {probe: alarms, change: added}
solution:
  - open_app: Notes
  - tap: Coach to ${town}
  - open_app: Clock
  - tap: Alarms
  - tap: Add
  - set_time: ${wake}
  - tap: {value: Save, or: [Done]}
max_steps: 30
timeout_seconds: 360
