id: notes.create.titled
name: Write a note
instruction: Write a new note whose first line is "Seed order" and whose second line is "Runner beans and chard".
app: com.apple.mobilenotes
difficulty: easy
tags: [notes, typing, creating]
setup:
  - terminate: Notes
checks:
  - {kind: state_changed, probe: notes, change: added, row: {title: Seed order}, match: exact}
  - {kind: state_changed, probe: notes, change: added, row: {preview: Runner beans and chard}, match: exact}
side_effects:
  allow:
    - {probe: notes, change: added}
solution:
  - open_app: Notes
  - tap: New Note
  - type: Seed order
  - type: {text: Runner beans and chard, submit: false}
