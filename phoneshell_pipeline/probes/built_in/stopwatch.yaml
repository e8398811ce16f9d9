name: stopwatch
app: com.apple.mobiletimer
reach:
  - tap: {value: Stopwatch, element: Button}
title: ^Stopwatch$
key: [name]
expect: [Stopwatch]
rows:
  - element: Application
    fields:
      name: {always: Stopwatch}
      state: {values: {running: ^Stop$, stopped: ^Reset$, reset: ^Start$}}
      laps: {pattern: '^Lap (\d+)', default: "0"}
transient: true
restore:
  - {row: {state: running}, to: {state: stopped|reset}, steps: [tap: {value: Stop, element: Button, match: exact}]}
  - {row: {state: stopped}, to: {state: reset}, steps: [tap: {value: Reset, element: Button, match: exact}]}
proof:
  row: {name: Stopwatch, state: reset}
  steps: [tap: {value: Start, element: Button, match: exact}, tap: {value: Lap, element: Button, match: exact}]
  then: {state: running, laps: "1"}
