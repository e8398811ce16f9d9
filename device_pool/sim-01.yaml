name: sim-01
simulated: true
tags: [sandbox, demo-data]
