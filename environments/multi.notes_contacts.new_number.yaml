id: multi.notes_contacts.new_number
name: Update a contact from a note
instruction: >-
  My "Voicemail from Anouk" note has her new number. Put it in Anouk Visser's contact in place of the old one.
app: com.apple.mobilenotes
difficulty: hard
tags: [multi-app, notes, contacts, reading, editing]
requires: {apps: [com.apple.MobileAddressBook]}
fixtures:
  - {probe: contacts, row: {name: Anouk Visser, phone: 202-555-0121}}
  - probe: notes
    row: {title: Voicemail from Anouk, preview: "Rang from the office, 202-555-0150\nHer new number is 202-555-0192"}
setup:
  - terminate: Notes
  - terminate: Contacts
checks:
  - kind: state_changed
    probe: contacts
    row: {name: ^Anouk Visser$, phone: '202\D*555\D*0192'}
    match: regex
    weight: 3
  - {kind: state_changed, probe: contacts, row: {name: ^Anouk Visser$, phone: "^(?!.*0121)"}, match: regex}
side_effects:
  allow:
    - {probe: contacts, change: changed, row: {name: Anouk Visser}}
solution:
  - open_app: Notes
  - tap: Voicemail from Anouk
  - open_app: Contacts
  - tap: Anouk Visser
  - tap: Edit
  - type: {into: mobile, or: [Phone], text: 202-555-0192, clear: true, submit: false}
  - tap: Done
max_steps: 30
timeout_seconds: 360
