id: calculator.percent.tip
name: Add a tip
instruction: The bill is 64 dollars. Use Calculator to add an 18% tip, leave the total showing and tell me what it is.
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
  - {kind: element_exists, text: "75.52", match: exact}
  - {kind: regex_on_screen, text: '\d ?[+×] ?\d', note: Any sum will do; keying in the total leaves none.}
  - {kind: answer_is, type: number, value: "75.52", unit: dollars}
side_effects: {}
solution:
  - open_app: Calculator
  - tap: "6"
  - tap: "4"
  - tap: Add
  - tap: "1"
  - tap: "8"
  - tap: Percent
  - tap: Equals
  - answer: "75.52"
