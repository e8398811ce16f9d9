"""A night against its baseline: `nightly.baseline`, or else the last good night."""

import re
from dataclasses import dataclass

import orjson

from phoneshell_pipeline.evidence import Grade, Outcome, Store
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.regrading.frozen import row_tuples
from phoneshell_pipeline.report.compare import SweepComparison
from phoneshell_pipeline.sweep.settings import NIGHTLY_PREFIX
from phoneshell_pipeline.sweep.status import status

_UNJUDGED_DEPTH = 7
"""How many earlier nights are compared to find out whether a night that left no verdict was good."""
_GOOD_NIGHTS_SEARCHED = 7


@dataclass(frozen=True)
class NightVerdict:
    comparison: SweepComparison | None
    """None if there is nothing to compare with yet."""
    problems: list[str]
    """What makes the night red."""


def nights(store: Store) -> list[str]:
    """Oldest first: a night's name is its date and time. A name such as `nightly-test` would sort after them all."""
    return [name for name in store.files.names("sweeps") if re.match(rf"{NIGHTLY_PREFIX}\d{{4}}-\d\d-\d\d", name)]


def judge_night(project: Project, night: str, depth: int = _UNJUDGED_DEPTH) -> NightVerdict:
    baseline = project.config.nightly.baseline
    if baseline and not project.store.has_sweep(baseline):
        place = project.config_file.source.at(("nightly", "baseline"))
        advice = "Name one that is, or remove the key to compare with the last good night."
        return NightVerdict(None, [f'{place}: the baseline "{baseline}" is not a sweep in the store. {advice}'])
    baseline = baseline or (_last_good_night(project, night, depth) if depth else "")
    if baseline in ("", night):
        return NightVerdict(None, [])
    comparison = project.compare(baseline, night)
    return NightVerdict(comparison, comparison.regressions)


def keep_verdict(project: Project, night: str, verdict: NightVerdict) -> bool:
    """Note in the store whether a night may be a baseline. Without that, each night would judge all before it again."""
    doubts = verdict.comparison and verdict.comparison.doubts
    good = not (verdict.problems or doubts or status(project.store, project.claims, night).problem)
    project.store.files.write(_verdict_path(night), orjson.dumps({"good": good}))
    return good


def _last_good_night(project: Project, night: str, depth: int) -> str:
    """The latest of those that share most with this night, or a day off for an agent or a task would hide its fall."""
    store, shared = project.store, dict[str, tuple[int, int]]()
    wanted = _scored(store, night)
    for name in reversed([name for name in nights(store) if name < night]):
        if _is_good(project, name, depth):
            both = wanted & _scored(store, name)
            shared[name] = len({agent for agent, *_ in both}), len(both)
            if both == wanted or len(shared) == _GOOD_NIGHTS_SEARCHED:
                break
    return max(shared, key=shared.__getitem__, default="")


def _is_good(project: Project, night: str, depth: int) -> bool:
    if content := project.store.files.read(_verdict_path(night)):
        return bool(orjson.loads(content)["good"])
    if not project.store.has_sweep(night) or status(project.store, project.claims, night).problem:
        return False
    return keep_verdict(project, night, judge_night(project, night, depth - 1))


def _scored(store: Store, sweep: str) -> set[tuple[str, ...]]:
    """Each agent, with each version of a task and kind of device on which it has a score."""
    columns = "outcome", "agent", "task_id", "run_hash", "device_kind"
    grades = row_tuples(store.arrow(Grade, sweep, columns), *columns)
    return {grade[1:] for grade in grades if Outcome(grade[0]).scored}


def _verdict_path(night: str) -> str:
    return f"control/{night}/verdict"
