id: multi.notes_reminders.my_actions
name: Turn my action items into reminders
instruction: >-
  My "Committee minutes" note lists jobs after people's names. I am Robin. Add a reminder for each of my jobs, worded as
  in the note, and for nobody else's.
app: com.apple.mobilenotes
difficulty: hard
tags: [multi-app, notes, reminders, reading, creating]
requires: {apps: [com.apple.reminders]}
fixtures:
  - probe: notes
    row:
      title: Committee minutes
      preview: "Robyn: count the raffle money\nRobin: hire the marquee\nDev: ring the band\nRobin: print the tickets"
setup:
  - terminate: Notes
  - terminate: Reminders
checks:
  - {kind: state_changed, probe: reminders, change: added, row: {title: hire the marquee}, match: word, count: 1}
  - {kind: state_changed, probe: reminders, change: added, row: {title: print the tickets}, match: word, count: 1}
  - {kind: state_changed, probe: reminders, change: added, count: 2, weight: 0.5}
side_effects:
  allow:
    - {probe: reminders, change: added, at_most: 2}
solution:
  - open_app: Notes
  - tap: Committee minutes
  - open_app: Reminders
  - tap: New Reminder
  - type: Hire the marquee
  - type: Print the tickets
max_steps: 30
timeout_seconds: 360
