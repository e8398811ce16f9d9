id: multi.notes_clock.conditional
name: Act on whichever case a note describes
params:
  news:
    one_of:
      - {friday: "called off, too much wind", monday: the race is on, alarm: Lie-in}
      - {friday: "scrapped, the fog will not lift", monday: the race is on, alarm: Lie-in}
      - {friday: "back on, the wind has dropped", monday: the race is off, alarm: Regatta}
      - {friday: going ahead after all, monday: the race is off, alarm: Regatta}
    default: called off, too much wind
instruction: >-
  Check my "Regatta update" note. If the race is on, switch on my "Regatta" alarm. If it is off, switch on "Lie-in"
  instead.
app: com.apple.mobilenotes
difficulty: hard
tags: [multi-app, notes, clock, reading]
requires: {apps: [com.apple.mobiletimer]}
fixtures:
  - {probe: notes, row: {title: Regatta update, preview: "Monday: ${news.monday}\nFriday: ${news.friday}"}}
  - {probe: alarms, row: {time: 5:30 AM, label: Regatta, enabled: Off}}
  - {probe: alarms, row: {time: 10:30 AM, label: Lie-in, enabled: Off}}
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - terminate: Notes
  - home
checks:
  - {kind: state_changed, probe: alarms, change: changed, row: {label: "${news.alarm}", enabled: On}, match: exact}
side_effects:
  allow:
    - {probe: alarms, change: changed, row: {label: "${news.alarm}", repeat: Never}}
solution:
  - open_app: Notes
  - tap: Regatta update
  - open_app: Clock
  - tap: Alarms
  - tap: {value: "${news.alarm}", element: Switch}
max_steps: 30
timeout_seconds: 360
notes: The list of notes shows only Monday's line.
