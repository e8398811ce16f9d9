id: notes.create.sorted_list
name: Write a list in order
params:
  a: {one_of: [Basil, Bruno, Carla, Astrid], default: Basil}
  b: {one_of: [Felix, Esme, Fiona, Gideon], default: Felix}
  c: {one_of: [Ingrid, Hugo, Ivan, Leila], default: Ingrid}
  d: {one_of: [Wanda, Rufus, Sylvie, Walter], default: Wanda}
instruction: >-
  Write a note titled "Quiz team". Under the title put these names in alphabetical order, one to a line and with nothing
  else: ${d}, ${b}, ${c}, ${a}.
app: com.apple.mobilenotes
difficulty: medium
tags: [notes, typing, creating]
setup:
  - terminate: Notes
checks:
  - {kind: state_changed, probe: notes, change: added, row: {title: Quiz team}, match: exact}
  - {kind: state_changed, probe: notes, change: added, row: {preview: "${a}"}, match: exact}
  - kind: state_changed
    probe: notes
    change: added
    row: {text: "Quiz team ${a} ${b} ${c} ${d}"}  # line breaks are compared as spaces
    match: exact
    weight: 3
side_effects:
  allow:
    - {probe: notes, change: added}
solution:
  - open_app: Notes
  - tap: New Note
  - type: Quiz team
  - type: {text: "${a}\n${b}\n${c}\n${d}", submit: false}
