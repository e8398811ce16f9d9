"""Comparing a night with its baseline, which is `nightly.baseline` or else the last good night.

Each night leaves a mark in the store that says whether it was good. Without marks, each night would have to compare
all the nights before it again.
"""

import re
from dataclasses import dataclass

import pydantic

from phoneshell_pipeline.base.hashing import digest
from phoneshell_pipeline.evidence import Grade, Outcome, Store
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.regrading.frozen import row_tuples
from phoneshell_pipeline.report.compare import SweepComparison
from phoneshell_pipeline.sweep.settings import NIGHTLY_PREFIX
from phoneshell_pipeline.sweep.status import status

_UNJUDGED_DEPTH = 7
"""How many earlier nights are compared to find out whether a night that left no mark was good."""
_GOOD_NIGHTS_SEARCHED = 7
_REVISITED_NIGHTS = 14
"""How many of the latest nights have their marks brought up to date after a re-grade. Older marks stand."""


@dataclass(frozen=True)
class NightVerdict:
    comparison: SweepComparison | None
    """None if there is nothing to compare with yet."""
    problems: list[str]
    """What makes the night red."""
    named_baseline: str
    """`nightly.baseline`, if it was set."""


class _NightMark(pydantic.BaseModel):
    """Whether a night may be a baseline, and what that was decided from."""

    good: bool
    named_baseline: str = ""
    """`nightly.baseline` at the time. A fall that was accepted under it stays accepted after the key is removed."""
    outcomes: str = ""
    """A hash of the outcomes of the night and of its baseline."""


def nights(store: Store) -> list[str]:
    """The nights, oldest first. A name without a date, such as `nightly-test`, is left out: it would sort last."""
    return [name for name in store.files.names("sweeps") if re.match(rf"{NIGHTLY_PREFIX}\d{{4}}-\d\d-\d\d", name)]


def judge_night(project: Project, night: str) -> NightVerdict:
    """Compare a night with its baseline, by the grades that all nights have today."""
    for earlier in [name for name in nights(project.store) if name < night][-_REVISITED_NIGHTS:]:
        _revisit(project, earlier)  # oldest first, because a night's mark depends on the marks before it
    return _judge(project, night, project.config.nightly.baseline, _UNJUDGED_DEPTH)


def keep_verdict(project: Project, night: str, verdict: NightVerdict) -> bool:
    """Write the night's mark, and return whether the night is good."""
    compared = verdict.comparison
    doubts = compared and compared.doubts
    mark = _NightMark(
        good=not (verdict.problems or doubts or status(project.store, project.claims, night).problem),
        named_baseline=verdict.named_baseline,
        outcomes=_outcomes(project.store, night, compared.baseline if compared else ""),
    )
    project.store.files.write(_mark_path(night), mark.model_dump_json().encode())
    return mark.good


def _judge(project: Project, night: str, named: str, depth: int) -> NightVerdict:
    if baseline := _baseline(project, night, named, depth):
        comparison = project.compare(baseline, night)
        return NightVerdict(comparison, comparison.regressions, named)
    if named in ("", night):
        return NightVerdict(None, [], named)
    place = project.config_file.source.at(("nightly", "baseline"))
    advice = "Name one that is, or remove the key to compare with the last good night."
    return NightVerdict(None, [f'{place}: the baseline "{named}" is not a sweep in the store. {advice}'], named)


def _baseline(project: Project, night: str, named: str, depth: int) -> str:
    """Empty if there is no sweep to compare with."""
    if named:
        return named if named != night and project.store.has_sweep(named) else ""
    return _last_good_night(project, night, depth) if depth else ""


def _revisit(project: Project, night: str) -> None:
    """Judge a marked night again if it has another baseline, or if a verdict has flipped in either sweep."""
    if (mark := _read_mark(project.store, night)) and project.store.has_sweep(night):
        baseline = _baseline(project, night, mark.named_baseline, _UNJUDGED_DEPTH)
        if mark.outcomes != _outcomes(project.store, night, baseline):
            keep_verdict(project, night, _judge(project, night, mark.named_baseline, _UNJUDGED_DEPTH))


def _outcomes(store: Store, *sweeps: str) -> str:
    columns = "attempt_id", "outcome"
    return digest([sorted(row_tuples(store.arrow(Grade, sweep, columns), *columns)) for sweep in sweeps if sweep])


def _last_good_night(project: Project, night: str, depth: int) -> str:
    """The latest of the good nights that share the most agents and tasks with this one.

    The latest good night alone would not do: if an agent or a task was left out of it, a fall would go unseen.
    """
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
    if mark := _read_mark(project.store, night):
        return mark.good
    if not project.store.has_sweep(night) or status(project.store, project.claims, night).problem:
        return False
    return keep_verdict(project, night, _judge(project, night, project.config.nightly.baseline, depth - 1))


def _scored(store: Store, sweep: str) -> set[tuple[str, ...]]:
    """Each agent, with each version of a task and kind of device on which it has a score."""
    columns = "outcome", "agent", "task_id", "run_hash", "device_kind"
    grades = row_tuples(store.arrow(Grade, sweep, columns), *columns)
    return {grade[1:] for grade in grades if Outcome(grade[0]).scored}


def _read_mark(store: Store, night: str) -> _NightMark | None:
    return _NightMark.model_validate_json(content) if (content := store.files.read(_mark_path(night))) else None


def _mark_path(night: str) -> str:
    return f"control/{night}/verdict"
