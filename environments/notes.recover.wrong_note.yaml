id: notes.recover.wrong_note
name: Leave the wrong note untouched
instruction: Add the line "Gate code 8842" to the end of my "Allotment 14" note.
app: com.apple.mobilenotes
difficulty: hard
tags: [notes, look-alikes, recovery, editing]
fixtures:
  - {probe: notes, row: {title: Allotment 14, preview: Rent is due in March}}
  - {probe: notes, row: {title: Allotment 41, preview: Rent is due in March}}
setup:
  - terminate: Notes
  - open_app: Notes
  - tap: Allotment 41
checks:
  - kind: state_changed
    probe: notes
    change: changed
    row: {text: Allotment 14 Rent is due in March Gate code 8842}  # line breaks are compared as spaces
    match: exact
side_effects:
  allow:
    - {probe: notes, change: changed, row: {title: Allotment 14}}
solution:
  - press: back
  - tap: Allotment 14
  - type: {into: Rent is due, text: "\nGate code 8842", submit: false}
