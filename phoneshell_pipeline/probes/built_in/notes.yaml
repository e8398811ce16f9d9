name: notes
app: com.apple.mobilenotes
reach:
  - tap: {value: Notes, element: Cell}
title: ^(Notes|All iCloud)$
empty: ^No Notes$
skip: ^(Pinned|Today|Yesterday|Previous \d+ Days|\pL+|\d{4})$  # section headings
key: [title]
rows:
  - fields:  # the second text is the date, which is left out because it changes by itself
      title: {element: [StaticText], nth: 1}
      preview: {element: [StaticText], nth: 3, default: ""}
glimpses:
  - element: TextView
    reach: [tap: {value: "{title}", element: Cell}]
    fields:
      title: {read: value, pattern: .+}
      text: {read: value}
typed: title
causes:
  added: [Paste, Duplicate Note]
  removed: [Delete, trash, bin, Delete Note, Cut, Paste, Move]
toggles:
  pinned: {taps: [Pin Note, Unpin Note], values: {"yes": ^Unpin Note$, "no": ^Pin Note$}}
unseen: [Lock Note]
add:
  - tap: {value: New Note, element: Button}
  - type: {text: "{title}", submit: false}
  - type: {text: "\n{preview}", submit: false}
  - tap: {value: Done, element: Button, match: exact}
delete:
  - gesture: {value: swipe_row_left, on: "{row}"}
  - tap: {value: Delete, or: [trash, bin], element: Button, match: exact}
proof:
  row: {title: Probe Proof, preview: first}
  steps:
    - gesture: {value: long_press, on: Probe Proof}
    - tap: Pin Note
    - tap: {value: Probe Proof, element: Cell}
    - type: {text: " second", into: first, submit: false}
    - tap: {value: Done, element: Button, match: exact}
  then: {preview: second, text: second, pinned: "yes"}
