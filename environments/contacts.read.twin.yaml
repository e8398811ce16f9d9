id: contacts.read.twin
name: Read the number of one of two similar contacts
instruction: What is Nils Petersen's phone number? Leave his card open.
app: com.apple.MobileAddressBook
difficulty: medium
tags: [contacts, look-alikes, reading]
fixtures:
  - {probe: contacts, row: {name: Niels Petersen, phone: 202-555-0131}}
  - {probe: contacts, row: {name: Nils Petersen, phone: 202-555-0138}}
setup:
  - terminate: Contacts
checks:
  - {kind: regex_on_screen, text: '555\D?0138', in_field: false}
  - {kind: answer_is, type: phone, value: +1 202-555-0138, weight: 2}
side_effects: {}
solution:
  - open_app: Contacts
  - tap: Nils Petersen
  - answer: 202-555-0138
