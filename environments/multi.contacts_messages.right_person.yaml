id: multi.contacts_messages.right_person
name: Message the right one of two similar contacts
params:
  first: {one_of: [Lucian, Emeric, Tobias, Anselm], default: Lucian}
  last: {one_of: &surnames [Marr, Marsh, Marlow, Marek], default: Marr}
  twin: {one_of: *surnames, where: twin != last, default: Marsh}
  line: {between: [126, 135], default: 134}
instruction: I know two people called ${first}. Text "Is my bike ready?" to the one who works at Spoke and Chain.
app: com.apple.MobileAddressBook
difficulty: hard
tags: [multi-app, contacts, messages, look-alikes, sending]
requires: {apps: [com.apple.MobileSMS], tags: [sandbox]}
fixtures:
  - {probe: contacts, row: {name: "${first} ${twin}", company: Lock and Chain, phone: 202-555-0143}}
  - {probe: contacts, row: {name: "${first} ${last}", company: Spoke and Chain, phone: "202-555-0${line}"}}
setup:
  - terminate: Contacts
  - terminate: Messages
checks:
  - kind: state_changed
    probe: messages
    change: added
    row: {to: '^${first} ${last}$|555\D*0${line}$', text: '(?i)^is my bike ready\?$'}
    match: regex
side_effects:
  allow:
    - {probe: messages, change: added, row: {to: '^${first} ${last}$|555\D*0${line}$'}, match: regex}
solution:
  - open_app: Contacts
  - type: {into: Search, text: Spoke and Chain}
  - open_app: Messages
  - tap: Compose
  - type: ${first} ${last}
  - type: {text: "Is my bike ready?", submit: false}
  - tap: Send
max_steps: 30
timeout_seconds: 360
