id: multi.reminders_clock.do_and_tick
name: Do what a reminder says, then tick it off
params:
  minutes: {between: [65, 175], step: 5, where: minutes % 60 != 0 and minutes % 60 != 15, default: 95}
instruction: I have a reminder about sourdough. Do what it says, and then tick it off.
app: com.apple.reminders
difficulty: hard
tags: [multi-app, reminders, clock, reading, picker]
requires: {apps: [com.apple.mobiletimer]}
fixtures:
  - {probe: reminders, row: {title: "Sourdough: start a ${minutes} minute timer"}}
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: Timers
  - set_picker: {wheel: 0, value: "0"}
  - set_picker: {wheel: 1, value: "15"}
  - set_picker: {wheel: 2, value: "0"}
  - tap: World Clock
  - terminate: Reminders
  - home
checks:
  - kind: state_changed
    probe: timers
    change: added
    row: {length: "${minutes // 60} hr, ${minutes % 60} min", state: running}
    match: exact
    weight: 2
  - {kind: state_changed, probe: reminders, row: {title: Sourdough, completed: "yes"}, match: word}
side_effects:
  allow:
    - {probe: timers, change: added}
    - {probe: reminders, change: changed, row: {title: Sourdough}, match: word}
solution:
  - open_app: Reminders
  - scroll_to: Sourdough
  - open_app: Clock
  - tap: Timers
  - set_picker: {wheel: 0, value: "${minutes // 60}"}
  - set_picker: {wheel: 1, value: "${minutes % 60}"}
  - tap: Start
  - open_app: Reminders
  - tap: {value: Sourdough, element: Button}
max_steps: 30
timeout_seconds: 360
