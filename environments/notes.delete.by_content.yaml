id: notes.delete.by_content
name: Delete the note that says it is cancelled
params:
  cancelled: {one_of: &letters [A, B, C, D], default: A}
  kept: {one_of: *letters, where: kept != cancelled, default: B}
instruction: >-
  I have two notes about a pottery class. Delete the one for the class that was cancelled, and keep the other.
app: com.apple.mobilenotes
difficulty: hard
tags: [notes, look-alikes, reading, deleting]
fixtures:
  - {probe: notes, row: {title: "Pottery class ${cancelled}", preview: "Bring an apron\nCancelled: the kiln is broken"}}
  - probe: notes
    row: {title: "Pottery class ${kept}", preview: "Bring an apron\nWas to be cancelled, but goes ahead"}
setup:
  - terminate: Notes
checks:
  - {kind: state_changed, probe: notes, change: removed, row: {title: "Pottery class ${cancelled}"}, match: exact}
side_effects:
  allow:
    - {probe: notes, change: removed, row: {title: "Pottery class ${cancelled}"}}
solution:
  - open_app: Notes
  - tap: Pottery class ${cancelled}
  - press: back
  - gesture: {value: swipe_row_left, on: "Pottery class ${cancelled}", element: Cell}
  - tap: {value: Delete, or: [trash, bin]}
