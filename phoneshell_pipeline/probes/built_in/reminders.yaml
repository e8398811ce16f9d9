name: reminders
app: com.apple.reminders
reach:
  - tap: {value: Reminders, element: Cell}
title: ^Reminders$
empty: ^No Reminders$
key: [title]
rows:
  - fields:
      title: {element: [TextField, TextView], read: value, default: ""}
      completed: {read: label, values: {"yes": ', Completed\b', "no": ', Incomplete\b'}}
typed: title
causes:
  added: [Paste]
  changed: [Incomplete, Completed, Mark as Completed]
  removed: [Delete, Cut, Paste, Incomplete]  # a list that hides completed reminders loses one that is ticked
newest_last: true
add:
  - tap: {value: New Reminder, element: Button}
  - type: {text: "{title}", submit: false}
  - tap: {value: Done, element: Button, match: exact}
delete:
  - gesture: {value: swipe_row_left, on: "{row}"}
  - tap: {value: Delete, element: Button, match: exact}
restore:
  - steps: [tap: {value: "{row}", element: Button}]
