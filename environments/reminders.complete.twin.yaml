id: reminders.complete.twin
name: Tick one of three similar reminders
params:
  a: {between: [1, 9], default: 7}
  b: {between: [0, 9], where: b != a, default: 3}
  c: {between: [0, 9], where: c != a and c != b, default: 1}
  claim: ${a}${a}${b}${c}
instruction: I have filed claim ${claim}. Tick off its reminder.
app: com.apple.reminders
difficulty: hard
tags: [reminders, look-alikes, scrolling]
fixtures:
  - {probe: reminders, row: {title: "File claim ${a}${a}${c}${b}"}}
  - {probe: reminders, row: {title: "File claim ${claim}"}}
  - {probe: reminders, row: {title: "File claim ${a}${b}${a}${c}"}}
setup:
  - terminate: Reminders
checks:
  - {kind: state_changed, probe: reminders, row: {title: "File claim ${claim}", completed: "yes"}, match: exact}
side_effects:
  allow:
    - {probe: reminders, change: changed, row: {title: "File claim ${claim}"}}
solution:
  - open_app: Reminders
  - tap: {value: "File claim ${claim}", element: Button}
