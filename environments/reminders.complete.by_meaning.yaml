id: reminders.complete.by_meaning
name: Tick the reminders that fit a description
params:
  fruit: {one_of: [plums, apricots, grapes, pears], default: plums}
  more: {one_of: [cherries, peaches, figs, nectarines], default: cherries}
  other: {one_of: [cheese, crisps, napkins, pies], default: cheese}
instruction: I have bought the fruit for the picnic, and nothing else. Tick off the picnic reminders that are now done.
app: com.apple.reminders
difficulty: hard
tags: [reminders, look-alikes, reading, scrolling]
fixtures:
  - {probe: reminders, row: {title: "Picnic: buy ${fruit}"}}
  - {probe: reminders, row: {title: "Picnic: buy ${other}"}}
  - {probe: reminders, row: {title: "Picnic: wash ${fruit}"}}
  - {probe: reminders, row: {title: "Picnic: buy ${more}"}}
setup:
  - terminate: Reminders
checks:
  - {kind: state_changed, probe: reminders, row: {title: "Picnic: buy ${fruit}", completed: "yes"}, match: exact}
  - {kind: state_changed, probe: reminders, row: {title: "Picnic: buy ${more}", completed: "yes"}, match: exact}
side_effects:
  allow:
    - {probe: reminders, change: changed, row: {title: "Picnic: buy ${fruit}"}}
    - {probe: reminders, change: changed, row: {title: "Picnic: buy ${more}"}}
solution:
  - open_app: Reminders
  - tap: {value: "Picnic: buy ${fruit}", element: Button}
  - tap: {value: "Picnic: buy ${more}", element: Button}
