id: contacts.create.name
name: Add a contact
params:
  first: {one_of: [Imogen, Beatrix, Leonie, Saoirse, Yolanda], default: Imogen}
  last: {one_of: [Thackeray, Abernathy, Fairweather, Kowalczyk, Nakamura], default: Thackeray}
instruction: Add ${first} ${last} to my contacts. Her name is all I have.
app: com.apple.MobileAddressBook
difficulty: easy
tags: [contacts, typing, creating]
setup:
  - terminate: Contacts
checks:
  - {kind: state_changed, probe: contacts, change: added, row: {name: "${first} ${last}"}, match: exact}
side_effects:
  allow:
    - {probe: contacts, change: added}
solution:
  - open_app: Contacts
  - tap: {value: Add, match: exact}
  - type: {into: First name, text: "${first}", submit: false}
  - type: {into: Last name, text: "${last}", submit: false}
  - tap: Done
