"""Giving up on a task whose setup or fixtures keep failing in the same way, since the task is then at fault."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping

import orjson

from phoneshell_pipeline.errors import FaultReason
from phoneshell_pipeline.evidence import Attempt, DeviceNote, StopReason, Store

_BEFORE_THE_AGENT = (StopReason.FAULT, StopReason.SKIPPED)


def declined_tasks(store: Store, sweep: str, phones: Iterable[str]) -> dict[str, dict[str, str]]:
    """For each of these phones, the tasks that it does not take, and why."""
    noted = {note.device: orjson.loads(note.declined) for note in store.read(DeviceNote, sweep)}
    return {name: noted.get(name, {}) for name in phones}


def broken_setups(attempts: Iterable[Attempt], declined: Mapping[str, Container[str]]) -> dict[str, str]:
    """A message for each task whose setup is broken, by task id. `attempts` are all of the sweep's so far.

    A task whose setup has ever worked is left out. So is one that has failed on only one of several phones that
    take it, or with only one draw of its `params`. `declined` is from `declined_tasks`.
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
        if task_id not in worked
        and _blames_the_task(failed, {name for name in declined if task_id not in declined[name]})
    }


def _blames_the_task(failed: list[Attempt], takers: set[str]) -> bool:
    devices, draws = {attempt.device for attempt in failed}, {attempt.params for attempt in failed}
    return len(failed) > 1 and (len(devices) > 1 or takers <= devices) and (draws == {"{}"} or len(draws) > 1)
