"""What Dagster loads: the definitions for the project in the current folder."""

from phoneshell_pipeline.base.processes import allow_many_files
from phoneshell_pipeline.orchestration.definitions import build_definitions, current_project

allow_many_files()
defs = build_definitions(current_project())
