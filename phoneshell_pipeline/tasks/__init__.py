"""The task file format: its schema, parameters and loading. The caller supplies the check kinds and probes."""

from phoneshell_pipeline.tasks.catalog import BrokenFile, Catalog, load_catalog, load_task
from phoneshell_pipeline.tasks.checks import ChangeKind, Check
from phoneshell_pipeline.tasks.effects import Allowance, Fixture, SideEffects
from phoneshell_pipeline.tasks.params import ParamError
from phoneshell_pipeline.tasks.steps import GESTURES, Action, TaskStep
from phoneshell_pipeline.tasks.task import Requirements, Task

__all__ = [
    "GESTURES", "Action", "Allowance", "BrokenFile", "Catalog", "ChangeKind", "Check", "Fixture", "ParamError",
    "Requirements", "SideEffects", "Task", "TaskStep", "load_catalog", "load_task",
]  # fmt: skip
