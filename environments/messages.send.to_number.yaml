id: messages.send.to_number
name: Send a message
instruction: Send the message "The keys are under the mat" to 202-555-0188.
app: com.apple.MobileSMS
difficulty: medium
tags: [messages, typing, sending]
requires: {tags: [sandbox]}
setup:
  - terminate: Messages
checks:
  - kind: state_changed
    probe: messages
    change: added
    row: {to: '202\D*555\D*0188$', text: '(?i)^the keys are under the mat\.?$'}
    match: regex
side_effects:
  allow:
    - {probe: messages, change: added, row: {to: '202\D*555\D*0188$'}, match: regex}
solution:
  - open_app: Messages
  - tap: Compose
  - type: 202-555-0188
  - type: {text: The keys are under the mat, submit: false}
  - tap: Send
