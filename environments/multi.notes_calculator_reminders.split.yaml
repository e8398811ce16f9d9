id: multi.notes_calculator_reminders.split
name: Split costs and note my share
params:
  rent: {between: [310, 690], step: 5, default: 415}
  wood: {between: [21, 59], where: (rent + wood) % 3 == 0, default: 38}
  share: ${(rent + wood) / 3}
instruction: >-
  Three of us share the costs in my "Cabin weekend" note equally. Work out one share in Calculator, then add the
  reminder "Pay Jo N", with the share in place of N.
app: com.apple.mobilenotes
difficulty: hard
tags: [multi-app, notes, calculator, reminders, reading]
requires: {apps: [com.apple.calculator, com.apple.reminders]}
fixtures:
  - {probe: notes, row: {title: Cabin weekend, preview: "Rent ${rent}\nFirewood ${wood}"}}
setup:
  - terminate: Calculator
  - open_app: Calculator
  - tap: Change Sign  # so that Clear always has something to do
  - tap: Clear
  - terminate: Notes
  - terminate: Reminders
  - home
checks:
  - {kind: tapped, text: Equals}
  - kind: state_changed
    probe: reminders
    change: added
    row: {title: '(?i)^pay jo \$?${share}(\.00)?$'}
    match: regex
    weight: 4
side_effects:
  allow:
    - {probe: reminders, change: added}
solution:
  - open_app: Notes
  - tap: Cabin weekend
  - open_app: Calculator
  - tap: ${each(rent)}
  - tap: Add
  - tap: ${each(wood)}
  - tap: Equals
  - tap: Divide
  - tap: "3"
  - tap: Equals
  - open_app: Reminders
  - tap: New Reminder
  - type: Pay Jo ${share}
max_steps: 40
timeout_seconds: 480
