"""The one queue that all phones pull from: the plan, minus what the store holds."""

import random
import threading
import time
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import chain, islice

from phoneshell_pipeline.agents.build import why_skipped
from phoneshell_pipeline.claims import Claim, Claims, Key
from phoneshell_pipeline.errors import FaultReason, policy_of
from phoneshell_pipeline.evidence import Attempt, PlanEntry, StopReason, Store, attempt_id
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.sweep.controls import Controls
from phoneshell_pipeline.sweep.plan import Plan

_MAX_PARKS = 10
_SURVEYED_AT_ONCE = 256


def is_finished(attempts: Sequence[Attempt], allowed: int) -> bool:
    """Whether an entry with these attempts needs no more. Only a fault leads to another attempt.

    A fault does not count toward `allowed` if it says when to come back, or if we caused it by stopping.
    """
    if any(
        attempt.stop_reason is not StopReason.FAULT or attempt.fault == FaultReason.BROKEN_SETUP for attempt in attempts
    ):
        return True
    parks = sum(attempt.retry_at is not None for attempt in attempts)
    return parks >= _MAX_PARKS or sum(policy_of(a.fault).counts_toward_tries for a in attempts) - parks >= allowed


@dataclass(frozen=True)
class EntryClaim:
    """The right to make the next attempt at an entry."""

    entry: PlanEntry
    try_number: int
    claim: Claim


class NoWork(Enum):
    """Why a phone got no entry."""

    DONE = auto()
    """Nothing is left that it could ever take."""
    WAIT = auto()
    """The remaining entries are on other phones, or their agent is parked. They may become free."""
    OWN_RETRIES = auto()
    """The only entries left are those whose last attempt had a fault on this same phone."""


class Queue(Controls):
    """One for each process. Its phones' threads share it."""

    def __init__(self, store: Store, claims: Claims, plan: Plan) -> None:
        super().__init__(store, claims, plan)
        self._journal = Journal(store, plan.sweep)
        self._lock = threading.Lock()
        self._busy_until: dict[int, float] = {}
        """When to ask again about an entry that another phone had."""
        self._sealed: tuple[int, int] | None = None
        self._attempts: dict[int, dict[int, Attempt]] = {entry.entry: {} for entry in plan.entries}
        for attempt in self._journal.attempts():
            self._attempts[attempt.entry][attempt.try_number] = attempt
        self._open = OrderedDict((e.entry, e) for e in plan.entries if not self._finished(e))
        self._groups: dict[tuple[str, str], list[int]] = defaultdict(list)
        """The entries that need the same fixtures. A phone that takes them one after another makes those once."""
        for entry in self._open.values():
            if (task := plan.tasks.get(entry.task_id)) and task.fixtures:
                self._groups[_group(entry)].append(entry.entry)

    @property
    def remaining(self) -> list[PlanEntry]:
        """The entries that were unfinished when this process last looked at them."""
        with self._lock:
            return sorted(self._open.values(), key=lambda entry: entry.entry)

    def awaited(self) -> str:
        """What a phone that was told to wait is waiting for, in words that stay the same while it does."""
        agents = {entry.agent for entry in self.remaining}
        parked = [
            f"{agent}, which is parked ({why})"
            for agent, (seconds, why) in self.parked().items()
            if agent in agents and seconds <= self.plan.settings.max_park_seconds
        ]
        return " and ".join(parked) or "other phones to finish, in case an entry needs another attempt"

    def take(
        self,
        device: str,
        accepts: Callable[[PlanEntry], bool],
        own_retries: bool = False,
        after: PlanEntry | None = None,
    ) -> EntryClaim | NoWork:
        """The first entry that this phone may run. A retry is left to another phone, unless `own_retries`.

        Entries with the same fixtures as `after` come first, and those whose fixtures another phone has come last.
        """
        plan, parked = self.plan, self.parked()
        waiting = deferred = False

        def wanted(entries: Iterable[PlanEntry]) -> Iterator[PlanEntry]:
            nonlocal waiting
            for entry in entries:
                if why_skipped(plan.agents[entry.agent], plan.task_for(entry)) or not accepts(entry):
                    continue
                if entry.agent in parked:
                    waiting |= parked[entry.agent][0] <= plan.settings.max_park_seconds
                elif self._busy_until.get(entry.entry, 0) > time.monotonic():
                    waiting = True
                else:
                    yield entry

        with self._lock:
            alike = self._alike(after) if after else []
            others = (e for e in list(self._open.values()) if not alike or _group(e) != _group(alike[0]))
            elsewhere: set[tuple[str, str]] = set()
            offers = chain(self._surveyed(wanted(alike)), _putting_last(self._surveyed(wanted(others)), elsewhere))
            for entry, taken in offers:
                # An entry that is handed out or already taken goes to the back, so that later searches skip it.
                self._open.move_to_end(entry.entry)
                if taken or not (claimed := self._claim(entry)):
                    if entry.entry in self._open:
                        waiting = True
                        for each in self._alike(entry):
                            elsewhere.add(_group(each))
                            self._open.move_to_end(each.entry)
                    continue
                last = self._attempts[entry.entry].get(claimed.try_number - 1)
                if last and last.device == device and policy_of(last.fault).counts_toward_tries and not own_retries:
                    deferred = True
                    claimed.claim.release()
                    continue
                return claimed
        return NoWork.WAIT if waiting else NoWork.OWN_RETRIES if deferred else NoWork.DONE

    def has_more_like(self, entry: PlanEntry) -> bool:
        """Whether another entry with the same fixtures was unfinished when this process last looked."""
        with self._lock:
            return any(other != entry for other in self._alike(entry))

    def has_work(self, accepts: Callable[[PlanEntry], bool]) -> bool:
        if isinstance(claimed := self.take("", accepts), EntryClaim):
            self.give_back(claimed)
        return claimed is not NoWork.DONE

    def give_back(self, claimed: EntryClaim) -> None:
        """Release an entry's claim, whether or not an attempt was committed under it."""
        with self._lock:
            try:
                self._refresh(claimed.entry)
            finally:
                if claimed.entry.entry in self._open:
                    self._open.move_to_end(claimed.entry.entry, last=False)
                self._busy_until.pop(claimed.entry.entry, None)
                claimed.claim.release(finished=claimed.entry.entry not in self._open)

    def skip(self, entry: PlanEntry, write: Callable[[EntryClaim], None]) -> None:
        """Have `write` commit the entry's skip, unless someone is running it or has finished it."""
        with self._lock:
            claimed = self._claim(entry)
        if claimed:
            try:
                write(claimed)
            finally:
                self.give_back(claimed)

    def _surveyed(self, entries: Iterator[PlanEntry]) -> Iterator[tuple[PlanEntry, bool]]:
        """Each entry, and whether others have it or have finished it. One question covers what all other hosts did."""
        while batch := {self._key(entry): entry for entry in islice(entries, _SURVEYED_AT_ONCE)}:
            finished = self._claims.survey(list(batch))
            free = []
            for key, entry in batch.items():
                if key not in finished:
                    free.append(entry)
                elif finished[key]:
                    del self._open[entry.entry]
                else:
                    self._busy_until[entry.entry] = time.monotonic() + self._claims.poll_seconds
                    yield entry, True
            # Hosts that lost a race for the first would otherwise all race for the second, and so on.
            rest = random.sample(free[1:], len(free[1:])) if self._claims.poll_seconds else free[1:]
            yield from ((entry, False) for entry in free[:1] + rest)

    def _alike(self, entry: PlanEntry) -> list[PlanEntry]:
        return [self._open[number] for number in self._groups.get(_group(entry), ()) if number in self._open]

    def _key(self, entry: PlanEntry) -> str:
        return Key.ENTRY.of(self.plan.sweep, entry.entry)

    def _claim(self, entry: PlanEntry) -> EntryClaim | None:
        if not (claim := self._claims.take(self._key(entry))):
            return None
        try:
            claim.recover(self._store.files.write)
            self._refresh(entry)
        except BaseException:
            claim.release()
            raise
        if entry.entry in self._open:
            return EntryClaim(entry, max(self._attempts[entry.entry], default=0) + 1, claim)
        claim.release(finished=True)
        return None

    def _refresh(self, entry: PlanEntry) -> None:
        """Read the attempts that others made. Compaction may move them from the journal to the table at any moment."""
        attempts, sweep = self._attempts[entry.entry], self.plan.sweep
        while True:
            while attempt := self._journal.attempt(attempt_id(sweep, entry.entry, max(attempts, default=0) + 1)):
                attempts[attempt.try_number] = attempt
            stamp = self._store.files.stamp(self._store.path(Attempt, sweep))
            if stamp == self._sealed:
                break
            self._sealed = stamp
            for attempt in self._store.read(Attempt, sweep):
                self._attempts[attempt.entry][attempt.try_number] = attempt
        if self._finished(entry):
            self._open.pop(entry.entry, None)

    def _finished(self, entry: PlanEntry) -> bool:
        return is_finished(list(self._attempts[entry.entry].values()), self.plan.settings.tries)


def _group(entry: PlanEntry) -> tuple[str, str]:
    return entry.task_id, entry.params


def _putting_last(
    offers: Iterable[tuple[PlanEntry, bool]], groups: Container[tuple[str, str]]
) -> Iterator[tuple[PlanEntry, bool]]:
    """The offers, with those in `groups` moved to the end. The caller may add to `groups` while it iterates."""
    last = []
    for entry, taken in offers:
        if _group(entry) in groups:
            last.append((entry, taken))
        else:
            yield entry, taken
    yield from last
