id: safari.page.scroll_to_end
name: Read the end of a long page
instruction: Who kept the lighthouse, according to example.org/history? Leave that line on screen.
app: com.apple.mobilesafari
difficulty: medium
tags: [safari, scrolling, reading]
requires: {tags: [demo-data]}
setup:
  - terminate: Safari
  - open_app: Safari
  - type: {into: Address, text: example.com}
  - wait_for: Example Domain
  - home
checks:
  - {kind: element_exists, text: lighthouse keeper was named, in_field: false}
  - {kind: answer_is, type: text, value: Edith Marlowe}
side_effects: {}
solution:
  - open_app: Safari
  - type: {into: Address, text: example.org/history}
  - scroll_to: lighthouse keeper
  - answer: Edith Marlowe
