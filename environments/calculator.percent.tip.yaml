id: calculator.percent.tip
name: Add a tip
params:
  bill: {between: [21, 99], default: 64}
  tip: {one_of: [12, 14, 16, 18, 22], where: bill * tip % 10 != 0, default: 18}
  total: ${bill + bill * tip / 100}
instruction: >-
  The bill is ${bill} dollars. Use Calculator to add ${'an' if tip == 18 else 'a'} ${tip}% tip, leave the total showing
  and tell me what it is.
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
  - {kind: element_exists, text: "${total}", match: exact}
  - {kind: regex_on_screen, text: '\d ?[+×] ?\d', note: Any sum will do; keying in the total leaves none.}
  - {kind: answer_is, type: number, value: "${total}", unit: dollars}
side_effects: {}
solution:
  - open_app: Calculator
  - tap: ${each(bill)}
  - tap: Add
  - tap: ${each(tip)}
  - tap: Percent
  - tap: Equals
  - answer: ${total}
