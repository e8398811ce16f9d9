name: sim-01
simulated: true
tags: [sandbox, demo-data]
timeouts: {effect_seconds: 1}
