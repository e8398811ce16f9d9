id: contacts.search.by_company
name: Find a contact by company
params:
  name: {one_of: &names [Yusuf Demir, Hattie Bloom, Ines Carvalho, Piotr Zielak, Wren Halloway], default: Yusuf Demir}
  other: {one_of: *names, where: other != name, default: Hattie Bloom}
  firm: {one_of: [Quillfeather, Marlinspike, Thistledown, Copperbeech], default: Quillfeather}
instruction: Who do I know at ${firm} Press? Give me the full name.
app: com.apple.MobileAddressBook
difficulty: medium
tags: [contacts, search, reading]
fixtures:
  - {probe: contacts, row: {name: "${name}", company: "${firm} Press"}}
  - {probe: contacts, row: {name: "${other}", company: "${firm} Farm"}}
setup:
  - terminate: Contacts
checks:
  - {kind: answer_is, type: text, value: "${name}"}
side_effects: {}
solution:
  - open_app: Contacts
  - type: {into: Search, text: "${firm} Press"}
  - answer: ${name}
