"""What moved since earlier sweeps, beside whatever else changed that could explain it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from phoneshell_pipeline.evidence.device_kind import DeviceKind
from phoneshell_pipeline.report.comparison import ByTask, pair
from phoneshell_pipeline.report.results import AgentKey, Result, grouped
from phoneshell_pipeline.report.statistics import ALPHA, Tally, holm, sign_test, stratified_test

LOOK_BACK = 30
"""How many earlier sweeps are searched for a task's last result."""

_ByTaskId = dict[str, list[Result]]


@dataclass(frozen=True)
class Move:
    """A task on which an agent's pass rate is not what it last was."""

    task_id: str
    since: str
    passed_before: int
    scored_before: int
    passed: int
    scored: int
    also_changed: list[str]
    """Any of `task`, `checks`, `seed`, `iOS`, `model`, `settings` and `budgets`."""

    @property
    def shift(self) -> float:
        return self.passed / self.scored - self.passed_before / self.scored_before


@dataclass(frozen=True)
class ScoreChange:
    """One agent against its own last result on each task. Tasks that were edited since are listed, not tested."""

    agent: str
    simulated: bool
    scripted: bool
    device_kind: DeviceKind
    since: list[str]
    shared_tasks: int
    better: int
    worse: int
    p_corrected: float
    verdict: str
    """`better`, `worse` or `tie`."""
    also_changed: dict[str, int]
    """Each change of task, checker, iOS, served model or agent settings, and how many tasks it touches."""
    moves: list[Move]
    can_tell: bool
    """There are enough results that a fall from all passing to none would count as `worse`."""


def changes(latest: Sequence[Result], earlier: Iterable[Sequence[Result]]) -> list[ScoreChange]:
    """`earlier` gives sweeps from the newest back, and is read no further than needed."""
    now = _scored(latest)
    before: dict[AgentKey, _ByTaskId] = {who: {} for who in sorted(now)}
    sweeps = iter(earlier)
    while any(len(before[who]) < len(now[who]) for who in now) and (results := next(sweeps, None)) is not None:
        for who, tasks in _scored(results).items():
            for task_id in tasks.keys() & now.get(who, {}).keys():
                before[who].setdefault(task_id, tasks[task_id])
    sides = {
        who: [{group[0].version: group for group in side.values()} for side in (now[who], tasks)]
        for who, tasks in before.items()
        if tasks
    }
    tests = [_test(new, old, len(sides)) for new, old in sides.values()]
    found = []
    for who, test, p in zip(sides, tests, holm([test.p for test in tests]), strict=True):
        shared, wins, losses, _ = pair(*sides[who])
        verdict = "tie" if p >= ALPHA else "better" if test.direction > 0 else "worse"
        since = sorted({group[0].sweep for group in before[who].values()})
        differences = _differences(before[who], now[who])
        found.append(ScoreChange(*who, since, shared, wins, losses, p, verdict, *differences, test.can_tell))
    return found


class _Test(NamedTuple):
    p: float
    direction: int
    can_tell: bool


def _test(new: ByTask, old: ByTask, agents: int) -> _Test:
    """Each task is one vote. Where the tasks are so few that no vote could show a change, their trials are counted."""
    pairing = pair(new, old)
    strata = [(_passes(new[task]), _passes(old[task])) for task in sorted(new.keys() & old.keys())]
    # A task that neither side ever passed has no vote to give, so it is not counted towards having enough tasks.
    strata = [(ours, theirs) for ours, theirs in strata if ours.hits or theirs.hits] or strata
    if sign_test(len(strata), 0) * agents < ALPHA:
        return _Test(sign_test(pairing.wins, pairing.losses), pairing.wins - pairing.losses, True)
    least, _ = stratified_test((Tally(0, ours.total), Tally(theirs.total, theirs.total)) for ours, theirs in strata)
    return _Test(*stratified_test(strata), least * agents < ALPHA)


def _passes(results: Iterable[Result]) -> Tally:
    return Tally.of(result.passed for result in results)


def _scored(results: Sequence[Result]) -> dict[AgentKey, _ByTaskId]:
    by_agent = grouped((result for result in results if result.scored), lambda result: result.agent_key)
    return {who: grouped(own, lambda result: result.task_id) for who, own in by_agent.items()}


def _differences(before: _ByTaskId, now: _ByTaskId) -> tuple[dict[str, int], list[Move]]:
    touched: dict[str, int] = {}
    moves = []
    for task_id, old in sorted(before.items()):
        others = _also_changed(old, now[task_id])
        for other in others.values():
            touched[other] = touched.get(other, 0) + 1
        was, is_now = _passes(old), _passes(now[task_id])
        if was.rate != is_now.rate:
            moves.append(Move(task_id, old[0].sweep, *was, *is_now, list(others)))
    return touched, sorted(moves, key=lambda move: move.shift)


def _also_changed(old: Sequence[Result], new: Sequence[Result]) -> dict[str, str]:
    found = {}
    for kind, column, words in (
        ("task", "run_hash", "task edited"),
        ("checks", "check_hash", "checks or checker edited"),
        ("seed", "seed", "another seed"),
        ("iOS", "ios_version", "iOS {} to {}"),
        ("model", "served_model", "served model {} to {}"),
        ("settings", "agent_settings", "agent settings edited"),
    ):
        was, is_now = (sorted({getattr(result, column) for result in side} - {""}) for side in (old, new))
        if was and is_now and was != is_now:
            found[kind] = words.format(", ".join(was), ", ".join(is_now))
    if old[0].budget_scale != new[0].budget_scale:
        found["budgets"] = f"budgets {old[0].budget_scale or 'unscaled'} to {new[0].budget_scale or 'unscaled'}"
    return found
