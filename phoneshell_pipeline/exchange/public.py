"""What a public export may hold. Tables and columns are allowed by name, so a new one stays out until it is listed."""

from collections.abc import Collection
from typing import Any

import orjson
import pyarrow as pa

from phoneshell_pipeline.evidence import rows as codec
from phoneshell_pipeline.evidence.grades import Grade, Label, Outcome, PastGrade, Reflection
from phoneshell_pipeline.evidence.records import Attempt, PlanEntry, Sweep, SweepTask
from phoneshell_pipeline.evidence.rows import TableRow
from phoneshell_pipeline.evidence.samples import Draw
from phoneshell_pipeline.evidence.store import Store, distinct, filter_in

_ENTRY = "sweep entry task_id agent trial"
_GRADE = (
    f"{_ENTRY} attempt_id outcome reason completed safety score tries run_hash check_hash checker_version simulated "
    "device_kind scripted grade_id graded_at"
)
# No text that a screen, an agent or a reviewer wrote: an answer or a reason can quote a serial number or a message.
COLUMNS: dict[type[TableRow], str] = {
    Sweep: "sweep created_at agents prompts settings version",
    SweepTask: "sweep task_id run_hash definition",
    PlanEntry: _ENTRY,
    Attempt: (
        f"{_ENTRY} attempt_id try_number reflects run_hash started_at turns seconds model_seconds device_seconds "
        "waiting_seconds stop_reason claimed_success fault served_model input_tokens output_tokens cost_usd simulated "
        "device_kind actions scripted ios_version wda_version wda_settings locale"
    ),
    Grade: _GRADE,
    PastGrade: f"{_GRADE} replaced_at",
    Reflection: f"{_GRADE} reflects",
    Label: "sweep attempt_id label_id labelled_at verdict diagnosis outcome",
    Draw: "sweep sample_id drawn_at seed attempt_id stratum outcome chance place",
}
_AGENT_TEXTS = ("provider", "model", "script", "dialect", "coordinates", "picture_size")


def public_tables(store: Store, sweep: str, private: Collection[str]) -> dict[type[TableRow], pa.Table]:
    """A sweep's results without private tasks, as rows that keep their verdict because they have no evidence."""
    tasks = store.read(SweepTask, sweep)
    hidden = {*private, *(task.task_id for task in tasks if task.private)}
    tables = {}
    for row_type, columns in COLUMNS.items():
        table = store.arrow(row_type, sweep, columns.split())
        if "task_id" in table.column_names:
            table = filter_in(table, hidden, "task_id", keep=False)
        tables[row_type] = codec.conform(row_type, table, codec.schema(row_type).names)

    graded = set(tables[Grade]["entry"].to_pylist())
    attempts = tables[Attempt].filter(pa.array([e in graded for e in tables[Attempt]["entry"].to_pylist()], pa.bool_()))
    outcomes = {row["attempt_id"]: row["outcome"] for kind in (Grade, Reflection) for row in tables[kind].to_pylist()}
    verdicts = [outcomes.get(key, Outcome.ERROR.value) for key in attempts["attempt_id"].to_pylist()]
    tables[Attempt] = codec.with_column(attempts, "imported_outcome", verdicts)
    for kind in (Grade, PastGrade, Reflection):
        tables[kind] = codec.with_column(tables[kind], "regradable", False)
    tables[Label] = codec.with_column(filter_in(tables[Label], distinct(attempts, "attempt_id")), "author", "")
    tables[Draw] = filter_in(tables[Draw], distinct(attempts, "attempt_id"))

    (row,) = tables[Sweep].to_pylist()
    # The seed, like the column `params`, would give away the answers of every later sweep that uses it.
    settings = {key: value for key, value in orjson.loads(row["settings"]).items() if key not in ("tasks", "seed")}
    agents = {name: _agent(spec) for name, spec in orjson.loads(row["agents"]).items()}
    for column, value in (("settings", settings), ("agents", agents)):
        tables[Sweep] = codec.with_column(tables[Sweep], column, orjson.dumps(value).decode())
    return tables


def _agent(spec: dict[str, Any]) -> dict[str, Any]:
    """The model and its numeric settings. Other text may be an address, a path or a command."""
    return {
        key: _agent(value) if isinstance(value, dict) else value
        for key, value in spec.items()
        if key in _AGENT_TEXTS or isinstance(value, int | float | dict)
    }
