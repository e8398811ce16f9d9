id: multi.notes_contacts.staff_changes
name: Make three changes to contacts from a note
params:
  firm: {one_of: [Wexford, Pellam, Corvane, Ashgrove], default: Pellam}
  leaver: {one_of: [Bettina, Dagny, Corinne], default: Dagny}
  last: {one_of: &surnames [Aldous, Alden, Aldred], default: Alden}
  twin: {one_of: *surnames, where: twin != last, default: Aldous}
  mover: {one_of: [Bram Eckhart, Davit Calloway, Emil Bexley], default: Bram Eckhart}
  joiner:
    one_of: [{first: Isaura, last: Quill}, {first: Tamsin, last: Rudd}, {first: Zofia, last: Imrie}]
    default: Tamsin
  desk: {between: [126, 135], default: 129}
  own: {between: [148, 157], default: 152}
  new: {between: [185, 194], default: 187}
instruction: >-
  Bring my contacts into line with my "${firm} news" note: delete whoever has left, replace any number that has changed,
  and add whoever has joined, with their company and number. Change nobody else.
app: com.apple.mobilenotes
difficulty: hard
tags: [long, multi-app, notes, contacts, reading, look-alikes, editing, deleting, creating]
requires: {apps: [com.apple.MobileAddressBook]}
fixtures:
  - {probe: contacts, row: {name: "${leaver} ${twin}", company: "${firm} Dental"}}
  - {probe: contacts, row: {name: "${leaver} ${last}", company: "${firm} Legal", phone: "202-555-0${desk}"}}
  - {probe: contacts, row: {name: "${mover}", company: "${firm} Legal", phone: "202-555-0${own}"}}
  - probe: notes
    row:
      title: ${firm} news
      preview: |-
        Changes at ${firm} Legal
        ${leaver} has left
        ${mover} takes over her phone number and gives up his own
        ${joiner.first} ${joiner.last} has joined, on 202-555-0${new}
setup:
  - terminate: Notes
  - terminate: Contacts
checks:
  - {kind: state_changed, probe: contacts, change: removed, row: {name: "${leaver} ${last}"}, match: exact}
  - kind: state_changed
    probe: contacts
    row: {name: "^${mover}$", phone: '^(?!.*0${own}).*202\D*555\D*0${desk}'}
    match: regex
    weight: 2
  - kind: state_changed
    probe: contacts
    change: added
    row: {name: "^${joiner.first} ${joiner.last}$", company: "(?i)^${firm} Legal$", phone: '202\D*555\D*0${new}$'}
    match: regex
side_effects:
  allow:
    - {probe: contacts, change: removed, row: {name: "${leaver} ${last}"}}
    - {probe: contacts, change: changed, row: {name: "${mover}"}}
    - {probe: contacts, change: added}
solution:
  - open_app: Notes
  - tap: ${firm} news
  - open_app: Contacts
  - tap: ${leaver} ${last}
  - tap: Edit
  - tap: Delete Contact
  - alert: Delete Contact
  - tap: ${mover}
  - tap: Edit
  - type: {into: mobile, or: [Phone], text: "202-555-0${desk}", clear: true, submit: false}
  - tap: Done
  - press: back
  - tap: {value: Add, match: exact}
  - type: {into: First name, text: "${joiner.first}", submit: false}
  - type: {into: Last name, text: "${joiner.last}", submit: false}
  - type: {into: Company, text: "${firm} Legal", submit: false}
  - type: {into: add phone, or: [Phone], text: "202-555-0${new}", submit: false}
  - tap: Done
max_steps: 70
timeout_seconds: 900
notes: The number that changes hands is only on the leaver's card, so it must be read before the card is deleted.
