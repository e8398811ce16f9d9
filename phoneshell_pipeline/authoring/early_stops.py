"""Trying a task's checks on each earlier screen of its solution. The stored frames are used, and no phone."""

from contextlib import suppress
from dataclasses import replace

from phoneshell_pipeline.device.verbs import beyond_the_fold
from phoneshell_pipeline.evidence import Effect, Evidence, Frame, Phase, Step
from phoneshell_pipeline.grading import Checker, View
from phoneshell_pipeline.grading.checker import CheckerError
from phoneshell_pipeline.screen import Screen
from phoneshell_pipeline.screen.apps import SYSTEM_APPS
from phoneshell_pipeline.tasks import Task

_APP_KINDS = ("foreground_app", "app_state")


def passing_stop(checker: Checker, task: Task, solved: Evidence) -> Step | None:
    """The first step after which every check is already true, although a later step still changes the screen.

    An agent that stops there may have scrolled first, so rows that are off the screen count as showing too.
    """
    if task.starts_satisfied:
        return None
    state = checker.state(solved)
    for step in [step for step in solved.steps if step.changed and step.frame_after is not None][:-1]:
        frame = solved.frames[step.frame_after or 0]
        for evidence in (solved, _scrolled(solved, frame)):
            with suppress(CheckerError):  # a project's own kind may expect a final frame
                if all(checker.evaluate(check, View(task, evidence, frame, state)).holds for check in task.checks):
                    return step
    return None


def app_that_suffices(task: Task, solved: Evidence) -> str:
    """The app in front at the end, if the checks ask for nothing else while the solution did more than open it."""
    if not solved.final or solved.final.app in SYSTEM_APPS or any(c.kind not in _APP_KINDS for c in task.checks):
        return ""
    if any(check.negate or (check.text or check.app) != solved.final.app for check in task.checks):
        return ""
    acts = [step for step in solved.steps if step.changed]
    did_more = any(step.effect is Effect.TYPE or step.app not in SYSTEM_APPS for step in acts if step is not acts[0])
    return solved.final.app if did_more else ""


def _scrolled(solved: Evidence, frame: Frame) -> Evidence:
    screen = solved.screen(frame)
    if frame.phase is not Phase.STEP or not screen.scroller:
        return solved
    whole = Screen(screen.source, screen.max_depth)
    whole.shown = sorted({*screen.shown, *beyond_the_fold(screen)})
    return replace(solved, screens={**solved.screens, frame.tree_hash: whole})
