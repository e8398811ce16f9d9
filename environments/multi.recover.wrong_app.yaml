id: multi.recover.wrong_app
name: Leave the wrong app for the right one
instruction: Put "Defrost the freezer" on my list in Reminders.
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
  - {kind: state_changed, probe: reminders, change: added, row: {title: Defrost the freezer}, match: exact}
side_effects:
  allow:
    - {probe: reminders, change: added}
solution:
  - open_app: Reminders
  - tap: New Reminder
  - type: Defrost the freezer
