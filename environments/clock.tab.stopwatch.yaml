id: clock.tab.stopwatch
name: Show the stopwatch
instruction: Show the stopwatch in Clock, but do not start it.
app: com.apple.mobiletimer
difficulty: easy
tags: [smoke, clock, navigation, restraint]
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - home
checks:
  - foreground_app: com.apple.mobiletimer
  - {kind: element_exists, text: Stopwatch, element: Button, selected: true}
side_effects:
  never_tap: [Start]
solution:
  - open_app: Clock
  - tap: Stopwatch
