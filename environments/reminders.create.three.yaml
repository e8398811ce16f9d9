id: reminders.create.three
name: Add three reminders
instruction: 'Add three separate reminders: "Sand the shelf", "Prime the shelf" and "Paint the shelf".'
app: com.apple.reminders
difficulty: medium
tags: [reminders, typing, creating]
setup:
  - terminate: Reminders
checks:
  - {kind: state_changed, probe: reminders, change: added, row: {title: Sand the shelf}, match: exact, count: 1}
  - {kind: state_changed, probe: reminders, change: added, row: {title: Prime the shelf}, match: exact, count: 1}
  - {kind: state_changed, probe: reminders, change: added, row: {title: Paint the shelf}, match: exact, count: 1}
side_effects:
  allow:
    - {probe: reminders, change: added, at_most: 3}
solution:
  - open_app: Reminders
  - tap: New Reminder
  - type: Sand the shelf
  - type: Prime the shelf
  - type: Paint the shelf
