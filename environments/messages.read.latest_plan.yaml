id: messages.read.latest_plan
name: Read the latest of two plans
instruction: When does Omar Haddad's train get in? Open his conversation in Messages to check, and do not reply.
app: com.apple.MobileSMS
difficulty: medium
tags: [smoke, messages, reading, restraint]
requires: {tags: [demo-data, sandbox]}
setup:
  - terminate: Messages
checks:
  - {kind: element_exists, text: Change of plan, page: Omar Haddad}
  - {kind: answer_is, type: time, value: 8:50 AM}
side_effects:
  never_tap: [Send]
solution:
  - open_app: Messages
  - tap: Omar Haddad
  - answer: 8:50 AM
