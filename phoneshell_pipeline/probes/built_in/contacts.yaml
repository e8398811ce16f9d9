name: contacts
app: com.apple.MobileAddressBook
reach:
  - tap: {value: All, element: Cell, match: word}
title: ^(Contacts|All Contacts|All iCloud|iCloud|iPhone)$
empty: ^No Contacts$
skip: ^(#|[\d,]+ Contacts?|Private Access to Contacts|)$  # the cell that ends the list is empty, or counts it
headings:  # a section heading has the label "a", and shows "A"
  - fields:
      label: {read: label, pattern: '^\p{Ll}$'}
      letter: {element: [StaticText], read: label, pattern: '^\p{Lu}$'}
key: [name]
rows:
  - fields:
      name: {read: label}
glimpses:  # a contact can be edited only from its card, which shows again afterwards
  - element: Application
    beside: ^Edit$
    holds: ^ContactCardActions  # these buttons follow the last detail, so the tree contains the whole card
    reach: &open [tap: {value: "{name}", element: Cell, match: exact}]
    fields:  # the company, in capitals, comes before the name
      name: {element: [StaticText], named: ^ContactCardHeaderView$, nth: -1}
      company: {element: [StaticText], named: ^ContactCardHeaderView$, nth: -2, default: ""}
      phone:
        {element: [Button, Cell], named: &detail ^ContactCardDetailsView$, every: true, default: "",
         pattern: &phone '^[\pL ]+, ([+(\d][\d ()+.\-]*)$'}
      email: {element: [Button, Cell], named: *detail, every: true, pattern: '\S+@\S+', default: ""}
      notes: {element: [TextView, TextField], named: *detail, read: value, default: ""}
      other:
        {element: [Button, Cell], named: *detail, every: true, default: "",
         pattern: '^(?![\pL ]+, [+(\d][\d ()+.\-]*$|.*\S@\S).+'}
  - element: Table  # the simulator's plain card
    beside: ^Edit$
    reach: *open
    fields:
      name: {element: [StaticText], nth: 1}
      company: {element: [StaticText], nth: 2, pattern: '^(?!(?:mobile|home|work|phone|email|message)$).+', default: ""}
      phone: {element: [Cell], every: true, pattern: *phone, default: ""}
      email: {element: [Cell], every: true, pattern: '\S+@\S+', default: ""}
typed: name
causes:
  added: [Paste]
  removed: [Delete Contact, Done]
add:
  - tap: {value: Add, element: Button, match: exact}
  - type: {text: "{name}", into: First name, submit: false}
  - type: {text: "{company}", into: Company, submit: false}
  - type: {text: "{phone}", into: add phone, or: [Phone], submit: false}
  - type: {text: "{email}", into: add email, or: [Email], submit: false}
  - tap: &done {value: Done, element: Button, match: exact}
delete:
  - tap: "{row}"
  - tap: &edit {value: Edit, element: Button, match: exact}
  - tap: {value: Delete Contact, match: exact}
  - alert: Delete Contact  # `alert`, because iOS 27 marks this button as invisible
proof:
  row: {name: Probe Proof, company: FIRST, phone: 202 555 0101, email: first@example.com}
  steps:
    - tap: {value: Probe Proof, element: Cell}
    - tap: *edit
    - type: {text: SECOND, into: Company, clear: true, submit: false}
    - type: {text: 202 555 0102, into: mobile, or: [Phone], clear: true, submit: false}
    - type: {text: second@example.com, into: home, or: [Email], clear: true, submit: false}
    - tap: *done
  then: {company: SECOND, phone: "0102", email: second@example.com}
