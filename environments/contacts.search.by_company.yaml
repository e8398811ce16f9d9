id: contacts.search.by_company
name: Find a contact by company
instruction: Who do I know at Quillfeather Press? Give me the full name.
app: com.apple.MobileAddressBook
difficulty: medium
tags: [contacts, search, reading]
fixtures:
  - {probe: contacts, row: {name: Yusuf Demir, company: Quillfeather Press}}
  - {probe: contacts, row: {name: Hattie Bloom, company: Quillfeather Farm}}
setup:
  - terminate: Contacts
checks:
  - {kind: answer_is, type: text, value: Yusuf Demir}
side_effects: {}
solution:
  - open_app: Contacts
  - type: {into: Search, text: Quillfeather Press}
  - answer: Yusuf Demir
