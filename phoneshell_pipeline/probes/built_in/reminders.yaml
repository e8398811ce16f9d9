name: reminders
app: com.apple.reminders
reach:
  - tap: {value: Reminders, match: exact}
title: ^Reminders$
empty: ^(No Reminders|All Reminders Completed)$
skip: ^([\d,]+ Completed(, Clear)?|)$
hidden_rows:  # without this, a reminder that was ticked could not be told from one that was deleted
  where: ^(RemindersList\.|More$)
  shown: ^([\d,]+|Hide) Completed$
  show: [&more {tap: {value: More, element: Button, match: exact}}, tap: {value: Show Completed, match: exact}]
  hide: [*more, tap: {value: Hide Completed, match: exact}]
key: [title]
rows:
  - fields: &fields
      title:
        element: [TextField, TextView]
        nth: 1  # a second field holds its notes
        read: value
        otherwise: {read: label, pattern: '^(.+), (?:Completed|Incomplete)\b', default: ""}
      completed:
        read: label
        pattern: '.*, (Completed|Incomplete)\b'
        values: {"yes": Completed, "no": Incomplete}
  - {element: Other, named: x-apple-reminderkit://REMCDReminder/, fields: *fields}
typed: title
causes:  # the tick button is labelled with the name of its icon
  added: [Paste]
  changed: [circle, circle.inset.filled, Incomplete, Completed, Mark as Completed]
  removed: [Delete, Cut, Paste, Clear, circle, Incomplete]  # ticking hides a row if Show Completed failed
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
proof:
  row: {title: Probe Proof}
  steps: [tap: {value: circle, or: [Incomplete], element: Button, within: Probe Proof}]
  then: {completed: "yes"}
