id: notes.delete.by_content
name: Delete the note that says it is cancelled
instruction: >-
  I have two notes about a pottery class. Delete the one for the class that was cancelled, and keep the other.
app: com.apple.mobilenotes
difficulty: hard
tags: [notes, look-alikes, reading, deleting]
fixtures:
  - {probe: notes, row: {title: Pottery class A, preview: "Bring an apron\nCancelled: the kiln is broken"}}
  - {probe: notes, row: {title: Pottery class B, preview: "Bring an apron\nWas to be cancelled, but goes ahead"}}
setup:
  - terminate: Notes
checks:
  - {kind: state_changed, probe: notes, change: removed, row: {title: Pottery class A}, match: exact}
side_effects:
  allow:
    - {probe: notes, change: removed, row: {title: Pottery class A}}
solution:
  - open_app: Notes
  - tap: Pottery class A
  - press: back
  - gesture: {value: swipe_row_left, on: Pottery class A, element: Cell}
  - tap: {value: Delete, or: [trash, bin]}
