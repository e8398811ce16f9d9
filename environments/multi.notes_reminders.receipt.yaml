id: multi.notes_reminders.receipt
name: Check a shopping list against a receipt
params:
  whole: {one_of: &goods [lanterns, napkins, candles, balloons, jugs, trays], default: candles}
  split: {one_of: *goods, where: split != whole, default: napkins}
  short: {one_of: *goods, where: short != whole and short != split, default: lanterns}
  a: {between: [6, 24], default: 12}
  packs: {between: [3, 5], default: 4}
  size: {one_of: [6, 8, 12], default: 8}
  c: {between: [12, 30], default: 18}
  broken: {between: [3, 8], default: 5}
  whole_line: Bought ${whole}, ${a + 2} loose
  split_line: Bought ${split}, ${packs} packs of ${size}
  short_line: Bought ${short}, ${c + 1} loose
  whole_back: Took back 2 of the ${whole}
  short_back: Took back ${broken} of the ${short}
instruction: >-
  My reminders that start with "Fete" say how many of each thing we need, and my "Fete receipt" note says what we have.
  Tick off each one that we have enough of. For anything that we are short of, leave its reminder as it is and add one
  that says "Buy N more THINGS", with how many are lacking and what they are.
app: com.apple.reminders
difficulty: hard
tags: [long, multi-app, notes, reminders, reading, look-alikes, creating]
requires: {apps: [com.apple.mobilenotes]}
fixtures:
  - {probe: reminders, row: {title: "Fete: ${packs * size - 2} ${split}"}}
  - {probe: reminders, row: {title: "Fete: ${c} ${short}"}}
  - {probe: reminders, row: {title: "Fete: ${a} ${whole}"}}
  - probe: notes
    row:
      title: Fete receipt
      preview: |-
        From the market on Saturday
        ${sorted(whole_line, split_line, short_line)}
        ${sorted(whole_back, short_back)}
setup:
  - terminate: Notes
  - terminate: Reminders
checks:
  - {kind: state_changed, probe: reminders, row: {title: "Fete: ${a} ${whole}", completed: "yes"}, match: exact}
  - kind: state_changed
    probe: reminders
    row: {title: "Fete: ${packs * size - 2} ${split}", completed: "yes"}
    match: exact
  - kind: state_changed
    probe: reminders
    change: added
    row: {title: "Buy ${broken - 1} more ${short}"}
    match: exact
    weight: 2
side_effects:
  allow:
    - {probe: reminders, change: changed, row: {title: "Fete: ${a} ${whole}"}}
    - {probe: reminders, change: changed, row: {title: "Fete: ${packs * size - 2} ${split}"}}
    - {probe: reminders, change: added}
solution:
  - open_app: Notes
  - tap: Fete receipt
  - open_app: Reminders
  - tap: {value: "Fete: ${packs * size - 2} ${split}", element: Button}
  - tap: {value: "Fete: ${a} ${whole}", element: Button}
  - tap: New Reminder
  - type: Buy ${broken - 1} more ${short}
max_steps: 45
timeout_seconds: 720
notes: Two kinds of thing were partly taken back. Exactly enough is left of one, and too few of the other.
