id: reminders.create.one
name: Add a reminder
params:
  thing: {one_of: [gate hinge, bike chain, garden shears, sewing machine, oak table], default: gate hinge}
instruction: Add the reminder "Oil the ${thing}".
app: com.apple.reminders
difficulty: easy
tags: [smoke, reminders, typing, creating]
setup:
  - terminate: Reminders
checks:
  - {kind: state_changed, probe: reminders, change: added, row: {title: "Oil the ${thing}"}, match: exact, count: 1}
side_effects:
  allow:
    - {probe: reminders, change: added}
solution:
  - open_app: Reminders
  - tap: New Reminder
  - type: Oil the ${thing}
