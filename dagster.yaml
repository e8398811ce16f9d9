# Dagster's settings. The command line and the UI share them, so that each sees the other's runs.
telemetry:
  enabled: false
nux:
  enabled: false
storage:
  sqlite:
    base_dir: var/dagster
local_artifact_storage:
  module: dagster.core.storage.root
  class: LocalArtifactStorage
  config:
    base_dir: var/dagster
# Capturing stdout would add four helper processes to every phone's step.
compute_logs:
  module: dagster.core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
run_monitoring:
  enabled: true
  free_slots_after_run_end_seconds: 5
  cancel_timeout_seconds: 600 # time for a cancelled run to clean up its phones and restore Auto-Lock
python_logs:
  python_log_level: INFO
