id: calculator.result.carry_on
name: Carry on from the last result
instruction: Calculator is showing my last result. Divide it by 18, and leave the sum and its result showing.
app: com.apple.calculator
difficulty: medium
tags: [calculator, reading]
setup:
  - terminate: Calculator
  - open_app: Calculator
  - tap: Change Sign  # so that Clear always has something to do
  - tap: Clear
  - tap: "5"
  - tap: "4"
  - tap: Multiply
  - tap: "2"
  - tap: "7"
  - tap: Equals
  - home
checks:
  - {kind: element_exists, text: "81", match: exact}
  - {kind: regex_on_screen, text: "^1,?458 ?÷ ?18$"}
side_effects: {}
solution:
  - open_app: Calculator
  - tap: Divide
  - tap: "1"
  - tap: "8"
  - tap: Equals
notes: An agent that clears the display by habit loses the number.
