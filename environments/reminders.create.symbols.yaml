id: reminders.create.symbols
name: Type symbols and accents exactly
params:
  who: {one_of: [Zoë, Renée, Søren, Iñaki, Björn], default: Zoë}
  amount: {between: [5.25, 49.75], step: 0.25, default: 18.5}
  order: {digits: 2, default: 22}
  title: "Refund ${who} $${fixed(amount, 2)} (order #A7/${order}) & say thanks!"
instruction: 'Add a reminder that reads exactly: ${title}'
app: com.apple.reminders
difficulty: medium
tags: [reminders, typing, creating]
setup:
  - terminate: Reminders
checks:
  - kind: state_changed
    probe: reminders
    change: added
    row: {title: "${title}"}
    match: exact
side_effects:
  allow:
    - {probe: reminders, change: added}
solution:
  - open_app: Reminders
  - tap: New Reminder
  - type: ${title}
