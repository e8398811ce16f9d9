id: safari.address.open
name: Go to an address
instruction: Go to example.com in Safari.
app: com.apple.mobilesafari
difficulty: easy
tags: [smoke, safari, typing]
requires: {network: true}
setup:
  - terminate: Safari
  - open_app: Safari
  - type: {into: Address, text: blank.invalid}  # an address that never loads
  - home
checks:
  - foreground_app: com.apple.mobilesafari
  - {kind: element_exists, text: Example Domain, match: exact, in_field: false}
  - {kind: regex_on_screen, text: 'example\.com\b', in_field: true}
side_effects: {}
solution:
  - open_app: Safari
  - type: {into: Address, text: example.com}
