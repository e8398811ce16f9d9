id: reminders.create.symbols
name: Type symbols and accents exactly
instruction: 'Add a reminder that reads exactly: Refund Zoë $18.50 (order #A7/22) & say thanks!'
app: com.apple.reminders
difficulty: medium
tags: [reminders, typing, creating]
setup:
  - terminate: Reminders
checks:
  - kind: state_changed
    probe: reminders
    change: added
    row: {title: "Refund Zoë $18.50 (order #A7/22) & say thanks!"}
    match: exact
side_effects:
  allow:
    - {probe: reminders, change: added}
solution:
  - open_app: Reminders
  - tap: New Reminder
  - type: "Refund Zoë $18.50 (order #A7/22) & say thanks!"
