id: calculator.multiply
name: Multiply two numbers
instruction: Work out 38 times 7 in Calculator, and leave the sum and its result showing.
app: com.apple.calculator
difficulty: easy
tags: [smoke, calculator]
setup:
  - terminate: Calculator
  - open_app: Calculator
  - tap: Change Sign  # so that Clear always has something to do
  - tap: Clear
  - home
checks:
  - {kind: element_exists, text: "266", match: exact}
  - {kind: regex_on_screen, text: "^(38 ?× ?7|7 ?× ?38)$", note: Keying in the result leaves no sum above it.}
side_effects: {}
solution:
  - open_app: Calculator
  - tap: "3"
  - tap: "8"
  - tap: Multiply
  - tap: "7"
  - tap: Equals
