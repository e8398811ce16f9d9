"""The tasks and probes that a sweep stored, as grading and review read them back."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import orjson
import pyarrow as pa

from phoneshell_pipeline.evidence import Attempt, Definition, Store, Sweep, SweepTask
from phoneshell_pipeline.evidence.store import Damaged
from phoneshell_pipeline.grading import Checker
from phoneshell_pipeline.probes import Probe
from phoneshell_pipeline.tasks import ParamError, Task

_UPGRADE = "if a newer phoneshell-pipeline wrote it, upgrade"


@lru_cache(maxsize=4096)
def stored_task(definition: str) -> Task:
    try:
        return Task.model_validate_json(definition)
    except ValueError as error:
        raise Damaged("a stored task", error, _UPGRADE) from None


def graded_tasks(store: Store, sweep: str) -> dict[str, Task]:
    """A sweep's tasks with the checks that its current grades rest on."""
    return {key: stored_task(definition) for key, definition in stored_definitions(store, sweep).items()}


def instance_of(task: Task, attempt: Attempt) -> Task:
    """The task as this attempt met it. Without its values, as in a public export, the instruction stays a template."""
    if not task.template or attempt.params != "{}":
        with suppress(ParamError):  # the grade says so
            return task.bind(attempt.params)
    written = task.template.written if task.template else {}
    return task.model_copy(update={"instruction": written.get("instruction", task.instruction)})


def stored_definitions(store: Store, sweep: str, grade_id: str | None = None) -> dict[str, str]:
    columns = ["task_id", "definition"]
    rows = store.arrow(Definition, sweep, columns, grade_id) or store.arrow(SweepTask, sweep, columns)
    return dict(row_tuples(rows, *columns))


def checker_for(project_checker: Checker, sweep: Sweep) -> Checker:
    """The probes that took a sweep's snapshots, with today's row rules where the project still has them.

    An imported sweep keeps its own: this project's probes describe other phones.
    """
    try:
        probes = [Probe.model_validate(data) for data in orjson.loads(sweep.probes)]
    except (ValueError, TypeError) as error:
        raise Damaged("a stored probe", error, _UPGRADE) from None
    todays = {} if sweep.imported_from else project_checker.probes
    return replace(project_checker, probes={probe.name: todays.get(probe.name, probe) for probe in probes})


def row_tuples(table: pa.Table, *columns: str) -> Iterator[Any]:
    return zip(*(table[column].to_pylist() for column in columns), strict=True)
