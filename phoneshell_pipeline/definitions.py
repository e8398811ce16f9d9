"""What Dagster loads: the definitions for the project in the current folder."""

from phoneshell_pipeline.orchestration.build import build_definitions, current_project

defs = build_definitions(current_project())
