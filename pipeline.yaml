# The scripted agents reference, sloppy, careless, opener and idle need no entry here.
agents: {}
#  local: {provider: openai-compatible, model: smol, base_url: "http://127.0.0.1:8080/v1", api_key_env: LOCAL_KEY}

# What `phoneshell-pipeline sweep` runs when no option says otherwise.
sweep:
  agents: [reference, sloppy, careless]
  tasks: ["tag:smoke"]
  trials: 1

# Overrides for the schedule, which is off until you turn it on in the UI.
nightly:
  cron: "0 1 * * *"
  timezone: UTC
  tasks: ["*"]
