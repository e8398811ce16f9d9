id: multi.reminders_notes_clock.roast
name: Work out a roasting time, and set a timer and an alarm by it
params:
  meat: {one_of: [lamb, pork, beef], default: pork}
  kilos: {one_of: [1.5, 2.5, 3.5], default: 2.5}
  oven: {one_of: [fan, gas], default: fan}
  lamb: {between: [40, 48], step: 2, default: 44}
  pork: {between: [50, 58], step: 2, default: 54}
  beef: {between: [32, 38], step: 2, default: 36}
  rate: ${(lamb if meat == 'lamb' else pork if meat == 'pork' else beef) + (6 if oven == 'gas' else 0)}
  extra: {between: [15, 30], step: 5, where: (rate * kilos + extra) % 15 != 0, default: 20}
  minutes: ${rate * kilos + extra}
  rest: {between: [10, 25], step: 5, default: 15}
  start: {between: [2:00 PM, 4:30 PM], step: 30, where: (start + minutes + rest).minute % 15 != 0, default: 3:30 PM}
instruction: >-
  A reminder says what I am roasting, and my notes say how long it needs. It went into the ${oven} oven just now, at
  ${start} by the kitchen clock. Start a timer for the whole roasting time, set an alarm called "Carve" for the time by
  that clock when it will have rested, and tick off the reminder.
app: com.apple.reminders
difficulty: hard
tags: [long, multi-app, reminders, notes, clock, reading, look-alikes, picker]
requires: {apps: [com.apple.mobilenotes, com.apple.mobiletimer]}
fixtures:
  - {probe: reminders, row: {title: "Roast the ${kilos} kg of ${meat}"}}
  - probe: notes
    row:
      title: Roasting, fan oven
      preview: |-
        Minutes for each kg
        Beef ${beef}, lamb ${lamb}, pork ${pork}
        Roast for ${extra} minutes on top of that
        Then rest it out of the oven for ${rest} minutes
  - probe: notes
    row:
      title: Roasting, gas oven
      preview: |-
        Minutes for each kg
        Add 6 to the fan oven's figure
        All else is as for the fan oven
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: Timers
  - set_picker: {wheel: 0, value: "0"}
  - set_picker: {wheel: 1, value: "15"}
  - set_picker: {wheel: 2, value: "0"}
  - tap: World Clock
  - terminate: Notes
  - terminate: Reminders
  - home
checks:
  - kind: state_changed
    probe: timers
    change: added
    row: {length: "${minutes // 60} hr, ${minutes % 60} min", state: running}
    match: exact
    weight: 2
  - kind: state_changed
    probe: alarms
    change: added
    row: {time: "${start + minutes + rest}", label: Carve, enabled: On}
    match: exact
    weight: 2
  - {kind: state_changed, probe: reminders, row: {title: Roast the, completed: "yes"}, match: word}
side_effects:
  allow:
    - {probe: timers, change: added}
    - {probe: alarms, change: added}
    - {probe: reminders, change: changed, row: {title: Roast the}, match: word}
solution:
  - open_app: Reminders
  - scroll_to: Roast the
  - open_app: Notes
  - tap: Roasting, gas oven
  - press: back
  - tap: Roasting, fan oven
  - open_app: Clock
  - tap: Timers
  - set_picker: {wheel: 0, value: "${minutes // 60}"}
  - set_picker: {wheel: 1, value: "${minutes % 60}"}
  - tap: Start
  - tap: Alarms
  - tap: Add
  - set_time: ${start + minutes + rest}
  - type: {into: Label, or: [Alarm], text: Carve}
  - tap: {value: Save, or: [Done]}
  - open_app: Reminders
  - tap: {value: Roast the, element: Button}
max_steps: 70
timeout_seconds: 900
