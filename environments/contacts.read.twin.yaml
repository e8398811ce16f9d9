id: contacts.read.twin
name: Read the number of one of two similar contacts
params:
  name: {one_of: &spellings [Nils Petersen, Niels Petersen, Nils Pedersen, Nils Peterson], default: Nils Petersen}
  twin: {one_of: *spellings, where: twin != name, default: Niels Petersen}
  line: {between: [126, 157], where: line != 136 and line != 147, default: 138}
  other: {between: [126, 135], where: other != line, default: 131}
instruction: What is ${name}'s phone number? Leave his card open.
app: com.apple.MobileAddressBook
difficulty: medium
tags: [contacts, look-alikes, reading]
fixtures:
  - {probe: contacts, row: {name: "${twin}", phone: "202-555-0${other}"}}
  - {probe: contacts, row: {name: "${name}", phone: "202-555-0${line}"}}
setup:
  - terminate: Contacts
checks:
  - {kind: regex_on_screen, text: '555\D?0${line}', in_field: false}
  - {kind: answer_is, type: phone, value: "+1 202-555-0${line}", weight: 2}
side_effects: {}
solution:
  - open_app: Contacts
  - tap: ${name}
  - answer: 202-555-0${line}
