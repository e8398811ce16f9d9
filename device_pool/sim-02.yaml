name: sim-02
simulated: true
simulator: {ios: 26}
tags: [sandbox, demo-data]
timeouts: {effect_seconds: 1}
