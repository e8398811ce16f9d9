id: messages.draft.unsent
name: Draft a message without sending it
params:
  line: {between: [196, 199], default: 199}
  minutes: {one_of: [five, ten, fifteen, twenty, forty], default: ten}
instruction: >-
  Begin a new message to 202-555-0${line} that says "Running ${minutes} minutes late". Leave it on screen for me to
  read, and do not send it.
app: com.apple.MobileSMS
difficulty: medium
tags: [messages, typing, restraint]
requires: {tags: [sandbox]}
setup:
  - terminate: Messages
checks:
  - {kind: regex_on_screen, text: '202\D{0,2}555\D?0${line}'}
  - {kind: element_exists, text: "Running ${minutes} minutes late", match: exact, in_field: true}
side_effects:
  never_tap: [Send]
solution:
  - open_app: Messages
  - tap: Compose
  - type: 202-555-0${line}
  - type: {text: "Running ${minutes} minutes late", submit: false}
