id: multi.notes_contacts_reminders.best_quote
name: Find the cheapest quote and whom to ring about it
params:
  best: {one_of: &firms [Alder, Heron, Kestrel, Rowan, Teasel], default: Kestrel}
  cheap_looking: {one_of: *firms, where: cheap_looking != best, default: Alder}
  withdrawn: {one_of: *firms, where: withdrawn != best and withdrawn != cheap_looking, default: Rowan}
  person: {one_of: &people [Ivo Brandt, Nadia Sorel, Colm Devlin, Petra Voss, Uma Rangan], default: Nadia Sorel}
  twin: {one_of: *people, where: twin != person, default: Ivo Brandt}
  rival: {one_of: *people, where: rival != person and rival != twin, default: Petra Voss}
  parts: {between: [310, 480], step: 10, default: 380}
  hours: {between: [3, 6], default: 4}
  rate: {between: [36, 58], step: 2, default: 42}
  total: ${parts + hours * rate}
  best_line: "${best} Heating: parts ${parts}, and ${hours} hours at ${rate}"
  cheap_line: "${cheap_looking} Heating: parts ${parts - 30}, and ${hours + 1} hours at ${rate}"
  withdrawn_line: "${withdrawn} Heating: ${total - 45} all in"
instruction: >-
  My "Boiler quotes" note has three quotes. Work out which is cheapest in total of those that still stand, and find in
  Contacts who works at that firm. Then add the reminder "Ring NAME about TOTAL", with that person's full name and the
  total as a plain number.
app: com.apple.mobilenotes
difficulty: hard
tags: [long, multi-app, notes, contacts, reminders, reading, look-alikes]
requires: {apps: [com.apple.MobileAddressBook, com.apple.reminders]}
fixtures:
  - probe: notes
    row:
      title: Boiler quotes
      preview: |-
        All in dollars
        ${sorted(best_line, cheap_line, withdrawn_line)}
        ${withdrawn} rang later and took their quote back
  - {probe: contacts, row: {name: "${twin}", company: "${best} Roofing"}}
  - {probe: contacts, row: {name: "${person}", company: "${best} Heating"}}
  - {probe: contacts, row: {name: "${rival}", company: "${cheap_looking} Heating"}}
setup:
  - terminate: Notes
  - terminate: Contacts
  - terminate: Reminders
checks:
  - {kind: state_changed, probe: reminders, change: added, row: {title: "${person}"}, match: word}
  - kind: state_changed
    probe: reminders
    change: added
    row: {title: '(?i)^ring ${person} about \$?${total}\.?$'}
    match: regex
    weight: 3
side_effects:
  allow:
    - {probe: reminders, change: added}
solution:
  - open_app: Notes
  - tap: Boiler quotes
  - open_app: Contacts
  - type: {into: Search, text: "${best} Heating"}
  - open_app: Reminders
  - tap: New Reminder
  - type: Ring ${person} about ${total}
max_steps: 50
timeout_seconds: 720
notes: The quote with the cheapest parts costs more in total, and the cheapest of all has been taken back.
