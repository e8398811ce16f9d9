"""Tasks whose solutions have never passed on the iOS version that a report scores. Their FAILs may be the task's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import orjson

from phoneshell_pipeline.evidence import Attempt, DeviceKind, Grade, Outcome, Store
from phoneshell_pipeline.report.results import Result, records

_AGENT = "reference"
_Place = tuple[str, DeviceKind, str, str]
"""An iOS version, a kind of device, and a task's id and run hash."""


@dataclass(frozen=True)
class Unsolved:
    ios_version: str
    simulated: bool
    device_kind: DeviceKind
    tasks: list[str]


def never_solved(stores: Sequence[Store], results: Sequence[Result]) -> list[Unsolved]:
    """Looks for a passing attempt of the solution in every sweep of these stores."""
    wanted = {(r.ios_version, r.device_kind, r.task_id, r.run_hash) for r in results if r.scored and r.ios_version}
    for store in stores:
        for sweep in reversed(store.sweeps()) if wanted else ():
            spec = orjson.loads(sweep.agents).get(_AGENT, {})
            if wanted and spec.get("provider") == "scripted" and spec.get("script", _AGENT) == _AGENT:
                wanted -= set(_solved_in(store, sweep.sweep))
    builds = sorted({place[:2] for place in wanted})
    return [
        Unsolved(ios, kind.simulated, kind, sorted({place[2] for place in wanted if place[:2] == (ios, kind)}))
        for ios, kind in builds
    ]


def _solved_in(store: Store, sweep: str) -> Iterator[_Place]:
    grades = records(store, Grade, sweep, "attempt_id agent outcome")
    passed = {key for key, agent, outcome in grades if agent == _AGENT and outcome == Outcome.PASS}
    for key, *place in records(store, Attempt, sweep, "attempt_id ios_version device_kind task_id run_hash"):
        if key in passed:
            yield place[0], place[1], place[2], place[3]
