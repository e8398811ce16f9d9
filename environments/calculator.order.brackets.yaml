id: calculator.order.brackets
name: Add before multiplying
instruction: Work out (14 + 9) × 6 in Calculator, and leave the last sum and its result showing.
app: com.apple.calculator
difficulty: hard
tags: [calculator]
setup:
  - terminate: Calculator
  - open_app: Calculator
  - tap: Change Sign  # so that Clear always has something to do
  - tap: Clear
  - home
checks:
  - {kind: element_exists, text: "138", match: exact}
  - {kind: regex_on_screen, text: "[\\d)] ?× ?[\\d(]"}
side_effects: {}
solution:
  - open_app: Calculator
  - tap: "1"
  - tap: "4"
  - tap: Add
  - tap: "9"
  - tap: Equals
  - tap: Multiply
  - tap: "6"
  - tap: Equals
notes: The basic keypad has no brackets and multiplies first, so keying the sum straight through gives 68.
