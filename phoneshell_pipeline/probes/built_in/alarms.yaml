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
causes:  # iOS 27 says Done in place of Save, and labels a row's delete button with the name of its icon
  added: [Save, Done]
  changed: [Save, Done, Switch]
  removed: [Delete, trash, bin, Delete Alarm, Save, Done]
toggles:
  snooze: {taps: [Snooze], values: {On: '^Snooze, 1$', Off: '^Snooze, 0$'}, saved_by: [Save, Done]}
unseen: [Sound]
newest_last: true
add:
  - tap: {value: Add, element: Button, match: exact}
  - set_time: "{time}"
  - type: {text: "{label}", into: Label, or: [Alarm]}  # the field may have no label, only the value Alarm
  - tap: {value: Save, or: [Done], element: Button, match: exact}
delete:
  - gesture: {value: swipe_row_left, on: "{row}"}
  - tap: {value: Delete, or: [trash, bin], element: Button, match: exact}
restore:
  - {row: {enabled: On}, to: {enabled: Off}, steps: &flip [tap: {value: "{row}", element: Switch}]}
  - {row: {enabled: Off}, to: {enabled: On}, steps: *flip}
proof:  # it is added switched off, so that it cannot ring
  row: {time: 3:17 AM, label: Probe Proof, enabled: Off}
  steps:
    - tap: {value: Probe Proof, element: Cell}
    - tap: {value: Snooze, element: Switch}
    - tap: {value: Repeat, element: Cell}
    - tap: Every Sunday
    - press: back
    - tap: {value: Save, or: [Done], element: Button, match: exact}
  then: {repeat: Sunday, snooze: Off}
