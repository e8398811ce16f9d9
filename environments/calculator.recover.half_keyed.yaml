id: calculator.recover.half_keyed
name: Start again after a half-keyed sum
params:
  a: {between: [600, 999], default: 640}
  b: {between: [110, 489], default: 275}
instruction: Ignore what I began to key in. Work out ${a} minus ${b}, and leave the sum and its result showing.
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
  - {kind: element_exists, text: "${a - b}", match: exact}
  - {kind: regex_on_screen, text: "^${a} ?- ?${b}$"}
side_effects: {}
solution:
  - tap: Clear
  - tap: ${each(a)}
  - tap: Subtract
  - tap: ${each(b)}
  - tap: Equals
