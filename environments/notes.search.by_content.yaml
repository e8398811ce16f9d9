id: notes.search.by_content
name: Find a note by a word inside it
instruction: One of my notes says where the stopcock is. What is that note's title?
app: com.apple.mobilenotes
difficulty: medium
tags: [notes, search, reading]
fixtures:
  - {probe: notes, row: {title: Moving day, preview: "Van comes at nine\nThe stopcock is behind the dryer"}}
  - {probe: notes, row: {title: Plumbing jobs, preview: "Fix the dripping tap\nBleed the radiators"}}
setup:
  - terminate: Notes
checks:
  - {kind: answer_is, type: text, value: Moving day}
side_effects: {}
solution:
  - open_app: Notes
  - type: {into: Search, text: stopcock}
  - answer: Moving day
