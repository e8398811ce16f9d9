name: sim-03
simulated: true
simulator: {ios: 26}
tags: [sandbox, demo-data]
timeouts: {effect_seconds: 1}
