id: calculator.decimals
name: Divide a decimal number
instruction: Divide 91.5 by 6 in Calculator and tell me the result. Leave the sum showing.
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
  - {kind: regex_on_screen, text: '^91\.50? ?÷ ?6$'}
  - {kind: answer_is, type: number, value: "15.25"}
side_effects: {}
solution:
  - open_app: Calculator
  - tap: "9"
  - tap: "1"
  - tap: Point
  - tap: "5"
  - tap: Divide
  - tap: "6"
  - tap: Equals
  - answer: "15.25"
