"""What is kept about every attempt: records, their Parquet tables, and the store that holds them."""

from phoneshell_pipeline.evidence.evidence import Evidence, screenshot_path, tree_hash
from phoneshell_pipeline.evidence.grades import (
    CheckResult,
    Definition,
    Grade,
    Label,
    LabelVerdict,
    Outcome,
    PastGrade,
    Reflection,
    Safety,
    StateChange,
    current_labels,
)
from phoneshell_pipeline.evidence.records import (
    Attempt,
    DeviceNote,
    DeviceStatus,
    Frame,
    Phase,
    PlanEntry,
    ScrollPass,
    Snapshot,
    Step,
    StopReason,
    Sweep,
    SweepTask,
    Tree,
    Turn,
    attempt_id,
    now,
    sweep_of,
)
from phoneshell_pipeline.evidence.rows import Row
from phoneshell_pipeline.evidence.store import TABLES, Store, check_sweep_name

__all__ = [
    "TABLES", "Attempt", "CheckResult", "Definition", "DeviceNote", "DeviceStatus", "Evidence", "Frame", "Grade",
    "Label", "LabelVerdict", "Outcome", "PastGrade", "Phase", "PlanEntry", "Reflection",
    "Row", "Safety", "ScrollPass", "Snapshot",
    "StateChange", "Step", "StopReason", "Store", "Sweep", "SweepTask", "Tree", "Turn", "attempt_id",
    "check_sweep_name", "current_labels", "now", "screenshot_path", "sweep_of", "tree_hash",
]  # fmt: skip
