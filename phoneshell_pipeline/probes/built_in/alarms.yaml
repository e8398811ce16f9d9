name: alarms
app: com.apple.mobiletimer
reach:
  - tap: {value: Alarm, element: Button}  # the tab is Alarm before iOS 17, and Alarms since
title: ^Alarms?$
empty: ^No Alarms$
skip: ^(Sleep|No Alarm|Set Up|Other)
max_pages: 120
key: [time, label]
rows:
  - fields:
      time: {pattern: '^\d{1,2}[:.]\d\d(?:,? ?[AaPp]\.?[Mm]\b)?', time: true}
      label:
        pattern: '^\d{1,2}[:.]\d\d(?:,? ?[AaPp]\.?[Mm]\b\.?)?, (.*?)(?:, (?i:every \w+|weekdays|weekends|(?:(?:mon|tue|wed|thu|fri|sat|sun)(?:,? (?:and )?)?){2,}))?$'
        read: label
        default: Alarm
      repeat:
        pattern: '(?i), (every \w+|weekdays|weekends|(?:(?:mon|tue|wed|thu|fri|sat|sun)(?:,? (?:and )?)?){2,})$'
        read: label
        default: Never
      enabled: {element: [Switch], read: value, values: {On: ^1$, Off: ^0$}}
causes:
  added: [Save, Done]
  changed: [Save, Done, Switch]
  removed: [Delete, Delete Alarm, Save, Done]
toggles:
  snooze: {taps: [Snooze], values: {On: '^Snooze, 1$', Off: '^Snooze, 0$'}, saved_by: Save}
unseen: [Sound]
newest_last: true
add:
  - tap: {value: Add, element: Button, match: exact}
  - set_picker: {value: "{time.hour}", wheel: 0}
  - set_picker: {value: "{time.minute}", wheel: 1}
  - set_picker: {value: "{time.period}", wheel: 2}
  - type: {text: "{label}", into: Label}
  - tap: {value: Save, element: Button, match: exact}
delete:
  - gesture: {value: swipe_row_left, on: "{row}"}
  - tap: {value: Delete, element: Button, match: exact}
restore:
  - {row: {enabled: On}, to: {enabled: Off}, steps: &flip [tap: {value: "{row}", element: Switch}]}
  - {row: {enabled: Off}, to: {enabled: On}, steps: *flip}
