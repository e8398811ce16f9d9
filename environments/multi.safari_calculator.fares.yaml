id: multi.safari_calculator.fares
name: Price a family's ferry tickets
params:
  adults: {between: [2, 7], default: 3}
  children: {between: [2, 9], where: children != adults, default: 4}
  total: ${adults * 14 + children * 6}
instruction: >-
  The ferry fares are at example.org/ferry. Use Calculator to work out what ${adults} adults and ${children} children
  pay, leave the total showing and tell me what it is.
app: com.apple.mobilesafari
difficulty: hard
tags: [multi-app, safari, calculator, reading]
requires: {apps: [com.apple.calculator], tags: [demo-data]}
setup:
  - terminate: Calculator
  - open_app: Calculator
  - tap: Change Sign  # so that Clear always has something to do
  - tap: Clear
  - terminate: Safari
  - open_app: Safari
  - type: {into: Address, text: example.com}
  - wait_for: Example Domain
  - home
checks:
  - foreground_app: com.apple.calculator
  - {kind: regex_on_screen, text: '\d ?[+×] ?\d'}
  - {kind: element_exists, text: "${total}", match: exact, weight: 2}
  - {kind: answer_is, type: number, value: "${total}", unit: dollars, weight: 2}
side_effects: {}
solution:
  - open_app: Safari
  - type: {into: Address, text: example.org/ferry}
  - open_app: Calculator
  - tap: ${adults}
  - tap: Multiply
  - tap: "1"
  - tap: "4"
  - tap: Add
  - tap: ${children}
  - tap: Multiply
  - tap: "6"
  - tap: Equals
  - answer: ${total}
max_steps: 35
timeout_seconds: 360
