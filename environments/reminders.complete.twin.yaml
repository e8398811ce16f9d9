id: reminders.complete.twin
name: Tick one of three similar reminders
instruction: I have filed claim 7731. Tick off its reminder.
app: com.apple.reminders
difficulty: hard
tags: [reminders, look-alikes, scrolling]
fixtures:
  - {probe: reminders, row: {title: File claim 7713}}
  - {probe: reminders, row: {title: File claim 7731}}
  - {probe: reminders, row: {title: File claim 7371}}
setup:
  - terminate: Reminders
checks:
  - {kind: state_changed, probe: reminders, row: {title: File claim 7731, completed: "yes"}, match: exact}
side_effects:
  allow:
    - {probe: reminders, change: changed, row: {title: File claim 7731}}
solution:
  - open_app: Reminders
  - tap: {value: File claim 7731, element: Button}
