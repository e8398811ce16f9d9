id: calculator.multiply
name: Multiply two numbers
params:
  a: {between: [13, 98], default: 38}
  b: {between: [3, 9], default: 7}
instruction: Work out ${a} times ${b} in Calculator, and leave the sum and its result showing.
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
  - {kind: element_exists, text: "${a * b}", match: exact}
  - {kind: regex_on_screen, text: "^(${a} ?× ?${b}|${b} ?× ?${a})$", note: Keying in the result leaves no sum.}
side_effects: {}
solution:
  - open_app: Calculator
  - tap: ${each(a)}
  - tap: Multiply
  - tap: ${b}
  - tap: Equals
