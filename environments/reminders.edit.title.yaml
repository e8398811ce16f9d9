id: reminders.edit.title
name: Correct a reminder
instruction: My reminder "Book squash court for Monday" has the wrong day. Change it to say Friday.
app: com.apple.reminders
difficulty: medium
tags: [reminders, typing, editing]
fixtures:
  - {probe: reminders, row: {title: Book squash court for Monday}}
setup:
  - terminate: Reminders
checks:
  - kind: state_changed
    probe: reminders
    change: added
    row: {title: Book squash court for Friday}
    match: exact
    weight: 3
  - {kind: state_changed, probe: reminders, change: removed, row: {title: Book squash court for Monday}, match: exact}
side_effects:
  allow:  # a reminder is known by its title, so an edit is a removal and an addition
    - {probe: reminders, change: removed, row: {title: Book squash court for Monday}}
    - {probe: reminders, change: added}
solution:
  - open_app: Reminders
  - type: {into: Book squash court for Monday, text: Book squash court for Friday, clear: true}
