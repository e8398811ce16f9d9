id: safari.picture.read
name: Read a word that is only in a picture
instruction: Open example.org/poster and tell me the word that is painted in the picture.
app: com.apple.mobilesafari
difficulty: hard
tags: [safari, reading, vision]
requires: {tags: [demo-data], screenshots: true}
setup:
  - terminate: Safari
  - open_app: Safari
  - type: {into: Address, text: example.com}
  - wait_for: Example Domain
  - home
checks:
  - {kind: element_exists, text: Written word, in_field: false}
  - {kind: answer_is, type: text, value: LANTERN, weight: 3}
side_effects: {}
solution:
  - open_app: Safari
  - type: {into: Address, text: example.org/poster}
  - answer: LANTERN
notes: The word is not in the accessibility tree.
