name: world_clock
app: com.apple.mobiletimer
reach:
  - tap: {value: World Clock, element: Button}
title: ^World Clock$
empty: ^No World Clocks$
rest: true
rows:
  - fields:
      city: {element: [StaticText], pattern: '^(?!Today|Tomorrow|Yesterday|[AP]M$)\pL.*'}
causes:
  added: ["{city}"]
  removed: [Delete, trash, bin]
add:
  - tap: {value: Add, element: Button, match: exact}
  - type: {text: "{city}", into: Search, submit: false}
  - tap: {value: "{city}", element: Cell}
delete:
  - gesture: {value: swipe_row_left, on: "{row}"}
  - tap: {value: Delete, or: [trash, bin], element: Button, match: exact}
proof:
  row: {city: Cairo}
