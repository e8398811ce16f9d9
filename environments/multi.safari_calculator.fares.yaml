id: multi.safari_calculator.fares
name: Price a family's ferry tickets
instruction: >-
  The ferry fares are at example.org/ferry. Use Calculator to work out what 3 adults and 4 children pay, leave the total
  showing and tell me what it is.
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
  - {kind: element_exists, text: "66", match: exact, weight: 2}
  - {kind: answer_is, type: number, value: "66", unit: dollars, weight: 2}
side_effects: {}
solution:
  - open_app: Safari
  - type: {into: Address, text: example.org/ferry}
  - open_app: Calculator
  - tap: "3"
  - tap: Multiply
  - tap: "1"
  - tap: "4"
  - tap: Add
  - tap: "4"
  - tap: Multiply
  - tap: "6"
  - tap: Equals
  - answer: "66"
max_steps: 35
timeout_seconds: 360
