"""What a sweep will take, going by the sweeps before it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import orjson

from phoneshell_pipeline.agents import AgentSpec
from phoneshell_pipeline.agents.build import lacks_price, why_skipped
from phoneshell_pipeline.errors import plural
from phoneshell_pipeline.evidence import Attempt, DeviceKind, DeviceNote, StopReason, Store, Sweep
from phoneshell_pipeline.farm.context import Farm
from phoneshell_pipeline.sweep.plan import Plan
from phoneshell_pipeline.sweep.progress import duration
from phoneshell_pipeline.sweep.queue import Queue

_RECENT_SWEEPS = 30
_IDENTITY = {"provider", "script", "model", "observation", "dialect", "thinking", "object", "command"}
"""An agent that differs in one of these is another agent, whatever its name."""
_COLUMNS = (
    "entry", "agent", "task_id", "device", "device_kind", "stop_reason", "model_seconds", "device_seconds",
    "waiting_seconds", "cost_usd", "turns",
)  # fmt: skip


@dataclass(frozen=True)
class AgentEstimate:
    agent: str
    attempts: int
    phone_hours: float | None
    cost_usd: float | None
    history: int
    """How many past entries the figures are based on."""
    basis: str
    """The kind of phone that those ran on: `real`, `simulated`, `Xcode Simulator` or `none`."""


@dataclass(frozen=True)
class Estimate:
    """A total is null unless history gives it for every agent."""

    sweep: str
    attempts: int
    """Those still to be made, without retries."""
    phones: int
    hours: float | None
    cost_usd: float | None
    agents: tuple[AgentEstimate, ...]
    notes: tuple[str, ...]

    def lines(self) -> list[str]:
        work = f"{plural(self.attempts, 'entry', 'entries')} on {plural(self.phones, 'phone')}"
        head = f"{self.sweep}: {work}; {_time(self.hours)}, {_money(self.cost_usd)}."
        rows = [
            f"  {row.agent}: {plural(row.attempts, 'entry', 'entries')}; {_time(row.phone_hours, ' of phone time')}, "
            f"{_money(row.cost_usd)} "
            + (
                f"(from {plural(row.history, 'past entry', 'past entries')} on {row.basis} phones)"
                if row.history
                else "(no history)"
            )
            for row in self.agents
            if row.attempts
        ]
        return [head, *rows, *self.notes]


@dataclass(frozen=True)
class _Past:
    """One finished entry, with all its attempts."""

    agent: str
    task_id: str
    kind: DeviceKind
    seconds: float
    cost_usd: float | None


def estimate(store: Store, farm: Farm, plan: Plan) -> Estimate:
    queue = Queue(store, farm.claims, plan) if store.has_sweep(plan.sweep) else None
    due: dict[str, Counter[str]] = {agent: Counter() for agent in plan.agents}
    for entry in queue.remaining if queue else plan.entries:
        if not why_skipped(plan.agents[entry.agent], plan.task_for(entry)):
            due[entry.agent][entry.task_id] += 1

    history: list[_Past] = []
    was: dict[str, DeviceKind] = {}  # the kind of a phone that is reached by URL is known only by its attempts
    ran_here = sorted((sweep for sweep in store.sweeps() if not sweep.imported_from), key=lambda s: s.created_at)
    for sweep in ran_here[-_RECENT_SWEEPS:]:
        stored = store.arrow(Attempt, sweep.sweep, _COLUMNS).to_pylist()
        was |= {row["device"]: DeviceKind(row["device_kind"]) for row in stored}
        history += _entries(store, sweep, [row for row in stored if row["device"]], plan)
    devices = farm.devices
    kinds = {DeviceKind.BUILT_IN if d.simulated else was.get(name, DeviceKind.IPHONE) for name, d in devices.items()}
    kind = DeviceKind.most_real(kinds)

    rows = [
        _for_agent(agent, spec, due[agent], [past for past in history if past.agent == agent], kind)
        for agent, spec in plan.agents.items()
    ]
    attempts, phone_hours = sum(row.attempts for row in rows), _sum(row.phone_hours for row in rows)
    cost_usd = _sum(row.cost_usd for row in rows)
    hours = None if phone_hours is None or not devices else phone_hours / max(1, min(len(devices), attempts))

    notes = []
    if borrowed := [row.agent for row in rows if row.basis not in ("none", kind.mark or "real")]:
        notes.append(
            f"{', '.join(borrowed)} ran only on another kind of phone, so the time on these phones is unknown."
        )
    if unpriced := [agent for agent, spec in plan.agents.items() if lacks_price(spec)]:
        notes.append(f"No price is known for {', '.join(unpriced)}, so a spending cap cannot count it; set `prices`.")
    cap, spent = plan.settings.max_spend_usd, queue.spend() if queue else 0
    if cap and spent + sum(row.cost_usd or 0 for row in rows) > cap:
        notes.append(f"The spending cap of ${cap:,.2f} is likely to stop the sweep early.")
    return Estimate(plan.sweep, attempts, len(devices), hours, cost_usd, tuple(rows), tuple(notes))


def _entries(store: Store, sweep: Sweep, attempts: list[dict[str, Any]], plan: Plan) -> Iterator[_Past]:
    stored = orjson.loads(sweep.agents)
    same = {agent for agent, spec in plan.agents.items() if agent in stored and _is_same(spec, stored[agent])}
    by_entry: dict[int, list[dict[str, Any]]] = defaultdict(list)
    for row in attempts:
        if row["agent"] in same:
            by_entry[row["entry"]].append(row)
    if not by_entry:
        return
    # Setup, snapshots and cleanup often outlast the agent, and only each phone's total shows them.
    overhead = {}
    for note in store.read(DeviceNote, sweep.sweep):
        if own := [_wall_seconds(row) for row in attempts if row["device"] == note.device]:
            overhead[note.device] = max(0, note.busy_seconds - sum(own)) / len(own)
    for rows in by_entry.values():
        if any(row["stop_reason"] != StopReason.FAULT for row in rows):
            seconds = sum(_wall_seconds(row) + overhead.get(row["device"], 0) for row in rows)
            cost_usd = _sum(row["cost_usd"] for row in rows if row["turns"])
            yield _Past(rows[0]["agent"], rows[0]["task_id"], DeviceKind(rows[-1]["device_kind"]), seconds, cost_usd)


def _is_same(spec: AgentSpec, stored: dict[str, Any]) -> bool:
    defaults = AgentSpec(provider="scripted").model_dump(mode="json", include=_IDENTITY)
    return spec.model_dump(mode="json", include=_IDENTITY) == {key: stored.get(key, defaults[key]) for key in _IDENTITY}


def _wall_seconds(row: dict[str, Any]) -> float:
    return float(sum(row[column] or 0 for column in ("model_seconds", "device_seconds", "waiting_seconds")))


def _for_agent(agent: str, spec: AgentSpec, due: Counter[str], history: list[_Past], kind: DeviceKind) -> AgentEstimate:
    """Tokens are much the same on any kind of phone, so cost may come from another kind. Time may not."""
    alike = [past for past in history if past.kind is kind]
    used = alike or history
    seconds = _projected(due, [(past.task_id, past.seconds) for past in alike])
    return AgentEstimate(
        agent=agent,
        attempts=due.total(),
        phone_hours=None if seconds is None else seconds / 3600,
        cost_usd=0.0 if spec.scripted else _projected(due, [(past.task_id, past.cost_usd) for past in used]),
        history=len(used),
        basis="none" if not used else used[0].kind.mark or "real",
    )


def _projected(due: Counter[str], samples: list[tuple[str, float | None]]) -> float | None:
    """Each task at its own mean, and one that has never run at the mean of the others."""
    by_task = defaultdict(list)
    for task_id, value in samples:
        if value is not None:
            by_task[task_id].append(value)
    if not (means := {task_id: fmean(values) for task_id, values in by_task.items()}):
        return None if due else 0.0
    usual = fmean(means.values())
    return sum(means.get(task_id, usual) * count for task_id, count in due.items())


def _sum(values: Iterable[float | None]) -> float | None:
    total = 0.0
    for value in values:
        if value is None:
            return None
        total += value
    return total


def _time(hours: float | None, of: str = "") -> str:
    return "time unknown" if hours is None else f"about {duration(hours * 3600)}{of}"


def _money(usd: float | None) -> str:
    if usd is None:
        return "cost unknown"
    return "no cost" if not usd else "under $0.01" if usd < 0.01 else f"about ${usd:,.2f}"
