id: reminders.edit.title
name: Correct a reminder
params:
  sport: {one_of: [squash, tennis, padel, badminton], default: squash}
  old: {one_of: &days [Monday, Tuesday, Wednesday, Thursday, Friday], default: Monday}
  new: {one_of: *days, where: new != old, default: Friday}
instruction: My reminder "Book ${sport} court for ${old}" has the wrong day. Change it to say ${new}.
app: com.apple.reminders
difficulty: medium
tags: [reminders, typing, editing]
fixtures:
  - {probe: reminders, row: {title: "Book ${sport} court for ${old}"}}
setup:
  - terminate: Reminders
checks:
  - kind: state_changed
    probe: reminders
    change: added
    row: {title: "Book ${sport} court for ${new}"}
    match: exact
    weight: 3
  - kind: state_changed
    probe: reminders
    change: removed
    row: {title: "Book ${sport} court for ${old}"}
    match: exact
side_effects:
  allow:  # a reminder is known by its title, so an edit is a removal and an addition
    - {probe: reminders, change: removed, row: {title: "Book ${sport} court for ${old}"}}
    - {probe: reminders, change: added}
solution:
  - open_app: Reminders
  - type: {into: "Book ${sport} court for ${old}", text: "Book ${sport} court for ${new}", clear: true}
