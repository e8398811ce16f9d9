id: multi.notes_contacts.new_number
name: Update a contact from a note
params:
  first: {one_of: [Anouk, Marit, Lieke, Femke], default: Anouk}
  line: {between: [185, 194], default: 192}
  office: {between: [148, 157], default: 150}
instruction: >-
  My "Voicemail from ${first}" note has her new number. Put it in ${first} Visser's contact in place of the old one.
app: com.apple.mobilenotes
difficulty: hard
tags: [multi-app, notes, contacts, reading, editing]
requires: {apps: [com.apple.MobileAddressBook]}
fixtures:
  - {probe: contacts, row: {name: "${first} Visser", phone: 202-555-0121}}
  - probe: notes
    row:
      title: "Voicemail from ${first}"
      preview: "Rang from the office, 202-555-0${office}\nHer new number is 202-555-0${line}"
setup:
  - terminate: Notes
  - terminate: Contacts
checks:
  - kind: state_changed
    probe: contacts
    row: {name: "^${first} Visser$", phone: '202\D*555\D*0${line}'}
    match: regex
    weight: 3
  - {kind: state_changed, probe: contacts, row: {name: "^${first} Visser$", phone: "^(?!.*0121)"}, match: regex}
side_effects:
  allow:
    - {probe: contacts, change: changed, row: {name: "${first} Visser"}}
solution:
  - open_app: Notes
  - tap: Voicemail from ${first}
  - open_app: Contacts
  - tap: ${first} Visser
  - tap: Edit
  - type: {into: mobile, or: [Phone], text: "202-555-0${line}", clear: true, submit: false}
  - tap: Done
max_steps: 30
timeout_seconds: 360
