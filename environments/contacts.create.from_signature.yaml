id: contacts.create.from_signature
name: Make a contact from a signature
instruction: >-
  Make a contact from this email signature: "Best wishes, Kwame Osei | Larkspur Roofing | kwame@example.net |
  tel. 202-555-0177".
app: com.apple.MobileAddressBook
difficulty: medium
tags: [contacts, typing, creating]
setup:
  - terminate: Contacts
checks:
  - {kind: state_changed, probe: contacts, change: added, row: {name: Kwame Osei}, match: exact, weight: 2}
  - {kind: state_changed, probe: contacts, change: added, row: {company: Larkspur Roofing}, match: exact}
  - {kind: state_changed, probe: contacts, change: added, row: {email: kwame@example.net}, match: exact}
  - {kind: state_changed, probe: contacts, change: added, row: {phone: '202\D*555\D*0177$'}, match: regex, weight: 2}
side_effects:
  allow:
    - {probe: contacts, change: added}
solution:
  - open_app: Contacts
  - tap: {value: Add, match: exact}
  - type: {into: First name, text: Kwame, submit: false}
  - type: {into: Last name, text: Osei, submit: false}
  - type: {into: Company, text: Larkspur Roofing, submit: false}
  - type: {into: add phone, or: [Phone], text: 202-555-0177, submit: false}
  - type: {into: add email, or: [Email], text: kwame@example.net, submit: false}
  - tap: Done
