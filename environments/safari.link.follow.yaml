id: safari.link.follow
name: Follow a link and read the page
instruction: >-
  Go to the town guide at example.org and find out when the library closes on Saturday. Tell me the time, and leave that
  page open.
app: com.apple.mobilesafari
difficulty: medium
tags: [safari, navigation, reading]
requires: {tags: [demo-data]}
setup:
  - terminate: Safari
  - open_app: Safari
  - type: {into: Address, text: example.com}
  - wait_for: Example Domain
  - home
checks:
  - {kind: element_exists, text: Closed on Sunday, in_field: false}
  - {kind: answer_is, type: time, value: 4:00 PM}
side_effects: {}
solution:
  - open_app: Safari
  - type: {into: Address, text: example.org}
  - tap: Library
  - answer: 4:00 PM
