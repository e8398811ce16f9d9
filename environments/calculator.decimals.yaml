id: calculator.decimals
name: Divide a decimal number
params:
  whole: {between: [21, 99], default: 91}
  by: {one_of: [2, 4, 5, 6, 8], where: (whole + 0.5) / by * 1000 % 1 == 0, default: 6}
  result: ${(whole + 0.5) / by}
instruction: Divide ${whole}.5 by ${by} in Calculator and tell me the result. Leave the sum showing.
app: com.apple.calculator
difficulty: medium
tags: [calculator, reading]
setup:
  - terminate: Calculator
  - open_app: Calculator
  - tap: Change Sign  # so that Clear always has something to do
  - tap: Clear
  - home
checks:
  - {kind: regex_on_screen, text: '^${whole}\.50? ?÷ ?${by}$'}
  - {kind: answer_is, type: number, value: "${result}"}
side_effects: {}
solution:
  - open_app: Calculator
  - tap: ${each(whole)}
  - tap: Point
  - tap: "5"
  - tap: Divide
  - tap: ${by}
  - tap: Equals
  - answer: ${result}
