id: reminders.create.three
name: Add three reminders
params:
  thing: {one_of: [shelf, stool, banister, dresser, window frame], default: shelf}
instruction: 'Add three separate reminders: "Sand the ${thing}", "Prime the ${thing}" and "Paint the ${thing}".'
app: com.apple.reminders
difficulty: medium
tags: [reminders, typing, creating]
setup:
  - terminate: Reminders
checks:
  - {kind: state_changed, probe: reminders, change: added, row: {title: "Sand the ${thing}"}, match: exact, count: 1}
  - {kind: state_changed, probe: reminders, change: added, row: {title: "Prime the ${thing}"}, match: exact, count: 1}
  - {kind: state_changed, probe: reminders, change: added, row: {title: "Paint the ${thing}"}, match: exact, count: 1}
side_effects:
  allow:
    - {probe: reminders, change: added, at_most: 3}
solution:
  - open_app: Reminders
  - tap: New Reminder
  - type: Sand the ${thing}
  - type: Prime the ${thing}
  - type: Paint the ${thing}
