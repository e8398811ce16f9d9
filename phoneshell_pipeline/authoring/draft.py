"""Drafting a task from an attempt: its solution, its checks and its `side_effects` block."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from textwrap import shorten
from typing import NamedTuple

from phoneshell_pipeline.authoring.changed_rows import ChangedRow, changed_rows
from phoneshell_pipeline.authoring.early_stops import app_that_suffices, passing_stop
from phoneshell_pipeline.authoring.lint import likely_type
from phoneshell_pipeline.authoring.owners_data import owners_data, owners_rows
from phoneshell_pipeline.authoring.playback import app_name, entered_values, playback
from phoneshell_pipeline.device.targets import on_keyboard
from phoneshell_pipeline.device.verbs import wheels
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Evidence
from phoneshell_pipeline.grading import Checker, View, actions
from phoneshell_pipeline.grading.answer_checks import KINDS as ANSWER_KINDS
from phoneshell_pipeline.grading.state import State
from phoneshell_pipeline.screen import Element, Screen, fold, tidy
from phoneshell_pipeline.screen.apps import SYSTEM_APPS
from phoneshell_pipeline.tasks import Action, ChangeKind, Check, SideEffects, Task, TaskStep

_SPARE_TURNS = 12
_SANDBOX = "sandbox"
_LONGEST_LANDMARK = 60
_RUNNING_CLOCK = re.compile(r"\d:\d\d")


class Draft(NamedTuple):
    task: Task
    doubts: list[str]
    """What its author should look at."""
    private: bool = False
    """It quotes a row of the phone's owner, or a password."""


def solution_of(evidence: Evidence, answer: str) -> tuple[list[TaskStep], list[str]]:
    """The solution's steps, and a sentence for each action that could not be written as a step."""
    steps, doubts = playback(evidence)
    if lone := [step for step in steps if step.action is Action.TYPE and not step.value]:
        doubts.append("a press of Return or Delete by itself is left out: a solution can only type text")
    steps = [step for step in steps if step not in lone]
    if not steps and not answer:
        raise InputError(f"{evidence.attempt.attempt_id} did nothing that a solution could repeat")
    return [*steps, *([TaskStep(action=Action.ANSWER, value=answer)] if answer else [])], doubts


def without_leaving(solution: list[TaskStep]) -> list[TaskStep]:
    """Drop a final return to the Home Screen. It is for tasks whose checks do not read the screen.

    The audit would find that such a solution passes without its last step. The step stays if it follows typing with
    no Return, since leaving the app may be what saves the text.
    """
    *before, last = solution
    is_unsaved = bool(before) and before[-1].action is Action.TYPE and not before[-1].submit
    return without_leaving(before) if before and last.action is Action.HOME and not is_unsaved else solution


def draft_task(checker: Checker, evidence: Evidence, task_id: str, instruction: str, answer: str, like: Task) -> Draft:
    """`like` is the task that the attempt ran, whose fixtures and setup brought the phone to its start."""
    solution, doubts = solution_of(evidence, answer)
    state = checker.state(evidence)
    apps = [app for app in dict.fromkeys(_apps(evidence)) if app and app not in SYSTEM_APPS]
    fresh = [*(TaskStep(action=Action.TERMINATE, value=app_name(app)) for app in apps), TaskStep(action=Action.HOME)]
    changes = changed_rows(state, evidence, by_key=[ChangeKind.REMOVED])  # a row can be deleted without being opened
    solution = without_leaving(solution) if changes else solution
    usual_turns, usual_seconds = (Task.model_fields[key].default for key in ("max_steps", "timeout_seconds"))
    turns = max(usual_turns, 2 * len(solution) + _SPARE_TURNS)
    tags = like.requires.tags
    if _SANDBOX not in tags and (harm := _harm(changes, state, evidence, like)):
        tags += (_SANDBOX,)
        doubts.append(f'{harm}, so it runs only on a phone with the tag "{_SANDBOX}"')
    task = Task.model_construct(
        id=task_id,
        name=shorten(instruction, _LONGEST_LANDMARK, placeholder="").rstrip(".,") or task_id,
        instruction=instruction,
        app=apps[0] if apps else "",
        requires=like.requires.model_copy(update={"apps": tuple(apps[1:]), "tags": tags}),
        fixtures=like.fixtures,
        setup=like.setup or tuple(fresh),
        checks=(),
        side_effects=SideEffects(
            allow=tuple(row.allowance(count) for row, count in changes.items()),
            never_tap=like.side_effects.never_tap if like.side_effects else (),
        ),
        solution=tuple(solution),
        teardown=like.teardown,
        max_steps=turns,
        timeout_seconds=usual_seconds * turns // usual_turns,
    )
    checks = (*(row.check(count) for row, count in changes.items()), *_on_the_answer(answer, like))
    task = task.model_copy(update={"checks": checks or _on_the_final_page(checker, task, evidence)})
    doubts += filter(None, (state.gap(name) or state.doubt(name) for name in state.diffs))
    doubts += [f"no probe reads {app_name(app)}, so a change there is not seen or undone" for app in state.unobserved]
    private = owners_data(evidence, state, like.fixtures, solution, task.checks)
    return Draft(task, [*doubts, *private], bool(private))


def _harm(changes: Iterable[ChangedRow], state: State, evidence: Evidence, like: Task) -> str:
    """Why cleanup may be unable to undo the task, which the audit and every attempt would repeat; empty if it can."""
    for row in changes:
        if state.probes[row.probe].sent:
            return f"it changes {row.probe}, which cannot be undone"
        texts = [text for _, text in row.fields]
        if row.kind is not ChangeKind.ADDED and any(owners_rows(evidence, state, like.fixtures, texts)):
            return "it changes a row that no fixture made"
    return ""


def _apps(evidence: Evidence) -> Iterator[str]:
    return (evidence.frames[step.frame_after].app for step in evidence.steps if step.frame_after is not None)


def _on_the_answer(answer: str, like: Task) -> list[Check]:
    """An agent may have answered in a sentence, so the checks that its answer passed are kept."""
    if not answer:
        return []
    own = Check.model_validate({"kind": "answer_is", "value": answer, "type": likely_type(answer) or "text"})
    return [check for check in like.checks if check.kind in ANSWER_KINDS] or [own]


def _on_the_final_page(checker: Checker, task: Task, evidence: Evidence) -> tuple[Check, ...]:
    """Checks that are true of the last screen and of no earlier one, for a task that changes no row."""
    state, entered = checker.state(evidence), entered_values(evidence)
    if not (final := evidence.final):
        return ()
    screen = evidence.screen(final)

    def holds(check: Check) -> bool:
        return bool(checker.evaluate(check, View(task, evidence, final, state)).holds)

    def shortcut(some: list[Check]) -> float:
        """The first step after which these checks are all true; infinite if that is only at the end."""
        candidate = task.model_copy(update={"checks": tuple(some)})
        if checker.starts_solved(candidate, evidence) or app_that_suffices(candidate, evidence):
            return 0
        return step.step if (step := passing_stop(checker, candidate, evidence)) else float("inf")

    checks = list(filter(holds, [Check(kind="foreground_app", text=final.app), *_on_the_page(screen, entered)]))
    landmarks = filter(holds, _landmarks(evidence, screen))
    # No frame lies between typing and its Return, so nothing below would notice that the Return is not checked.
    if task.solution[-1].action is Action.TYPE and task.solution[-1].submit:
        checks += islice((check for check in landmarks if not _holds_one(check.text, entered)), 1)
    for check in landmarks:
        if (so_far := shortcut(checks)) == float("inf"):
            break
        if shortcut([*checks, check]) > so_far:
            checks.append(check)
    return tuple(checks)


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
    """Candidate checks, best first: texts that the last step brought up, other texts of the page, and then taps."""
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
