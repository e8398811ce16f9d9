"""An attempt as the draft of a task: a solution, checks that tell its end from every earlier screen, and rules."""

import re
from collections.abc import Iterator
from textwrap import shorten
from typing import NamedTuple

from phoneshell_pipeline.authoring.early_stops import app_that_suffices, passing_stop
from phoneshell_pipeline.authoring.lint import likely_type
from phoneshell_pipeline.authoring.playback import app_name, entered_values, playback
from phoneshell_pipeline.authoring.solutions import Solved
from phoneshell_pipeline.device.targets import on_keyboard
from phoneshell_pipeline.device.verbs import wheels
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Evidence
from phoneshell_pipeline.grading import Checker, View, actions
from phoneshell_pipeline.grading.causes import Cause
from phoneshell_pipeline.grading.state import State
from phoneshell_pipeline.screen import Element, Screen, fold, tidy
from phoneshell_pipeline.screen.apps import SYSTEM_APPS
from phoneshell_pipeline.tasks import Action, ChangeKind, Check, Task, TaskStep

_SPARE_TURNS = 12
_LONGEST_LANDMARK = 60
_RUNNING_CLOCK = re.compile(r"\d:\d\d")


class Draft(NamedTuple):
    task: Task
    doubts: list[str]
    """What its author should look at."""


def solution_of(evidence: Evidence, answer: str) -> tuple[list[TaskStep], list[str]]:
    """The steps, and what could not be put into one."""
    steps, doubts = playback(evidence)
    if lone := [step for step in steps if step.action is Action.TYPE and not step.value]:
        doubts.append("a press of Return or Delete by itself is left out: a solution can only type text")
    steps = [step for step in steps if step not in lone]
    if not steps and not answer:
        raise InputError(f"{evidence.attempt.attempt_id} did nothing that a solution could repeat")
    return [*steps, *([TaskStep(action=Action.ANSWER, value=answer)] if answer else [])], doubts


def draft_task(checker: Checker, evidence: Evidence, task_id: str, instruction: str, answer: str, like: Task) -> Draft:
    """`like` is the task that the attempt ran, whose fixtures and setup brought the phone to its start."""
    solution, doubts = solution_of(evidence, answer)
    state = checker.state(evidence)
    apps = [app for app in dict.fromkeys(_apps(evidence)) if app and app not in SYSTEM_APPS]
    fresh = [*(TaskStep(action=Action.TERMINATE, value=app_name(app)) for app in apps), TaskStep(action=Action.HOME)]
    task = Task.model_construct(
        id=task_id,
        name=shorten(instruction, _LONGEST_LANDMARK, placeholder="").rstrip(".,") or task_id,
        instruction=instruction,
        app=apps[0] if apps else "",
        requires=like.requires.model_copy(update={"apps": tuple(apps[1:])}),
        fixtures=like.fixtures,
        setup=like.setup or tuple(fresh),
        checks=(),
        side_effects=Solved(evidence, checker, state).rules(),
        solution=tuple(solution),
        teardown=like.teardown,
        max_steps=max(Task.model_fields["max_steps"].default, 2 * len(solution) + _SPARE_TURNS),
    )
    doubts += filter(None, (state.gap(name) or state.doubt(name) for name in state.diffs))
    doubts += [f"no probe reads {app_name(app)}, so a change there is not seen or undone" for app in state.unobserved]
    return Draft(task.model_copy(update={"checks": _checks(checker, task, evidence, answer)}), doubts)


def _apps(evidence: Evidence) -> Iterator[str]:
    return (evidence.frames[step.frame_after].app for step in evidence.steps if step.frame_after is not None)


def _checks(checker: Checker, task: Task, evidence: Evidence, answer: str) -> tuple[Check, ...]:
    """What changed and what was answered. Where nothing was, the final page."""
    state, entered = checker.state(evidence), entered_values(evidence)
    checks = list(dict(_on_changes(state, entered)).values())
    if answer:
        checks.append(
            Check.model_validate({"kind": "answer_is", "value": answer, "type": likely_type(answer) or "text"})
        )
    if checks or not (final := evidence.final):
        return tuple(checks)
    screen = evidence.screen(final)

    def holds(check: Check) -> bool:
        return bool(checker.evaluate(check, View(task, evidence, final, state)).holds)

    def shortcut(some: list[Check]) -> float:
        """The step after which these checks could be satisfied; infinite if only at the end."""
        candidate = task.model_copy(update={"checks": tuple(some)})
        if checker.starts_solved(candidate, evidence) or app_that_suffices(candidate, evidence):
            return 0
        return step.step if (step := passing_stop(checker, candidate, evidence)) else float("inf")

    checks = list(filter(holds, [Check(kind="foreground_app", text=final.app), *_on_the_page(screen, entered)]))
    for check in filter(holds, _landmarks(evidence, screen)):
        if (so_far := shortcut(checks)) == float("inf"):
            break
        if shortcut([*checks, check]) > so_far:
            checks.append(check)
    return tuple(checks)


def _on_changes(state: State, entered: list[str]) -> Iterator[tuple[str, Check]]:
    """A row is named by its key, by the fields that were edited, and by those that hold something entered."""
    for name, diff in state.diffs.items():
        probe = state.probes[name]
        for change in (change for change, cause in diff.changes if cause is not Cause.DRIFT):
            if change.kind in probe.harmless:
                continue
            edited = change.after.items() - change.before.items() if change.kind is ChangeKind.CHANGED else set()
            row = {
                field: text
                for field, text in change.row.items()
                if not probe.key or field in probe.key or (field, text) in edited or _holds_one(text, entered)
            }
            check = Check(kind="state_changed", probe=name, change=change.kind, row=row, match="exact")
            yield str(check), check


def _holds_one(text: str, entered: list[str]) -> bool:
    return any(fold(value) in fold(text) for value in entered)


def _on_the_page(screen: Screen, entered: list[str]) -> Iterator[Check]:
    if title := tidy(screen.title):
        yield Check(kind="element_exists", text=title, match="exact", page=title)
    for tab in screen.of_type("Button", "Tab"):
        if tab.selected and screen.within(tab, "TabBar"):
            yield Check(kind="element_exists", text=tidy(tab.text), match="exact", selected=True)
    for wheel in wheels(screen) if entered else ():
        yield Check(kind="element_exists", text=tidy(wheel.value), match="exact", element="PickerWheel")
    for field in screen.shown:
        if field.is_field and _holds_one(field.entered, entered):
            yield Check(kind="element_exists", text=tidy(field.entered), match="exact", in_field=True)


def _landmarks(evidence: Evidence, screen: Screen) -> Iterator[Check]:
    """Texts of the final page, those that the last step brought first. Then the taps, for a task about the way."""
    changing = [step for step in evidence.steps if step.changed and step.frame_before is not None]
    before = evidence.screen(evidence.frames[changing[-1].frame_before or 0]) if changing else screen
    old = {element.text for element in before.shown}

    def is_steady(element: Element) -> bool:
        words = element.label or element.value
        return 0 < len(words) <= _LONGEST_LANDMARK and not (
            _RUNNING_CLOCK.search(words) or on_keyboard(screen, element)
        )

    shown = sorted(filter(is_steady, screen.reading_order), key=lambda e: (e.text in old, e.type != "StaticText"))
    for text in dict.fromkeys(tidy(element.label or element.value) for element in shown):
        yield Check(kind="element_exists", text=text, match="exact")
    for text in filter(None, map(actions.tapped, reversed(changing))):
        yield Check(kind="tapped", text=tidy(text), match="exact")
