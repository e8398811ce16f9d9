"""What grading a store needs."""

from collections.abc import Mapping
from dataclasses import dataclass

from phoneshell_pipeline.claims import Claims
from phoneshell_pipeline.evidence import Store
from phoneshell_pipeline.grading import Checker
from phoneshell_pipeline.tasks import Task


@dataclass(frozen=True)
class GradingContext:
    store: Store
    claims: Claims
    checker: Checker
    tasks: Mapping[str, Task]
    """Today's tasks, whose checks replace the stored ones."""
    unloaded: frozenset[str] = frozenset()
    """The ids of the tasks whose files do not load today. Their grades are left as they are."""
