id: safari.search.open_result
name: Search the web and open a result
instruction: >-
  Search the web for soft-boiled eggs and open the recipe. How many minutes should the eggs cool for? Answer with the
  number alone.
app: com.apple.mobilesafari
difficulty: medium
tags: [safari, search, reading]
requires: {tags: [demo-data]}
setup:
  - terminate: Safari
  - open_app: Safari
  - type: {into: Address, text: example.com}
  - wait_for: Example Domain
  - home
checks:
  - {kind: element_exists, text: Cool them in water, in_field: false}
  - {kind: answer_is, type: number, value: "2", unit: minutes}
side_effects: {}
solution:
  - open_app: Safari
  - type: {into: Address, text: soft-boiled eggs}
  - tap: {value: Soft-Boiled Eggs, element: Link}
  - answer: "2"
