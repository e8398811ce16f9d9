id: notes.create.titled
name: Write a note
params:
  title: {one_of: [Seed order, Spring sowing, Raised bed, Market stall], default: Seed order}
  first: {one_of: [Runner beans, Sweet peas, Red onions, Early carrots], default: Runner beans}
  second: {one_of: [chard, fennel, kale, parsnips], default: chard}
instruction: Write a new note whose first line is "${title}" and whose second line is "${first} and ${second}".
app: com.apple.mobilenotes
difficulty: easy
tags: [notes, typing, creating]
setup:
  - terminate: Notes
checks:
  - {kind: state_changed, probe: notes, change: added, row: {title: "${title}"}, match: exact}
  - {kind: state_changed, probe: notes, change: added, row: {preview: "${first} and ${second}"}, match: exact}
side_effects:
  allow:
    - {probe: notes, change: added}
solution:
  - open_app: Notes
  - tap: New Note
  - type: ${title}
  - type: {text: "${first} and ${second}", submit: false}
