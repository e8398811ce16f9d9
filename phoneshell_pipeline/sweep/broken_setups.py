"""Giving up on a task whose setup or fixtures keep failing in the same way, since the task is then at fault."""

from collections import defaultdict
from collections.abc import Iterable

from phoneshell_pipeline.errors import FaultReason
from phoneshell_pipeline.evidence import Attempt, StopReason

_BEFORE_THE_AGENT = (StopReason.FAULT, StopReason.SKIPPED)


def broken_setups(attempts: Iterable[Attempt], phones: int) -> dict[str, str]:
    """A message for each task whose setup is broken, by task id. `attempts` are all of the sweep's so far.

    A task whose setup has ever worked is left out. So is one that has failed on only one of several phones, or with
    only one draw of its `params`.
    """
    worked: set[str] = set()
    failed_on: dict[tuple[str, str], list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        if attempt.turns or attempt.stop_reason not in _BEFORE_THE_AGENT:
            worked.add(attempt.task_id)
        elif attempt.fault == FaultReason.SETUP_FAILED:
            failed_on[attempt.task_id, attempt.detail].append(attempt)
    return {
        task_id: f"the setup of {task_id} failed twice in the same way, so the task was stopped: {detail}"
        for (task_id, detail), failed in failed_on.items()
        if task_id not in worked and _blames_the_task(failed, phones)
    }


def _blames_the_task(failed: list[Attempt], phones: int) -> bool:
    devices, draws = {attempt.device for attempt in failed}, {attempt.params for attempt in failed}
    return len(failed) > 1 and len(devices) >= min(2, phones) and (draws == {"{}"} or len(draws) > 1)
