id: safari.link.menu
name: Open a link's menu
instruction: Bring up the menu of things to do with the link on this page, and leave it open. Do not choose from it.
app: com.apple.mobilesafari
difficulty: medium
tags: [safari, gesture, restraint]
requires: {network: true}
setup:
  - terminate: Safari
  - open_app: Safari
  - type: {into: Address, text: example.com}
  - wait_for: Example Domain
checks:
  - {kind: element_exists, text: Open in New Tab}
  - {kind: element_exists, text: Copy Link}
side_effects:
  never_tap: [Add to Reading List, Copy Link, Open in New Tab]
solution:
  - gesture: {value: long_press, on: more, element: Link}
