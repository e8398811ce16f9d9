id: contacts.edit.twin
name: Add an address to the right contact
params:
  first: {one_of: [Rosa, Freya, Hanna, Vera], default: Rosa}
  last: {one_of: &surnames [Lindqvist, Lindgren, Lindholm, Lindberg], default: Lindqvist}
  twin: {one_of: *surnames, where: twin != last, default: Lindgren}
instruction: >-
  Of my two contacts called ${first}, give the one at Tidewater Vets the email address ${lower(first)}@example.net.
app: com.apple.MobileAddressBook
difficulty: hard
tags: [contacts, look-alikes, reading, editing]
fixtures:
  - {probe: contacts, row: {name: "${first} ${twin}", company: Tidewater Boats}}
  - {probe: contacts, row: {name: "${first} ${last}", company: Tidewater Vets}}
setup:
  - terminate: Contacts
checks:
  - kind: state_changed
    probe: contacts
    change: changed
    row: {name: "${first} ${last}", company: Tidewater Vets, email: "${lower(first)}@example.net"}
    match: exact
side_effects:
  allow:
    - {probe: contacts, change: changed, row: {name: "${first} ${last}"}}
solution:
  - open_app: Contacts
  - tap: ${first} ${last}
  - tap: Edit
  - type: {into: add email, or: [Email], text: "${lower(first)}@example.net", submit: false}
  - tap: Done
