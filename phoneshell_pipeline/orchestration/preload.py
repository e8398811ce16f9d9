"""What the one process that steps are forked from has loaded. Nothing else imports this."""

import gc
from contextlib import suppress
from importlib import import_module

for name in (
    "phoneshell_pipeline.orchestration.runs",
    "dagster._core.storage.runs.sqlite.sqlite_run_storage",
    "dagster._core.storage.event_log.sqlite.sqlite_event_log",
    "dagster._core.storage.schedules.sqlite.sqlite_schedule_storage",
    "dagster._core.storage.sqlite_storage",
    "upath.core",
    "pandas",  # pyarrow imports it on first use
):
    with suppress(ImportError):  # a module that Dagster has moved costs only time
        import_module(name)

gc.freeze()  # or each step's collector would write to every object, and so copy all this memory
