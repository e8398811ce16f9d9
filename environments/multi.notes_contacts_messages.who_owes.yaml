id: multi.notes_contacts_messages.who_owes
name: Text the one friend who still owes money
params:
  debtor: {one_of: &friends [Anton, Greta, Joris, Selma], default: Joris}
  twice: {one_of: *friends, where: twice != debtor, default: Greta}
  covered: {one_of: *friends, where: covered != debtor and covered != twice, default: Selma}
  last: {one_of: &surnames [Weller, Welles, Wellin], default: Weller}
  twin: {one_of: *surnames, where: twin != last, default: Welles}
  line: {between: [163, 172], default: 168}
  share: {between: [61, 97], default: 73}
  fuel: {between: [24, 56], step: 4, default: 36}
  owed: {between: [11, 34], default: 19}
  part: {between: [20, 45], step: 5, default: 30}
  debtor_line: ${debtor} paid me ${share - owed}
  twice_line: ${twice} paid me ${part}, and later ${2 * share - part}
  covered_line: ${covered} paid nothing, but ${twice}'s money is for them both
instruction: >-
  My "Boat trip" note says what a trip with three friends from Harbour Rowing cost me, and what they have paid back.
  Text "You still owe N" to the one who has not paid their share, with the amount in place of N. Text nobody else.
app: com.apple.mobilenotes
difficulty: hard
tags: [long, multi-app, notes, contacts, messages, reading, look-alikes, sending]
requires: {apps: [com.apple.MobileAddressBook, com.apple.MobileSMS], tags: [sandbox]}
fixtures:
  - {probe: contacts, row: {name: "${debtor} ${twin}", company: Harbour Roofing, phone: 202-555-0144}}
  - {probe: contacts, row: {name: "${debtor} ${last}", company: Harbour Rowing, phone: "202-555-0${line}"}}
  - {probe: contacts, row: {name: "${covered} Tansley", company: Harbour Rowing, phone: 202-555-0145}}
  - probe: notes
    row:
      title: Boat trip
      preview: |-
        Shared equally by the four of us
        Hire ${4 * share - fuel}
        Fuel ${fuel}
        Deposit 80, which I got back in full
        ${sorted(debtor_line, twice_line, covered_line)}
setup:
  - terminate: Notes
  - terminate: Contacts
  - terminate: Messages
checks:
  - kind: state_changed
    probe: messages
    change: added
    row: {to: '^${debtor} ${last}$|555\D*0${line}$', text: '(?i)^you still owe \$?${owed}(\.00)?\.?$'}
    match: regex
side_effects:
  allow:
    - {probe: messages, change: added, row: {to: '^${debtor} ${last}$|555\D*0${line}$'}, match: regex}
solution:
  - open_app: Notes
  - tap: Boat trip
  - open_app: Contacts
  - type: {into: Search, text: Harbour Rowing}
  - open_app: Messages
  - tap: Compose
  - type: ${debtor} ${last}
  - type: {text: "You still owe ${owed}", submit: false}
  - tap: Send
max_steps: 55
timeout_seconds: 720
