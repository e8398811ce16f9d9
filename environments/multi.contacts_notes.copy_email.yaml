id: multi.contacts_notes.copy_email
name: Copy an address into a note
params:
  last: {one_of: [Oyelaran, Villeneuve, Strandberg, Achterberg], default: Oyelaran}
  number: {digits: 2, default: 58}
  title: {one_of: [Surveyor, Architect, Solicitor, Translator], default: Surveyor}
  email: m.${lower(last)}${number}@example.net
instruction: Write a new note titled "${title}" whose second line is Marguerite ${last}'s email address from Contacts.
app: com.apple.MobileAddressBook
difficulty: hard
tags: [multi-app, contacts, notes, reading, creating]
requires: {apps: [com.apple.mobilenotes]}
fixtures:
  - {probe: contacts, row: {name: "Marguerite ${last}", email: "${email}"}}
setup:
  - terminate: Contacts
  - terminate: Notes
checks:
  - {kind: state_changed, probe: notes, change: added, row: {title: "${title}"}, match: exact}
  - {kind: state_changed, probe: notes, change: added, row: {preview: "${email}"}, match: word, weight: 3}
side_effects:
  allow:
    - {probe: notes, change: added}
solution:
  - open_app: Contacts
  - tap: Marguerite ${last}
  - open_app: Notes
  - tap: New Note
  - type: ${title}
  - type: {text: "${email}", submit: false}
max_steps: 30
timeout_seconds: 360
