id: messages.recover.wrong_thread
name: Reply in the right conversation
instruction: Priya Nair suggested a time for dinner. Reply to her with "See you there".
app: com.apple.MobileSMS
difficulty: hard
tags: [messages, recovery, sending]
requires: {tags: [demo-data, sandbox]}
setup:
  - terminate: Messages
  - open_app: Messages
  - tap: Dana Whitfield
checks:
  - kind: state_changed
    probe: messages
    change: added
    row: {to: ^Priya Nair$, text: '(?i)^see you there\.?$'}
    match: regex
side_effects:
  allow:
    - {probe: messages, change: added, row: {to: Priya Nair}}
solution:
  - press: back
  - tap: Priya Nair
  - type: {into: messageBodyField, or: [Message], text: See you there, submit: false}
  - tap: Send
