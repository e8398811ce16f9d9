"""Trying a task's checks with one of its solution's changes left out. The stored evidence is used, and no phone.

This stands in for skipping a step in the middle of the solution. Skipping real steps would cost an attempt for each,
and would mostly find steps that a script does not need, such as opening a note whose text it already knows.
"""

from contextlib import suppress

from phoneshell_pipeline.authoring.changed_rows import own_changes
from phoneshell_pipeline.evidence import Evidence
from phoneshell_pipeline.grading import Checker, View
from phoneshell_pipeline.grading.checker import BUILT_IN, CheckerError
from phoneshell_pipeline.grading.leftovers import BLIND_KINDS
from phoneshell_pipeline.probes import Change
from phoneshell_pipeline.screen import Match, matches
from phoneshell_pipeline.screen.apps import SYSTEM_APPS
from phoneshell_pipeline.tasks import Check, Task


def unchecked_change(checker: Checker, task: Task, solved: Evidence) -> Change | None:
    """The first change without which every check is still true. `solved` is an attempt in which the solution passed."""
    if not (final := solved.final):
        return None
    whole = checker.state(solved)
    for change in own_changes(whole):
        may_be_on_screen = final.app in (whole.probes[change.probe].app, *SYSTEM_APPS)
        if any(_may_notice(check, change, may_be_on_screen) for check in task.checks):
            continue
        diff, state = whole.diffs[change.probe], checker.state(solved)
        others = [pair for pair in diff.changes if pair[0] is not change]
        state.diffs = whole.diffs | {change.probe: diff._replace(changes=others)}
        with suppress(CheckerError):
            if all(checker.evaluate(check, View(task, solved, final, state)).holds for check in task.checks):
                return change
    return None


def _may_notice(check: Check, change: Change, may_be_on_screen: bool) -> bool:
    """Whether a check may depend on the change through the screen or the taps, from which it cannot be left out."""
    if check.kind in ("switch_on", "switch_off"):
        return any(matches(check.text, text, Match.CONTAINS) for text in change.row.values())
    return check.kind == "tapped" or check.kind not in BUILT_IN or (may_be_on_screen and check.kind not in BLIND_KINDS)
