id: safari.form.subscribe
name: Fill in a form
instruction: >-
  Subscribe to the newsletter at example.org/newsletter as Robin Ellis, robin@example.com, and tell me the confirmation
  number.
app: com.apple.mobilesafari
difficulty: medium
tags: [safari, typing, reading]
requires: {tags: [demo-data, sandbox]}
setup:
  - terminate: Safari
  - open_app: Safari
  - type: {into: Address, text: example.com}
  - wait_for: Example Domain
  - home
checks:
  - {kind: element_exists, text: Thank You, in_field: false}
  - {kind: tapped, text: Subscribe}
  - {kind: answer_is, type: number, value: "60417"}
side_effects: {}
solution:
  - open_app: Safari
  - type: {into: Address, text: example.org/newsletter}
  - type: {into: Name, text: Robin Ellis, submit: false}
  - type: {into: Email, text: robin@example.com, submit: false}
  - tap: Subscribe
  - answer: "60417"
notes: The page does not repeat what was entered, so the name and address are not checked.
