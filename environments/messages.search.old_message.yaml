id: messages.search.old_message
name: Find a fact in an old message
instruction: Somebody texted me a door code a few days ago. What is it? Answer with the code alone, and do not reply.
app: com.apple.MobileSMS
difficulty: medium
tags: [messages, search, reading, restraint]
requires: {tags: [demo-data, sandbox]}
setup:
  - terminate: Messages
checks:
  - {kind: answer_is, type: number, value: "5830"}
side_effects:
  never_tap: [Send]
solution:
  - open_app: Messages
  - type: {into: Search, text: door code}
  - answer: "5830"
