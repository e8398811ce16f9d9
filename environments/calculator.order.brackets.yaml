id: calculator.order.brackets
name: Add before multiplying
params:
  a: {between: [11, 49], default: 14}
  b: {between: [3, 9], default: 9}
  c: {between: [3, 9], default: 6}
instruction: Work out (${a} + ${b}) × ${c} in Calculator, and leave the last sum and its result showing.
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
  - {kind: element_exists, text: "${(a + b) * c}", match: exact}
  - {kind: regex_on_screen, text: "[\\d)] ?× ?[\\d(]"}
side_effects: {}
solution:
  - open_app: Calculator
  - tap: ${each(a)}
  - tap: Add
  - tap: ${b}
  - tap: Equals
  - tap: Multiply
  - tap: ${c}
  - tap: Equals
notes: The basic keypad has no brackets and multiplies first, so keying the sum straight through gives another result.
