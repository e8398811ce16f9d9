id: multi.notes_safari_reminders.day_out
name: Price a day out from a note and two web pages
params:
  adults: {between: [3, 6], default: 4}
  children: {between: [2, 5], default: 3}
  lunch: {one_of: [{dish: a sandwich, price: 9}, {dish: the soup, price: 7}], default: a sandwich}
  voucher: {between: [10, 35], step: 5, default: 15}
  going: ${adults - 1}
  total: ${2 * (going * 14 + children * 6) + (going + children) * lunch.price + going * 4 + children * 5 - voucher}
instruction: >-
  My "Island day" note has our plan. The town guide at example.org has the ferry's fares and the cafe's prices. Work out
  what the day will cost us, and add the reminder "Take N dollars", with that amount in place of N.
app: com.apple.mobilenotes
difficulty: hard
tags: [long, multi-app, notes, safari, reminders, reading, navigation]
requires: {apps: [com.apple.mobilesafari, com.apple.reminders], tags: [demo-data]}
fixtures:
  - probe: notes
    row:
      title: Island day
      preview: |-
        We are ${adults} adults and ${children} children
        Ferry there and back, with a new ticket each way
        Everyone has ${lunch.dish} at the cafe
        Then a coffee for each adult and lemon cake for each child
        I have a ${voucher} dollar voucher for the cafe
        One of the adults has dropped out
setup:
  - terminate: Safari
  - open_app: Safari
  - type: {into: Address, text: example.com}
  - wait_for: Example Domain
  - terminate: Notes
  - terminate: Reminders
  - home
checks:
  - kind: state_changed
    probe: reminders
    change: added
    row: {title: '(?i)^take \$?${total}(\.00)? dollars\.?$'}
    match: regex
side_effects:
  allow:
    - {probe: reminders, change: added}
solution:
  - open_app: Notes
  - tap: Island day
  - open_app: Safari
  - type: {into: Address, text: example.org}
  - tap: Ferry Timetable
  - press: back
  - tap: Cafe Menu
  - open_app: Reminders
  - tap: New Reminder
  - type: Take ${total} dollars
max_steps: 70
timeout_seconds: 900
notes: The budget leaves room to do the whole sum in Calculator.
