id: multi.contacts_notes.copy_email
name: Copy an address into a note
instruction: Write a new note titled "Surveyor" whose second line is Marguerite Oyelaran's email address from Contacts.
app: com.apple.MobileAddressBook
difficulty: hard
tags: [multi-app, contacts, notes, reading, creating]
requires: {apps: [com.apple.mobilenotes]}
fixtures:
  - {probe: contacts, row: {name: Marguerite Oyelaran, email: m.oyelaran58@example.net}}
setup:
  - terminate: Contacts
  - terminate: Notes
checks:
  - {kind: state_changed, probe: notes, change: added, row: {title: Surveyor}, match: exact}
  - {kind: state_changed, probe: notes, change: added, row: {preview: m.oyelaran58@example.net}, match: word, weight: 3}
side_effects:
  allow:
    - {probe: notes, change: added}
solution:
  - open_app: Contacts
  - tap: Marguerite Oyelaran
  - open_app: Notes
  - tap: New Note
  - type: Surveyor
  - type: {text: m.oyelaran58@example.net, submit: false}
max_steps: 30
timeout_seconds: 360
