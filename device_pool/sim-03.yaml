name: sim-03
simulated: true
tags: [sandbox, demo-data]
