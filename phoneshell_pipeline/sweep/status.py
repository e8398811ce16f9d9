"""How a sweep came out: its outcomes, its coverage, and what is left to run. `progress` follows a running one."""

from collections import Counter
from dataclasses import dataclass

from phoneshell_pipeline.claims import Claims
from phoneshell_pipeline.evidence import DeviceNote, Grade, Outcome, PlanEntry, Store
from phoneshell_pipeline.sweep.plan import load_plan
from phoneshell_pipeline.sweep.progress import obstacles
from phoneshell_pipeline.sweep.queue import Queue


@dataclass(frozen=True)
class SweepStatus:
    planned: int
    outcomes: Counter[Outcome]
    remaining: int
    """Entries that a resume would run."""
    held_up: list[str]
    """Why they were not run, where that is known."""
    min_coverage: float

    @property
    def scored(self) -> int:
        return self.outcomes[Outcome.PASS] + self.outcomes[Outcome.FAIL]

    @property
    def coverage(self) -> float:
        """The share that was scored, of the entries that some phone and agent could do."""
        return self.scored / max(1, self.planned - self.outcomes[Outcome.SKIPPED])

    @property
    def problem(self) -> str:
        """Why the sweep is red; empty if it is not."""
        if not self.scored:
            return "nothing was scored"
        if self.coverage < self.min_coverage:
            return (
                f"only {self.coverage:.0%} of the plan was scored, and `min_coverage` asks for {self.min_coverage:.0%}"
            )
        return ""


def status(store: Store, claims: Claims, sweep: str) -> SweepStatus:
    """As of the last grading."""
    outcomes = Counter(map(Outcome, store.arrow(Grade, sweep, ["outcome"])["outcome"].to_pylist()))
    planned = len(store.arrow(PlanEntry, sweep, ["entry"]))
    if store.sweep(sweep).imported_from:
        return SweepStatus(planned, outcomes, 0, [], 0)
    queue = Queue(store, claims, load_plan(store, sweep))
    held_up = []
    if remaining := queue.remaining:
        held_up += obstacles(queue, {entry.agent for entry in remaining})
        held_up += [f"{note.device}: {note.doing}" for note in store.read(DeviceNote, sweep) if note.doing]
    return SweepStatus(planned, outcomes, len(remaining), held_up, queue.plan.settings.min_coverage)
