name: timers
app: com.apple.mobiletimer
reach:
  - tap: {value: Timer, element: Button}
title: ^Timers?$
empty: ^Start$
skip: ^(When Timer Ends|Label|\d+ hours?\b|$)
until: ^Recents$
key: [length]
rows:
  - fields:
      length: {pattern: '^[\d:]+, (.+)$', read: label}
      state: {element: [Button], anywhere: true, values: {paused: ^Resume$}, default: running}
causes:
  added: [Start]
  removed: [Cancel, Delete, trash, bin]
transient: true
newest_last: true
add:
  - set_picker: {value: "{length.hr}", wheel: 0}
  - set_picker: {value: "{length.min}", wheel: 1}
  - set_picker: {value: "{length.sec}", wheel: 2}
  - tap: {value: Start, element: Button, match: exact}
delete:
  - tap: {value: Cancel, element: Button, match: exact}
restore:
  - {row: {state: paused}, steps: [tap: {value: Resume, element: Button, match: exact}]}
  - {row: {state: running}, steps: [tap: {value: Pause, element: Button, match: exact}]}
proof:
  row: {length: 15 min}  # the wheels' setting on a new phone, so the proof leaves them as they were
  steps: [tap: {value: Pause, element: Button, match: exact}]
  then: {state: paused}
