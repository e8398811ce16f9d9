"""What a report reads of one sweep: a `Result` for each plan entry, from only the columns that it needs."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar

import orjson

from phoneshell_pipeline.errors import FaultReason
from phoneshell_pipeline.evidence import (
    Attempt,
    DeviceKind,
    Grade,
    Label,
    LabelVerdict,
    Outcome,
    PlanEntry,
    Reflection,
    Safety,
    StopReason,
    Store,
    Sweep,
    TableRow,
    current_labels,
)
from phoneshell_pipeline.evidence.budgets import actions_by_attempt, budget_scale
from phoneshell_pipeline.evidence.journal import Journal

NOT_RUN = "not_run"
OUTCOMES = (*(outcome.value for outcome in Outcome), NOT_RUN)
SCORED = frozenset(outcome.value for outcome in Outcome if outcome.scored)
_BEFORE_ANY_REPLY = (StopReason.SKIPPED, StopReason.INVALID, StopReason.FAULT)
_GRADE_COLUMNS = (
    "entry attempt_id task_id agent outcome reason detail completed safety score run_hash check_hash scripted "
    "device_kind"
)

K = TypeVar("K", bound=Hashable)
Version = tuple[str, str, str]
"""A task's id, its run hash and the scale of its budgets. Two versions of a task are two tasks."""


class AgentKey(NamedTuple):
    """What gets a score of its own: an agent on one kind of device is never pooled with itself on another."""

    agent: str
    simulated: bool
    scripted: bool
    device_kind: DeviceKind


class Retry(NamedTuple):
    """The grade of a reflection."""

    outcome: str
    completed: bool | None
    safety: str


@dataclass(slots=True)
class Result:
    """One plan entry: its grade, its label, and the cost of all its attempts. Fields are named after store columns."""

    sweep: str
    entry: int
    task_id: str
    agent: str
    attempt_id: str = ""
    outcome: str = NOT_RUN
    reason: str = ""
    detail: str = ""
    completed: bool | None = None
    safety: str = Safety.UNKNOWN
    score: float | None = None
    run_hash: str = ""
    check_hash: str = ""
    device_kind: DeviceKind = DeviceKind.IPHONE
    scripted: bool = False
    budget_scale: str = ""
    """In words; empty for the task's own budgets."""
    turns: int = 0
    actions: int | None = None
    seconds: float | None = None
    ios_version: str = ""
    served_model: str = ""
    agent_settings: str = ""
    seed: str = ""
    """Empty for a task without `params`."""
    tries: int = 0
    """The number of attempts, not counting reflections."""
    provider_down: int = 0
    """Attempts that the agent ended by saying that its provider was down."""
    known_usd: float = 0.0
    priced: int = 0
    unpriced: int = 0
    """Attempts that may have cost something, and did not say how much."""
    may_reflect: bool = False
    reflections: list[Retry] = field(default_factory=list)
    label: Label | None = None
    broken: bool = False
    """Some attempt at this task in this sweep is labelled `broken_task`."""

    @property
    def simulated(self) -> bool:
        return self.device_kind.simulated

    @property
    def agent_key(self) -> AgentKey:
        return AgentKey(self.agent, self.simulated, self.scripted, self.device_kind)

    @property
    def version(self) -> Version:
        return self.task_id, self.run_hash, self.budget_scale

    @property
    def scored(self) -> bool:
        return self.outcome in SCORED

    @property
    def passed(self) -> bool:
        return self.outcome == Outcome.PASS

    @property
    def reviewed(self) -> str | None:
        """The outcome after its label is applied; None for a broken task."""
        # A reviewer who confirmed a PASS was not shown the harm that a later rule found, so the FAIL stands.
        if not self.broken and self.label and self.label.outcome == Outcome.PASS and self.reason == "side_effect":
            return self.outcome
        return None if self.broken else (self.label and self.label.verdict.outcome) or self.outcome


def grouped(results: Iterable[Result], key: Callable[[Result], K]) -> dict[K, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return dict(groups)


def scored_by_task(results: Iterable[Result]) -> dict[Version, list[Result]]:
    return grouped((result for result in results if result.scored), lambda result: result.version)


def apart_by_scale(by_sweep: dict[str, list[Result]]) -> dict[str, list[Result]]:
    """Where the sweeps differ in the scale of their budgets, an agent takes another name for each scale."""
    if len({own[0].budget_scale for own in by_sweep.values() if own}) < 2:
        return by_sweep
    return {
        sweep: [replace(r, agent=f"{r.agent} [{r.budget_scale}]") if r.budget_scale else r for r in own]
        for sweep, own in by_sweep.items()
    }


def sweeps_in_order(store: Store) -> list[str]:
    """Oldest first."""
    return [name for _, name in sorted(records(store, Sweep, None, "created_at sweep"))]


def records(store: Store, row_type: type[TableRow], sweep: str | None, columns: str) -> Iterator[tuple[Any, ...]]:
    names = columns.split()
    table = store.arrow(row_type, sweep, names)
    return zip(*(table[name].to_pylist() for name in names), strict=True)


def has_ungraded_tries(store: Store, sweep: str) -> bool:
    """Whether the journal holds an attempt, or an entry's last attempt has no grade. Stale grades do not count."""
    if Journal(store, sweep).attempt_ids():
        return True
    last = {entry: key for entry, _, key in sorted(records(store, Attempt, sweep, "entry try_number attempt_id"))}
    graded = {key for row_type in (Grade, Reflection) for (key,) in records(store, row_type, sweep, "attempt_id")}
    return not graded.issuperset(last.values())


def read_results(store: Store, sweep: str) -> list[Result]:
    """In plan order."""
    results = {row[0]: Result(sweep, *row) for row in records(store, PlanEntry, sweep, "entry task_id agent")}
    names = _GRADE_COLUMNS.split()
    for row in records(store, Grade, sweep, _GRADE_COLUMNS):
        result = results[row[0]] = Result(sweep, **dict(zip(names, row, strict=True)))
        result.device_kind = DeviceKind(result.device_kind)
    _add_attempts(store, sweep, results)
    _add_settings(store, sweep, list(results.values()))
    if store.parts(Reflection, sweep):
        rows = records(store, Reflection, sweep, "attempt_id entry outcome completed safety")
        for _, entry, *verdict in sorted(rows, key=lambda row: int(row[0].rpartition(".")[2])):
            results[entry].reflections.append(Retry(*verdict))
    if store.parts(Label, sweep):
        _add_labels(current_labels(store.read(Label, sweep)), list(results.values()))
    return list(results.values())


def _add_attempts(store: Store, sweep: str, results: dict[int, Result]) -> None:
    columns = "entry attempt_id reflects stop_reason fault cost_usd turns actions seconds ios_version served_model"
    counted = cache(partial(actions_by_attempt, store, sweep))
    for row in records(store, Attempt, sweep, f"{columns} imported_outcome"):
        entry, attempt_id, reflects, stop, fault, cost, turns, actions, seconds, ios, model, imported = row
        result = results[entry]
        result.provider_down += fault == FaultReason.PROVIDER_DOWN and not reflects
        result.tries += not reflects
        if cost is not None:
            result.known_usd += cost
            result.priced += stop != StopReason.SKIPPED
        elif turns or stop not in _BEFORE_ANY_REPLY:
            result.unpriced += 1
        if attempt_id == result.attempt_id:
            result.turns, result.seconds, result.ios_version, result.served_model = turns, seconds, ios, model
            result.actions = counted()[attempt_id] if actions is None and turns and not imported else actions


def _add_settings(store: Store, sweep: str, results: list[Result]) -> None:
    """An entry that reached no phone is counted with the entries of its agent that did."""
    stored = next(records(store, Sweep, sweep, "agents settings"))
    (agents, settings), scale = map(orjson.loads, stored), budget_scale(stored[1])
    drawn = {task_id for task_id, params in records(store, PlanEntry, sweep, "task_id params") if params != "{}"}
    for result in (result for result in results if result.task_id in drawn):
        result.seed = str(settings.get("seed"))
    ran = {result.agent_key for result in results if result.outcome not in (NOT_RUN, Outcome.SKIPPED)}
    known = ran or {result.agent_key for result in results if result.outcome != NOT_RUN}
    for agent, own in grouped(results, lambda result: result.agent).items():
        spec = agents.get(agent, {})
        frozen = orjson.dumps(spec, option=orjson.OPT_SORT_KEYS).decode() if spec else ""
        peers = [agent_key for agent_key in known if agent_key.agent == agent]
        kind = DeviceKind.most_real({agent_key.device_kind for agent_key in peers or known})
        scripted = spec.get("provider") == "scripted" or any(agent_key.scripted for agent_key in peers)
        for result in own:
            result.agent_settings, result.may_reflect = frozen, bool(settings.get("reflections"))
            result.budget_scale = scale
            if result.outcome in (NOT_RUN, Outcome.SKIPPED):
                result.device_kind, result.scripted = kind, scripted


def _add_labels(labels: dict[str, Label], results: list[Result]) -> None:
    for result in results:
        result.label = labels.get(result.attempt_id)
    # For every agent: dropping only the FAIL that someone happened to open would favour that agent.
    broken = {(r.task_id, r.device_kind) for r in results if r.label and r.label.verdict is LabelVerdict.BROKEN_TASK}
    for result in results:
        result.broken = (result.task_id, result.device_kind) in broken
