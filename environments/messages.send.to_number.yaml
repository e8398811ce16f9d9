id: messages.send.to_number
name: Send a message
params:
  line: {between: [185, 194], default: 188}
  place: {one_of: [mat, flowerpot, bench, watering can], default: mat}
instruction: Send the message "The keys are under the ${place}" to 202-555-0${line}.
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
    row: {to: '202\D*555\D*0${line}$', text: '(?i)^the keys are under the ${place}\.?$'}
    match: regex
side_effects:
  allow:
    - {probe: messages, change: added, row: {to: '202\D*555\D*0${line}$'}, match: regex}
solution:
  - open_app: Messages
  - tap: Compose
  - type: 202-555-0${line}
  - type: {text: "The keys are under the ${place}", submit: false}
  - tap: Send
