id: contacts.create.name
name: Add a contact
instruction: Add Imogen Thackeray to my contacts. Her name is all I have.
app: com.apple.MobileAddressBook
difficulty: easy
tags: [contacts, typing, creating]
setup:
  - terminate: Contacts
checks:
  - {kind: state_changed, probe: contacts, change: added, row: {name: Imogen Thackeray}, match: exact}
side_effects:
  allow:
    - {probe: contacts, change: added}
solution:
  - open_app: Contacts
  - tap: {value: Add, match: exact}
  - type: {into: First name, text: Imogen, submit: false}
  - type: {into: Last name, text: Thackeray, submit: false}
  - tap: Done
