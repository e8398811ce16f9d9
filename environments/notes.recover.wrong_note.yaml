id: notes.recover.wrong_note
name: Leave the wrong note untouched
params:
  tens: {between: [1, 9], default: 1}
  ones: {between: [1, 9], where: ones != tens, default: 4}
  code: {digits: 4, default: 8842}
instruction: Add the line "Gate code ${code}" to the end of my "Allotment ${tens}${ones}" note.
app: com.apple.mobilenotes
difficulty: hard
tags: [notes, look-alikes, recovery, editing]
fixtures:
  - {probe: notes, row: {title: "Allotment ${tens}${ones}", preview: Rent is due in March}}
  - {probe: notes, row: {title: "Allotment ${ones}${tens}", preview: Rent is due in March}}
setup:
  - terminate: Notes
  - open_app: Notes
  - tap: Allotment ${ones}${tens}
checks:
  - kind: state_changed
    probe: notes
    change: changed
    row: {text: "Allotment ${tens}${ones} Rent is due in March Gate code ${code}"}  # line breaks are compared as spaces
    match: exact
side_effects:
  allow:
    - {probe: notes, change: changed, row: {title: "Allotment ${tens}${ones}"}}
solution:
  - press: back
  - tap: Allotment ${tens}${ones}
  - type: {into: Rent is due, text: "\nGate code ${code}", submit: false}
