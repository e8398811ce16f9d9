name: sim-02
simulated: true
tags: [sandbox, demo-data]
