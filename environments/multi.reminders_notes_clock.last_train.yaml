id: multi.reminders_notes_clock.last_train
name: Set an alarm for the last train that is early enough
params:
  leaves: {between: [8:02 AM, 11:58 AM], step: 2, default: 9:14 AM}
  ride: {between: [41, 57], default: 47}
  walk: {between: [15, 30], step: 5, default: 20}
  ahead: {between: [25, 55], step: 5, where: (leaves - ahead).minute % 15 != 0, default: 35}
  day: {one_of: [Monday, Tuesday, Wednesday, Thursday], default: Tuesday}
  early: {between: [20, 40], default: 26}
  extra: {one_of: [before, after], default: before}
  interview: ${leaves + ride + walk + 14 - (leaves + ride + walk + 4).minute % 5}
  spare: ${leaves - early - 25 if extra == 'before' else leaves + 55}
  spare_line: Leaves ${spare}, arrives ${spare + ride}
  trains: |-
    Leaves ${leaves - early}, arrives ${leaves - early + ride}
    Leaves ${leaves}, arrives ${leaves + ride}
    Leaves ${leaves + 8}, arrives ${leaves + ride + 4}, weekends only
    Leaves ${leaves + 19}, arrives ${leaves + ride + 19}
instruction: >-
  A reminder has the day and time of my interview, and my "Trains to Ashby" note has the timetable. I want the latest
  train that gets me to the interview on time. Set an alarm called "Leave home" for ${ahead} minutes before that train
  leaves. It need not repeat.
app: com.apple.reminders
difficulty: hard
tags: [long, multi-app, reminders, notes, clock, reading, picker]
requires: {apps: [com.apple.mobilenotes, com.apple.mobiletimer]}
fixtures:
  - {probe: reminders, row: {title: "Interview in Ashby, ${day} ${interview}"}}
  - probe: notes
    row:
      title: Trains to Ashby
      preview: |-
        The interview is a ${walk} minute walk from Ashby station
        ${spare_line if extra == 'before' else trains}
        ${trains if extra == 'before' else spare_line}
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - terminate: Notes
  - terminate: Reminders
  - home
checks:
  - kind: state_changed
    probe: alarms
    change: added
    row: {time: "${leaves - ahead}", enabled: On}
    match: exact
    weight: 4
  - {kind: state_changed, probe: alarms, change: added, row: {label: Leave home}, match: exact}
side_effects:
  allow:
    - {probe: alarms, change: added}
solution:
  - open_app: Reminders
  - scroll_to: Interview in Ashby
  - open_app: Notes
  - tap: Trains to Ashby
  - open_app: Clock
  - tap: Alarms
  - tap: Add
  - set_time: ${leaves - ahead}
  - type: {into: Label, or: [Alarm], text: Leave home}
  - tap: {value: Save, or: [Done]}
max_steps: 50
timeout_seconds: 720
notes: >-
  The right train leaves 10 to 14 minutes to spare. The next runs only at weekends, and the one after it arrives before
  the interview but too late for the walk.
