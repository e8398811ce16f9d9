id: contacts.delete.duplicate
name: Delete the emptier of two duplicates
params:
  first:
    one_of: [{short: Theo, long: Theodore}, {short: Fred, long: Frederick}, {short: Kat, long: Katherine}]
    default: Theo
  last: {one_of: [Vance, Ibarra, Underhill, Prescott], default: Vance}
  emptier: {one_of: [long, short], default: long}
  spare: ${first.long if emptier == 'long' else first.short} ${last}
  kept: ${first.short if emptier == 'long' else first.long} ${last}
instruction: >-
  ${first.short} ${last} and ${first.long} ${last} are the same person. Delete the contact that has no phone number, and
  keep the other.
app: com.apple.MobileAddressBook
difficulty: hard
tags: [contacts, look-alikes, reading, deleting]
fixtures:
  - {probe: contacts, row: {name: "${kept}", phone: 202-555-0166}}
  - {probe: contacts, row: {name: "${spare}", email: "${lower(first.short)}@example.net"}}
setup:
  - terminate: Contacts
checks:
  - {kind: state_changed, probe: contacts, change: removed, row: {name: "${spare}"}, match: exact}
side_effects:
  allow:
    - {probe: contacts, change: removed, row: {name: "${spare}"}}
solution:
  - open_app: Contacts
  - tap: ${spare}
  - tap: Edit
  - tap: Delete Contact
  - alert: Delete Contact
