name: sim-03
simulated: true
tags: [sandbox, demo-data]
timeouts: {effect_seconds: 1}
