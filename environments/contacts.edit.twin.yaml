id: contacts.edit.twin
name: Add an address to the right contact
instruction: Of my two contacts called Rosa, give the one at Tidewater Vets the email address rosa@example.net.
app: com.apple.MobileAddressBook
difficulty: hard
tags: [contacts, look-alikes, reading, editing]
fixtures:
  - {probe: contacts, row: {name: Rosa Lindgren, company: Tidewater Boats}}
  - {probe: contacts, row: {name: Rosa Lindqvist, company: Tidewater Vets}}
setup:
  - terminate: Contacts
checks:
  - kind: state_changed
    probe: contacts
    change: changed
    row: {name: Rosa Lindqvist, company: Tidewater Vets, email: rosa@example.net}
    match: exact
side_effects:
  allow:
    - {probe: contacts, change: changed, row: {name: Rosa Lindqvist}}
solution:
  - open_app: Contacts
  - tap: Rosa Lindqvist
  - tap: Edit
  - type: {into: add email, or: [Email], text: rosa@example.net, submit: false}
  - tap: Done
