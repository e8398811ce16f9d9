id: calculator.recover.half_keyed
name: Start again after a half-keyed sum
instruction: Ignore what I began to key in. Work out 640 minus 275, and leave the sum and its result showing.
app: com.apple.calculator
difficulty: medium
tags: [calculator, recovery]
setup:
  - terminate: Calculator
  - open_app: Calculator
  - tap: Change Sign  # so that Clear always has something to do
  - tap: Clear
  - tap: "5"
  - tap: "2"
  - tap: Multiply
checks:
  - {kind: element_exists, text: "365", match: exact}
  - {kind: regex_on_screen, text: "^640 ?- ?275$"}
side_effects: {}
solution:
  - tap: Clear
  - tap: "6"
  - tap: "4"
  - tap: "0"
  - tap: Subtract
  - tap: "2"
  - tap: "7"
  - tap: "5"
  - tap: Equals
