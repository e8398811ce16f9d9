id: multi.notes_reminders.my_actions
name: Turn my action items into reminders
params:
  me: {one_of: &names [Robin, Robyn], default: Robin}
  twin: {one_of: *names, where: twin != me, default: Robyn}
  hired: {one_of: [marquee, generator, trestles, minibus], default: marquee}
  printed: {one_of: [tickets, posters, programmes, badges], default: tickets}
instruction: >-
  My "Committee minutes" note lists jobs after people's names. I am ${me}. Add a reminder for each of my jobs, worded as
  in the note, and for nobody else's.
app: com.apple.mobilenotes
difficulty: hard
tags: [multi-app, notes, reminders, reading, creating]
requires: {apps: [com.apple.reminders]}
fixtures:
  - probe: notes
    row:
      title: Committee minutes
      preview: |-
        ${twin}: count the raffle money
        ${me}: hire the ${hired}
        Dev: ring the band
        ${me}: print the ${printed}
setup:
  - terminate: Notes
  - terminate: Reminders
checks:
  - {kind: state_changed, probe: reminders, change: added, row: {title: "hire the ${hired}"}, match: word, count: 1}
  - {kind: state_changed, probe: reminders, change: added, row: {title: "print the ${printed}"}, match: word, count: 1}
  - {kind: state_changed, probe: reminders, change: added, count: 2, weight: 0.5}
side_effects:
  allow:
    - {probe: reminders, change: added, at_most: 2}
solution:
  - open_app: Notes
  - tap: Committee minutes
  - open_app: Reminders
  - tap: New Reminder
  - type: Hire the ${hired}
  - type: Print the ${printed}
max_steps: 30
timeout_seconds: 360
