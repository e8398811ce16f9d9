"""What Dagster loads: the definitions for the project in the current folder."""

from phoneshell_pipeline.base.processes import allow_many_files
from phoneshell_pipeline.orchestration.compat import let_code_server_survive_a_full_disk
from phoneshell_pipeline.orchestration.definitions import build_definitions, current_project
from phoneshell_pipeline.orchestration.last_good import or_last_good

allow_many_files()
let_code_server_survive_a_full_disk()
defs = build_definitions(or_last_good(current_project()))
