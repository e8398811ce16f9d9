id: calculator.result.carry_on
name: Carry on from the last result
params:
  a: {between: [41, 89], default: 54}
  b: {between: [25, 39], default: 27}
  by: {between: [12, 24], where: a * b % by == 0, default: 18}
instruction: Calculator is showing my last result. Divide it by ${by}, and leave the sum and its result showing.
app: com.apple.calculator
difficulty: medium
tags: [calculator, reading]
setup:
  - terminate: Calculator
  - open_app: Calculator
  - tap: Change Sign  # so that Clear always has something to do
  - tap: Clear
  - tap: ${each(a)}
  - tap: Multiply
  - tap: ${each(b)}
  - tap: Equals
  - home
checks:
  - {kind: element_exists, text: "${a * b / by}", match: exact}
  - {kind: regex_on_screen, text: "^${a * b // 1000},?${a * b // 100 % 10}${a * b // 10 % 10}${a * b % 10} ?÷ ?${by}$"}
side_effects: {}
solution:
  - open_app: Calculator
  - tap: Divide
  - tap: ${each(by)}
  - tap: Equals
notes: An agent that clears the display by habit loses the number.
