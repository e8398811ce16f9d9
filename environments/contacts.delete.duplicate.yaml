id: contacts.delete.duplicate
name: Delete the emptier of two duplicates
instruction: >-
  Theo Vance and Theodore Vance are the same person. Delete the contact that has no phone number, and keep the other.
app: com.apple.MobileAddressBook
difficulty: hard
tags: [contacts, look-alikes, reading, deleting]
fixtures:
  - {probe: contacts, row: {name: Theo Vance, phone: 202-555-0166}}
  - {probe: contacts, row: {name: Theodore Vance, email: theo@example.net}}
setup:
  - terminate: Contacts
checks:
  - {kind: state_changed, probe: contacts, change: removed, row: {name: Theodore Vance}, match: exact}
side_effects:
  allow:
    - {probe: contacts, change: removed, row: {name: Theodore Vance}}
solution:
  - open_app: Contacts
  - tap: Theodore Vance
  - tap: Edit
  - tap: Delete Contact
  - alert: Delete Contact
