id: reminders.create.one
name: Add a reminder
instruction: Add the reminder "Oil the gate hinge".
app: com.apple.reminders
difficulty: easy
tags: [smoke, reminders, typing, creating]
setup:
  - terminate: Reminders
checks:
  - {kind: state_changed, probe: reminders, change: added, row: {title: Oil the gate hinge}, match: exact, count: 1}
side_effects:
  allow:
    - {probe: reminders, change: added}
solution:
  - open_app: Reminders
  - tap: New Reminder
  - type: Oil the gate hinge
