id: notes.search.by_content
name: Find a note by a word inside it
params:
  title: {one_of: [Moving day, New flat, Handover, First week, House sitting], default: Moving day}
  thing: {one_of: [stopcock, fuse box, gas meter, loft ladder], default: stopcock}
instruction: One of my notes says where the ${thing} is. What is that note's title?
app: com.apple.mobilenotes
difficulty: medium
tags: [notes, search, reading]
fixtures:
  - {probe: notes, row: {title: "${title}", preview: "Van comes at nine\nThe ${thing} is behind the dryer"}}
  - {probe: notes, row: {title: Plumbing jobs, preview: "Fix the dripping tap\nBleed the radiators"}}
setup:
  - terminate: Notes
checks:
  - {kind: answer_is, type: text, value: "${title}"}
side_effects: {}
solution:
  - open_app: Notes
  - type: {into: Search, text: "${thing}"}
  - answer: ${title}
