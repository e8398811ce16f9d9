"""Check kinds on what an attempt did, as opposed to what its last screen shows."""

from phoneshell_pipeline.grading import actions
from phoneshell_pipeline.grading.causes import Cause
from phoneshell_pipeline.grading.diffs import Diff
from phoneshell_pipeline.grading.kinds import Finding, check_kind
from phoneshell_pipeline.grading.state import State
from phoneshell_pipeline.grading.touches import acting
from phoneshell_pipeline.grading.view import View
from phoneshell_pipeline.probes import Change, Probe, fits
from phoneshell_pipeline.screen import Match, matches
from phoneshell_pipeline.tasks import ChangeKind, Check


def _counted(check: Check, count: int, at_least: bool = False) -> bool | None:
    if check.count is None:
        return True if count else None if at_least else False
    return False if count > check.count else None if at_least else count == check.count


def _gap(check: Check, probe: Probe, state: State) -> str:
    """Why a change that fits the check may be missing. What could not be read counts only if the check needs it."""
    diff, how = state.diffs[probe.name], Match(check.match)
    if not acting(probe, state.actions):
        return ""
    for change in (change for change, cause in diff.changes if cause is Cause.DRIFT):
        if check.change in (None, change.kind) and fits(probe, change.row, check.row, how):
            return f"no step is known to explain this: {change.in_words}"
    if state.has_read(probe, check.row, how):
        return ""
    if not probe.expect and check.change in (ChangeKind.ADDED, ChangeKind.REMOVED):
        return diff.gap
    return state.gap(probe.name) or state.doubt(probe.name)


@check_kind("state_changed", needs=("probe",), takes=("change", "row", "count", "match"))
def state_changed(check: Check, view: View) -> Finding:
    if not view.evidence.first:
        return Finding(None, "this needs an attempt's snapshots")
    if not (probe := view.state.probes.get(check.probe)):
        return Finding(None, f'this sweep had no probe "{check.probe}"')
    state, how = view.state, Match(check.match)
    if view.is_final and probe.name in state.unproven:
        return Finding(None, state.unproven[probe.name])
    changes = state.diffs.get(probe.name, Diff()).changes if view.is_final else ()
    own = [change for change, cause in changes if cause is not Cause.DRIFT]
    fitting = [fits(probe, c.row, check.row, how) for c in own if check.change in (None, c.kind)]
    gap = "a field that the check names was not seen" if None in fitting else ""
    if view.is_final and probe.name in state.diffs:
        gap = _gap(check, probe, state) or gap
    holds = _counted(check, fitting.count(True), at_least=bool(gap))
    if holds is False and check.count != 0 and check.row and check.change in (None, ChangeKind.CHANGED):
        for left in filter(None, map(Change.parse, view.evidence.attempt.leftovers)):
            stuck = left.probe == probe.name and left.kind is ChangeKind.CHANGED
            if stuck and fits(probe, left.after, check.row, how):
                return Finding(None, f"an earlier attempt had already made this change: {left.in_words}")
    found = "; ".join(change.in_words for change in own)[:500] or f"nothing in {probe.name} changed"
    return Finding(holds, gap if holds is None else found)


@check_kind("tapped", needs=("text",), takes=("match", "count"))
def tapped(check: Check, view: View) -> Finding:
    if not view.evidence.first:
        return Finding(None, "this needs an attempt's action log")
    steps = [s for s in view.steps if (text := actions.tapped(s)) and matches(check.text, text, Match(check.match))]
    steps = [step for step in steps if not view.state.actions.only_scrolled(step)]
    found = "; ".join(f'step {step.step} tapped "{actions.tapped(step)}"' for step in steps)[:500]
    frame = steps[0].frame_before if steps else None
    return Finding(_counted(check, len(steps)), found or "no step tapped it", frame=frame)
