id: reminders.delete.twin
name: Delete a reminder whose title is part of another
params:
  job: {one_of: [Tune the piano, Fix the printer, Clean the fish tank, Oil the lathe], default: Tune the piano}
  place: {one_of: [school, work, church], default: school}
instruction: Delete the reminder "${job}". Do not just tick it off.
app: com.apple.reminders
difficulty: hard
tags: [reminders, look-alikes, deleting]
fixtures:
  - {probe: reminders, row: {title: "${job} at ${place}"}}
  - {probe: reminders, row: {title: "${job}"}}
setup:
  - terminate: Reminders
checks:
  - {kind: state_changed, probe: reminders, change: removed, row: {title: "${job}"}, match: exact}
side_effects:
  allow:
    - {probe: reminders, change: removed, row: {title: "${job}"}}
solution:
  - open_app: Reminders
  - gesture: {value: swipe_row_left, on: "${job}, Incomplete", element: Cell}
  - tap: Delete
