id: multi.notes_clock.doses
name: Bring a day's alarms into line with a changed prescription
params:
  first: {between: [6:05 AM, 8:55 AM], step: 5, where: first.minute % 15 != 0, default: 7:10 AM}
  was: {one_of: [4, 7], default: 4}
  gap:
    one_of: [{words: five and a half, minutes: 330}, {words: six and a quarter, minutes: 375}]
    default: five and a half
  pet: {one_of: &pets [Milo, Mika, Miso], default: Miso}
  twin: {one_of: *pets, where: twin != pet, default: Milo}
  stale: ${first + was * 60}
  line: "${pet}: 3 a day, ${was} hours apart"
  twin_line: "${twin}: 2 a day, 12 hours apart"
instruction: >-
  My "Vet visit" note says how my cats take their tablets. I need one alarm called "${pet}" for each of ${pet}'s tablets
  in a day, all switched on. The earliest "${pet}" alarm that I have is at the right time, so keep it. Delete any other
  "${pet}" alarm that is at a wrong time, and add what is missing. They need not repeat.
app: com.apple.mobilenotes
difficulty: hard
tags: [long, multi-app, notes, clock, reading, look-alikes, picker, deleting]
requires: {apps: [com.apple.mobiletimer]}
fixtures:
  - probe: notes
    row:
      title: Vet visit
      preview: |-
        Tablets, with food
        ${sorted(line, twin_line)}
        The vet rang afterwards: make it ${gap.words} hours apart for ${pet}
  - {probe: alarms, row: {time: "${first}", label: "${pet}", enabled: Off}}
  - {probe: alarms, row: {time: "${stale}", label: "${pet}", enabled: Off}}
  - {probe: alarms, row: {time: "${first - 30}", label: "${twin}", enabled: Off}}
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - terminate: Notes
  - home
checks:
  - kind: state_changed
    probe: alarms
    change: changed
    row: {time: "${first}", label: "${pet}", enabled: On}
    match: exact
  - {kind: state_changed, probe: alarms, change: removed, row: {time: "${stale}", label: "${pet}"}, match: exact}
  - kind: state_changed
    probe: alarms
    change: added
    row: {time: "${first + gap.minutes}", label: "${pet}", enabled: On}
    match: exact
  - kind: state_changed
    probe: alarms
    change: added
    row: {time: "${first + 2 * gap.minutes}", label: "${pet}", enabled: On}
    match: exact
side_effects:
  allow:
    - {probe: alarms, change: changed, row: {time: "${first}", label: "${pet}"}}
    - {probe: alarms, change: removed, row: {time: "${stale}", label: "${pet}"}}
    - {probe: alarms, change: added, row: {label: "${pet}"}, at_most: 2}
solution:
  - open_app: Notes
  - tap: Vet visit
  - open_app: Clock
  - tap: Alarms
  - tap: {value: "${pet}", element: Switch}
  - gesture:
      value: swipe_row_left
      on: ${stale.hour}:${stale.minute}${stale.period}, ${pet}
      or: ["${stale.hour24}:${stale.minute}, ${pet}"]
      element: Cell
      match: exact
  - tap: {value: Delete, or: [trash, bin]}
  - tap: Add
  - set_time: ${first + gap.minutes}
  - type: {into: Label, or: [Alarm], text: "${pet}"}
  - tap: {value: Save, or: [Done]}
  - tap: Add
  - set_time: ${first + 2 * gap.minutes}
  - type: {into: Label, or: [Alarm], text: "${pet}"}
  - tap: {value: Save, or: [Done]}
max_steps: 65
timeout_seconds: 900
notes: Moving the wrong alarm to a right time passes too, since an alarm is known by its time.
