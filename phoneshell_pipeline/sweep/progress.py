"""Where a sweep stands at this moment. It is read from the store and the claims, so any process or host can ask."""

import time
from collections import Counter, defaultdict
from collections.abc import Container
from dataclasses import dataclass
from datetime import datetime

from phoneshell_pipeline.claims import Key
from phoneshell_pipeline.errors import InputError, plural
from phoneshell_pipeline.evidence import Attempt, DeviceNote, DeviceStatus, StopReason, Store
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.farm.context import Farm
from phoneshell_pipeline.sweep.controls import Controls
from phoneshell_pipeline.sweep.plan import Plan
from phoneshell_pipeline.sweep.queue import is_finished

IDLE, INTERRUPTED = "idle", "interrupted"
"""Two more states of a phone, beside `DeviceStatus`: it has not joined the sweep, or its process was killed."""
_AT_WORK = (DeviceStatus.WORKING, DeviceStatus.RECOVERING)
_LEAST_FOR_A_PACE = 2


@dataclass(frozen=True)
class PhoneProgress:
    name: str
    state: str
    doing: str = ""
    """Its current task and agent, or what it is waiting for."""
    needs: tuple[str, ...] = ()
    attempts: int = 0
    faults: int = 0
    last_attempt_id: str = ""
    noted_at: datetime | None = None


@dataclass(frozen=True)
class Progress:
    sweep: str
    planned: int
    finished: int
    """The entries that need no further attempt."""
    running: bool
    """Some phone is taking part now."""
    spent_usd: float
    """What is known to have been spent. An agent with no price adds nothing."""
    max_spend_usd: float | None
    seconds_left: float | None
    """At the pace of this launch so far, or until its stop time. Null until the pace is known."""
    waiting: list[str]
    """What holds up the remaining entries, other than the phones."""
    devices: list[PhoneProgress]

    @property
    def summary(self) -> str:
        parts = [f"{self.finished:,} of {self.planned:,} finished"]
        if self.seconds_left is not None:
            parts.append(f"about {duration(self.seconds_left)} left")
        if self.spent_usd or self.max_spend_usd:
            cap = f" of ${self.max_spend_usd:,.2f}" if self.max_spend_usd else ""
            parts.append(f"${self.spent_usd:,.2f}{cap} spent")
        return ", ".join(parts)

    @property
    def advice(self) -> str:
        if self.running or self.finished == self.planned:
            return ""
        return f"No phone is working on it. If it is not just starting, run: phoneshell-pipeline sweep {self.sweep}"


class ProgressReader:
    """Reads each attempt once, so it is cheap to ask again and again."""

    def __init__(self, store: Store, farm: Farm, plan: Plan) -> None:
        self._store, self._farm, self._plan = store, farm, plan
        self._journal, self._controls = Journal(store, plan.sweep), Controls(store, farm.claims, plan)
        self._attempts: dict[str, Attempt] = {}
        self._by_entry: dict[int, list[Attempt]] = defaultdict(list)
        self._finished: set[int] = set()
        self._sealed: tuple[int, int] | None = None
        self.news()

    def news(self, as_committed: bool = False) -> list[tuple[Attempt, int]]:
        """The attempts that have ended since the last look, each with the number of entries finished by then.

        With `as_committed` they come in the order of their commits, so that readers in several processes give an
        attempt the same number. That costs one more request for each.
        """
        store, sweep = self._store, self._plan.sweep
        keys = [key for key in self._journal.attempt_ids() if key not in self._attempts]
        if as_committed and len(keys) > 1:
            keys.sort(key=self._journal.committed_ns)
        found = [self._journal.attempt(key) for key in keys]
        if (stamp := store.files.stamp(store.path(Attempt, sweep))) != self._sealed:
            found += store.read(Attempt, sweep)
            self._sealed = stamp
        news = []
        for attempt in filter(None, found):
            if self._attempts.setdefault(attempt.attempt_id, attempt) is attempt:
                self._by_entry[attempt.entry].append(attempt)
                if is_finished(self._by_entry[attempt.entry], self._plan.settings.tries):
                    self._finished.add(attempt.entry)
                news.append((attempt, len(self._finished)))
        return news

    def current(self) -> Progress:
        """The progress as of the last call of `news`."""
        plan, phones = self._plan, self._phones()
        running = any(self._is_present(phone.name) for phone in phones if phone.state != IDLE)
        (stop_at, cap), spent = self._controls.limits(), self._controls.spend()
        due = Counter(entry.agent for entry in plan.entries if entry.entry not in self._finished)
        waiting = obstacles(self._controls, due) if due else []
        left = self._seconds_left(due.total(), stop_at) if running and due else None
        return Progress(plan.sweep, len(plan.entries), len(self._finished), running, spent, cap, left, waiting, phones)

    def _phones(self) -> list[PhoneProgress]:
        notes = {note.device: note for note in self._store.read(DeviceNote, self._plan.sweep)}
        by_phone = defaultdict(list)
        for attempt in self._attempts.values():
            by_phone[attempt.device].append(attempt)
        phones = []
        for name in dict.fromkeys([*self._farm.devices, *notes]):
            if not (note := notes.get(name)):
                phones.append(PhoneProgress(name, IDLE))
                continue
            own = by_phone[name]
            last = max(own, key=_began).attempt_id if own else ""
            faults = sum(attempt.stop_reason is StopReason.FAULT for attempt in own)
            cut_off = note.status in _AT_WORK and not self._is_present(name)
            state = INTERRUPTED if cut_off else note.status.value
            phones.append(PhoneProgress(name, state, note.doing, note.needs, len(own), faults, last, note.noted_at))
        return phones

    def _is_present(self, name: str) -> bool:
        return bool(self._farm.claims.holder(Key.PRESENT.of(self._plan.sweep, name)))

    def _seconds_left(self, remaining: int, stop_at: float | None) -> float | None:
        launched_at = self._controls.launched_at()
        recent = [a for a in self._attempts.values() if a.device and _began(a) >= launched_at]
        if (done := len({attempt.entry for attempt in recent} & self._finished)) < _LEAST_FOR_A_PACE:
            return None
        left = remaining * (time.time() - min(map(_began, recent))) / done
        return max(0.0, min(left, stop_at - time.time())) if stop_at else left


def obstacles(controls: Controls, agents: Container[str]) -> list[str]:
    """What keeps the remaining entries of these agents from running, other than the phones."""
    found = [
        f"{agent} is stopped: {why}" if wait == float("inf") else f"{agent} waits {duration(wait)}: {why}"
        for agent, (wait, why) in controls.parked().items()
        if agent in agents
    ]
    stop_at, cap = controls.limits()
    if cap and controls.spend() >= cap:
        found.append(f"the spending cap of ${cap:,.2f} is reached; raise it with --max-spend-usd")
    if stop_at and stop_at <= time.time():
        found.append("the stop time has passed, so no attempt starts")
    return found


def sweep_to_watch(store: Store, farm: Farm) -> str:
    """The latest sweep that a phone is working on, or else the latest that was planned here."""
    holders = filter(None, (farm.claims.holder(Key.DEVICE.of(device)) for device in farm.devices))
    names = {holder.split()[1] for holder in holders if holder.startswith("sweep ")}
    running = [store.sweep(name) for name in names if store.has_sweep(name)]  # an audit's sweep is in another store
    if running:
        return max(running, key=lambda sweep: sweep.created_at).sweep
    if not (latest := store.latest_planned()):
        raise InputError("no sweep has run here yet; run `phoneshell-pipeline sweep`")
    return latest


def duration(seconds: float) -> str:
    if seconds >= 5400:
        return f"{seconds / 3600:.1f} hours"
    return plural(round(seconds / 60), "minute") if seconds >= 90 else plural(round(seconds), "second")


def _began(attempt: Attempt) -> float:
    return attempt.started_at.timestamp() if attempt.started_at else 0.0
