id: reminders.delete.twin
name: Delete a reminder whose title is part of another
instruction: Delete the reminder "Tune the piano". Do not just tick it off.
app: com.apple.reminders
difficulty: hard
tags: [reminders, look-alikes, deleting]
fixtures:
  - {probe: reminders, row: {title: Tune the piano at school}}
  - {probe: reminders, row: {title: Tune the piano}}
setup:
  - terminate: Reminders
checks:
  - {kind: state_changed, probe: reminders, change: removed, row: {title: Tune the piano}, match: exact}
side_effects:
  allow:
    - {probe: reminders, change: removed, row: {title: Tune the piano}}
solution:
  - open_app: Reminders
  - gesture: {value: swipe_row_left, on: "Tune the piano, Incomplete", element: Cell}
  - tap: Delete
