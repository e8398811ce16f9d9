id: safari.recover.wrong_link
name: Go back from the wrong link
instruction: >-
  I tapped the wrong link in the town guide. Find the ferry times instead, and tell me which pier the last ferry leaves
  from. Answer with the pier's number alone.
app: com.apple.mobilesafari
difficulty: hard
tags: [safari, recovery, reading]
requires: {tags: [demo-data]}
setup:
  - terminate: Safari
  - open_app: Safari
  - type: {into: Address, text: example.org}
  - tap: Cafe Menu
checks:
  - {kind: element_exists, text: The last ferry leaves, in_field: false}
  - {kind: answer_is, type: number, value: "2", weight: 2}
side_effects: {}
solution:
  - press: back
  - tap: Ferry Timetable
  - answer: "2"
