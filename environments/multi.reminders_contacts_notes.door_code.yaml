id: multi.reminders_contacts_notes.door_code
name: Follow a chain of lookups to a door code
params:
  firm: {one_of: [Bramble, Osprey, Sorrel, Tamarisk], default: Osprey}
  first: {one_of: [Edda, Linus, Maren, Oskar], default: Maren}
  last: {one_of: &surnames [Holt, Holm, Hoyle, Howe], default: Holm}
  twin: {one_of: *surnames, where: twin != last, default: Holt}
  house: {one_of: &houses [Larch House, Larch Court, Birch House, Birch Court], default: Larch Court}
  former: {one_of: *houses, where: former != house, default: Birch House}
  other: {one_of: *houses, where: other != house and other != former, default: Larch House}
  code: {between: [3000, 4999], default: 4186}
  old_code: {between: [1000, 2699], default: 2053}
  former_code: {between: [6400, 9999], default: 7342}
  other_code: {between: [1000, 9999], where: other_code != code, default: 9604}
  line: "${first} ${last}: ${former}"
  twin_line: "${first} ${twin}: ${other}"
  house_was: "${house}: ${old_code}"
  former_was: "${former}: ${former_code}"
  other_was: "${other}: ${other_code}"
  house_is: ${house} changed to ${code}
  former_is: ${former} changed to ${former_code - 1357}
instruction: >-
  One of my reminders is about feeding a friend's cat. Work out from Contacts who that is, and from my "Who lives where"
  and "Door codes" notes what opens the door of their building today. Tell me the code.
app: com.apple.reminders
difficulty: hard
tags: [long, multi-app, reminders, contacts, notes, reading, look-alikes, search]
requires: {apps: [com.apple.MobileAddressBook, com.apple.mobilenotes]}
fixtures:
  - {probe: reminders, row: {title: "Feed the cat for my friend at ${firm} Books"}}
  - {probe: contacts, row: {name: "${first} ${twin}", company: "${firm} Boots"}}
  - {probe: contacts, row: {name: "${first} ${last}", company: "${firm} Books"}}
  - probe: notes
    row:
      title: Who lives where
      preview: |-
        As of January
        ${sorted(line, twin_line)}
        Since then, everyone I know at ${former} has moved to ${house}
  - probe: notes
    row:
      title: Door codes
      preview: |-
        As of January
        ${sorted(house_was, former_was, other_was)}
        Since then
        ${sorted(house_is, former_is)}
setup:
  - terminate: Reminders
  - terminate: Contacts
  - terminate: Notes
checks:
  - {kind: answer_is, type: number, value: "${code}"}
side_effects: {}
solution:
  - open_app: Reminders
  - scroll_to: Feed the cat
  - open_app: Contacts
  - type: {into: Search, text: "${firm} Books"}
  - open_app: Notes
  - tap: Who lives where
  - press: back
  - tap: Door codes
  - answer: ${code}
max_steps: 45
timeout_seconds: 720
