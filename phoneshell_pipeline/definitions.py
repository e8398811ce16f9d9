"""What Dagster loads: the definitions for the project in the current folder."""

from phoneshell_pipeline.orchestration.build import build_definitions, current_project
from phoneshell_pipeline.processes import allow_many_files

allow_many_files()
defs = build_definitions(current_project())
