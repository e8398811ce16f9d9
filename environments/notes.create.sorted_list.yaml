id: notes.create.sorted_list
name: Write a list in order
instruction: >-
  Write a note titled "Quiz team". Under the title put these names in alphabetical order, one to a line and with nothing
  else: Wanda, Felix, Ingrid, Basil.
app: com.apple.mobilenotes
difficulty: medium
tags: [notes, typing, creating]
setup:
  - terminate: Notes
checks:
  - {kind: state_changed, probe: notes, change: added, row: {title: Quiz team}, match: exact}
  - {kind: state_changed, probe: notes, change: added, row: {preview: Basil}, match: exact}
  - kind: state_changed
    probe: notes
    change: added
    row: {text: Quiz team Basil Felix Ingrid Wanda}  # line breaks are compared as spaces
    match: exact
    weight: 3
side_effects:
  allow:
    - {probe: notes, change: added}
solution:
  - open_app: Notes
  - tap: New Note
  - type: Quiz team
  - type: {text: "Basil\nFelix\nIngrid\nWanda", submit: false}
