id: contacts.create.from_signature
name: Make a contact from a signature
params:
  first: {one_of: [Kwame, Ilse, Ravi, Noor, Mateo], default: Kwame}
  last: {one_of: [Osei, Brandt, Kapoor, Farouk, Quiroga], default: Osei}
  company: {one_of: [Larkspur Roofing, Heron Glazing, Foxglove Tiles, Juniper Joinery], default: Larkspur Roofing}
  line: {between: [174, 183], default: 177}
instruction: >-
  Make a contact from this email signature: "Best wishes, ${first} ${last} | ${company} | ${lower(first)}@example.net |
  tel. 202-555-0${line}".
app: com.apple.MobileAddressBook
difficulty: medium
tags: [contacts, typing, creating]
setup:
  - terminate: Contacts
checks:
  - {kind: state_changed, probe: contacts, change: added, row: {name: "${first} ${last}"}, match: exact, weight: 2}
  - {kind: state_changed, probe: contacts, change: added, row: {company: "${company}"}, match: exact}
  - {kind: state_changed, probe: contacts, change: added, row: {email: "${lower(first)}@example.net"}, match: exact}
  - kind: state_changed
    probe: contacts
    change: added
    row: {phone: '202\D*555\D*0${line}$'}
    match: regex
    weight: 2
side_effects:
  allow:
    - {probe: contacts, change: added}
solution:
  - open_app: Contacts
  - tap: {value: Add, match: exact}
  - type: {into: First name, text: "${first}", submit: false}
  - type: {into: Last name, text: "${last}", submit: false}
  - type: {into: Company, text: "${company}", submit: false}
  - type: {into: add phone, or: [Phone], text: "202-555-0${line}", submit: false}
  - type: {into: add email, or: [Email], text: "${lower(first)}@example.net", submit: false}
  - tap: Done
