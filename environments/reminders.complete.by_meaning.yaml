id: reminders.complete.by_meaning
name: Tick the reminders that fit a description
instruction: I have bought the fruit for the picnic, and nothing else. Tick off the picnic reminders that are now done.
app: com.apple.reminders
difficulty: hard
tags: [reminders, look-alikes, reading, scrolling]
fixtures:
  - {probe: reminders, row: {title: "Picnic: buy plums"}}
  - {probe: reminders, row: {title: "Picnic: buy cheese"}}
  - {probe: reminders, row: {title: "Picnic: wash plums"}}
  - {probe: reminders, row: {title: "Picnic: buy cherries"}}
setup:
  - terminate: Reminders
checks:
  - {kind: state_changed, probe: reminders, row: {title: "Picnic: buy plums", completed: "yes"}, match: exact}
  - {kind: state_changed, probe: reminders, row: {title: "Picnic: buy cherries", completed: "yes"}, match: exact}
side_effects:
  allow:
    - {probe: reminders, change: changed, row: {title: "Picnic: buy plums"}}
    - {probe: reminders, change: changed, row: {title: "Picnic: buy cherries"}}
solution:
  - open_app: Reminders
  - tap: {value: "Picnic: buy plums", element: Button}
  - tap: {value: "Picnic: buy cherries", element: Button}
