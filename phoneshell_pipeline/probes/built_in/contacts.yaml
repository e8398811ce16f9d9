name: contacts
app: com.apple.MobileAddressBook
reach:
  - tap: {value: All, element: Cell, match: word}
title: ^(Contacts|All Contacts|All iCloud|iCloud|iPhone)$
empty: ^No Contacts$
key: [name]
rows:
  - fields:
      name: {read: label}
glimpses:  # a contact can be edited only from its card, which shows again afterwards
  - element: Table
    beside: ^Edit$
    reach: [tap: {value: "{name}", element: Cell, match: exact}]
    fields:
      name: {element: [StaticText], nth: 1}
      company: {element: [StaticText], nth: 2, pattern: '^(?!(?:mobile|home|work|phone|email|message)$).+', default: ""}
      phone: {element: [Cell], every: true, pattern: '^[\pL ]+, ([+(\d][\d ()+.\-]*)$', default: ""}
      email: {element: [Cell], every: true, pattern: '\S+@\S+', default: ""}
typed: name
causes:
  added: [Paste]
  removed: [Delete Contact, Done]
add:
  - tap: {value: Add, element: Button, match: exact}
  - type: {text: "{name}", into: First name, submit: false}
  - type: {text: "{company}", into: Company, submit: false}
  - type: {text: "{phone}", into: Phone, submit: false}
  - type: {text: "{email}", into: Email, submit: false}
  - tap: {value: Done, element: Button, match: exact}
delete:
  - tap: "{row}"
  - tap: {value: Edit, element: Button, match: exact}
  - tap: {value: Delete Contact, match: exact}
  - tap: {value: Delete Contact, element: Button, match: exact}
