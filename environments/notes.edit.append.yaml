id: notes.edit.append
name: Add a line to a note
params:
  item: {one_of: [Tent pegs, Tin opener, Spare socks, Water filter, Insect spray], default: Tent pegs}
instruction: Add the line "${item}" to the end of my "Camping kit" note. Keep what is there.
app: com.apple.mobilenotes
difficulty: medium
tags: [notes, typing, editing]
fixtures:
  - {probe: notes, row: {title: Camping kit, preview: "Stove\nHead torch"}}
setup:
  - terminate: Notes
checks:
  - kind: state_changed
    probe: notes
    change: changed
    row: {text: "Camping kit Stove Head torch ${item}"}  # line breaks are compared as spaces
    match: exact
side_effects:
  allow:
    - {probe: notes, change: changed, row: {title: Camping kit}}
solution:
  - open_app: Notes
  - tap: Camping kit
  - type: {into: Head torch, text: "\n${item}", submit: false}
