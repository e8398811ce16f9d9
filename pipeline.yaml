# Your agents, by name. The scripted agents reference, sloppy, careless, hasty, opener and idle are built in.
# To add a model, remove the # below and put in your own values.
agents:
#  local: {provider: openai-compatible, model: smol, base_url: "http://127.0.0.1:8080/v1", api_key_env: LOCAL_KEY}

# What `phoneshell-pipeline sweep` runs when no option says otherwise.
sweep:
  agents: [reference, sloppy, careless]
  tasks: ["tag:smoke"]
  trials: 1

# The nightly sweep. Keys that are left out come from `sweep`. It is off until you turn it on in Dagster's UI.
nightly:
  cron: "0 1 * * *"
  timezone: UTC
  tasks: ["*"]
