"""Tasks that no agent got to work on, because their setup or fixtures failed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from phoneshell_pipeline.errors import FaultReason
from phoneshell_pipeline.report.results import Result, grouped

_SETUP_FAULTS = (FaultReason.SETUP_FAILED, FaultReason.BROKEN_SETUP)


@dataclass(frozen=True)
class FailedSetup:
    task_id: str
    sweep: str
    entries: int
    """How many entries have no score because of it."""
    detail: str
    """How it failed. Empty for a private task, since it can quote the task's steps."""


def failed_setups(results: Sequence[Result], private: Collection[str]) -> list[FailedSetup]:
    """`results` come oldest sweep first. Only a task's last sweep counts, so a task that was fixed is not listed."""
    found = []
    for task_id, own in sorted(grouped(results, lambda result: result.task_id).items()):
        latest = [result for result in own if result.sweep == own[-1].sweep]
        failed = [result for result in latest if result.reason in _SETUP_FAULTS]
        if failed and not any(result.scored or result.turns for result in latest):
            found.append(
                FailedSetup(task_id, own[-1].sweep, len(failed), "" if task_id in private else failed[-1].detail)
            )
    return found
