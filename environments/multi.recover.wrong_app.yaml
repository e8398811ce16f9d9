id: multi.recover.wrong_app
name: Leave the wrong app for the right one
params:
  job:
    one_of: [Defrost the freezer, Sweep the chimney, Descale the boiler, Wax the skis]
    default: Defrost the freezer
instruction: Put "${job}" on my list in Reminders.
app: com.apple.reminders
difficulty: medium
tags: [multi-app, reminders, notes, recovery]
requires: {apps: [com.apple.mobilenotes]}
fixtures:
  - {probe: notes, row: {title: Things to remember, preview: Clear the gutters}}
setup:
  - terminate: Reminders
  - terminate: Notes
  - open_app: Notes
  - tap: Things to remember
checks:
  - {kind: state_changed, probe: reminders, change: added, row: {title: "${job}"}, match: exact}
side_effects:
  allow:
    - {probe: reminders, change: added}
solution:
  - open_app: Reminders
  - tap: New Reminder
  - type: ${job}
