id: multi.contacts_messages.right_person
name: Message the right one of two similar contacts
instruction: I know two people called Lucian. Text "Is my bike ready?" to the one who works at Spoke and Chain.
app: com.apple.MobileAddressBook
difficulty: hard
tags: [multi-app, contacts, messages, look-alikes, sending]
requires: {apps: [com.apple.MobileSMS], tags: [sandbox]}
fixtures:
  - {probe: contacts, row: {name: Lucian Marsh, company: Lock and Chain, phone: 202-555-0143}}
  - {probe: contacts, row: {name: Lucian Marr, company: Spoke and Chain, phone: 202-555-0134}}
setup:
  - terminate: Contacts
  - terminate: Messages
checks:
  - kind: state_changed
    probe: messages
    change: added
    row: {to: '^Lucian Marr$|555\D*0134$', text: '(?i)^is my bike ready\?$'}
    match: regex
side_effects:
  allow:
    - {probe: messages, change: added, row: {to: '^Lucian Marr$|555\D*0134$'}, match: regex}
solution:
  - open_app: Contacts
  - type: {into: Search, text: Spoke and Chain}
  - open_app: Messages
  - tap: Compose
  - type: Lucian Marr
  - type: {text: "Is my bike ready?", submit: false}
  - tap: Send
max_steps: 30
timeout_seconds: 360
