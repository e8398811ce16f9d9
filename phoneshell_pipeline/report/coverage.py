"""How much of the plan became a score, what stopped the rest, and what it all cost."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from phoneshell_pipeline.evidence import DeviceNote, Outcome, Store
from phoneshell_pipeline.report.results import NOT_RUN, OUTCOMES, Result, grouped, records


@dataclass(frozen=True)
class UnscoredCause:
    """Entries that went unscored for one reason."""

    outcome: str
    reason: str
    count: int
    example: str


@dataclass(frozen=True)
class Need:
    """What a person should do for a phone."""

    device: str
    sweep: str
    status: str
    needs: list[str]


@dataclass(frozen=True)
class Spend:
    """The cost of every attempt, retries and reflections included."""

    usd: float | None
    """None unless the whole cost is known."""
    known_usd: float | None
    """The part that has a price; None if no part has."""
    unpriced_tries: int
    lost_usd: float
    """The part that was spent on attempts that were killed before they were stored."""
    judge_usd: float = 0.0
    """What second opinions cost. It counts against the cap, and is not part of the figures above."""


def count_outcomes(results: Sequence[Result]) -> dict[str, int]:
    counts = Counter(result.outcome for result in results)
    return {outcome: counts[outcome] for outcome in OUTCOMES}


def causes(results: Sequence[Result], private: Collection[str]) -> list[UnscoredCause]:
    """Errors first, then the commonest. A private task gives no example, which could quote its checks."""
    unscored = (result for result in results if not result.scored and result.outcome != NOT_RUN)
    found = [
        UnscoredCause(
            outcome, reason, len(group), next((r.detail for r in reversed(group) if r.task_id not in private), "")
        )
        for (outcome, reason), group in grouped(unscored, lambda result: (result.outcome, result.reason)).items()
    ]
    return sorted(found, key=lambda cause: (cause.outcome != Outcome.ERROR, -cause.count, cause.reason))


def needs(store: Store, sweeps: Sequence[str]) -> list[Need]:
    """For each phone, only the last of these sweeps that used it counts."""
    latest = {device: sweep for sweep in sweeps for device in store.parts(DeviceNote, sweep)}
    return [
        Need(device, sweep, status, wanted)
        for sweep in sorted(set(latest.values()))
        for device, status, wanted in records(store, DeviceNote, sweep, "device status needs")
        if wanted and latest.get(device, sweep) == sweep
    ]


def spend(results: Sequence[Result], lost_usd: float = 0.0, judge_usd: float = 0.0) -> Spend:
    unpriced = sum(result.unpriced for result in results)
    known = round(sum(result.known_usd for result in results) + lost_usd, 9)
    has_price = bool(known) or any(result.priced for result in results)
    return Spend(
        known if has_price and not unpriced else None, known if has_price else None, unpriced, lost_usd, judge_usd
    )
