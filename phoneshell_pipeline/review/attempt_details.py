"""Everything that a person needs to decide one attempt, arranged for the page and the terminal."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import orjson

from phoneshell_pipeline.evidence import (
    Attempt,
    CheckResult,
    Effect,
    Evidence,
    Frame,
    Grade,
    Label,
    PastGrade,
    Phase,
    Reflection,
    StateChange,
    Step,
    Store,
    attempt_id,
    current_labels,
)
from phoneshell_pipeline.evidence.judgments import Judgment, current_judgments
from phoneshell_pipeline.grading import Checker
from phoneshell_pipeline.regrading.frozen import checker_for, graded_tasks, instance_of
from phoneshell_pipeline.review.clues import Clue, explain, fields_of
from phoneshell_pipeline.review.offences import offences
from phoneshell_pipeline.review.queue import QueueItem, Ranking
from phoneshell_pipeline.review.regrades import earlier_grades
from phoneshell_pipeline.screen import Rect
from phoneshell_pipeline.tasks import Task

_MARGIN = 7  # points, so that the outline of a full-width row keeps its sides


class Highlight(NamedTuple):
    """A box on a frame, named by its check's number."""

    position: int
    rect: tuple[float, ...]
    tone: str
    """`good` for a true check, `bad` for a false one, `warn` for a clue."""


@dataclass
class Shot:
    """One frame of the filmstrip."""

    frame: Frame
    steps: list[Step] = field(default_factory=list)
    """What the agent did on this screen."""
    outlines: list[Highlight] = field(default_factory=list)

    @property
    def title(self) -> str:
        if self.steps and self.frame.phase is not Phase.FINAL:
            return "; ".join(f"{step.step}. {in_words(step)}" for step in self.steps)
        titles = {Phase.STEP: "after the last step", Phase.SCROLL: "scroll pass", Phase.FAULT: "at the fault"}
        snapshots = {phase: f"snapshot {phase}" for phase in (Phase.BEFORE, Phase.AFTER)}
        return (titles | snapshots).get(self.frame.phase, f"{self.frame.phase} frame")


@dataclass(frozen=True)
class AttemptDetails:
    evidence: Evidence
    task: Task | None
    """None for an imported row."""
    grade: Grade | None
    """None for an attempt that a later one replaced."""
    checks: list[CheckResult]
    clues: dict[int, Clue]
    """By the position of the false check that each explains."""
    changes: list[StateChange]
    item: QueueItem | None
    labels: list[Label]
    """All that were ever given, the latest first."""
    judgment: Judgment | None
    earlier: list[PastGrade]
    """The verdicts that re-grades replaced, the latest first."""
    offences: dict[int, str]
    """By step: how it broke a side-effect rule."""

    @property
    def attempt(self) -> Attempt:
        return self.evidence.attempt

    @property
    def label(self) -> Label | None:
        return current_labels(self.labels).get(self.attempt.attempt_id)

    @property
    def is_contradicted(self) -> bool:
        return bool(self.label and self.grade and self.label.is_contradicted(self.grade.outcome))

    @property
    def earlier_attempts(self) -> list[str]:
        """This entry's earlier attempts, which faults ended. Harm that they did counts against this one."""
        attempt = self.attempt
        numbers = () if attempt.reflects else range(1, attempt.try_number)
        return [attempt_id(attempt.sweep, attempt.entry, number) for number in numbers]

    @property
    def takes_label(self) -> bool:
        return bool(self.grade and self.grade.outcome.takes_label and not isinstance(self.grade, Reflection))

    @property
    def actions(self) -> list[Step]:
        """Every step except `done`, in which the agent says whether it succeeded."""
        return [step for step in self.evidence.steps if step.tool != "done"]

    @property
    def key_frame(self) -> int | None:
        """The frame to look at first: that of an offending step, else of a clue or a false check, else the last."""
        frames = [step.frame_before for step in self.actions if step.step in self.offences]
        frames += [clue.frame for clue in self.clues.values()] + [c.frame for c in self.checks if not c.holds]
        frames += [frame.frame for frame in (self.evidence.final, *reversed(self.evidence.frames)) if frame]
        return next((frame for frame in frames if frame is not None), None)

    @property
    def probes(self) -> list[str]:
        """Those that took a whole snapshot afterwards."""
        taken = (one for one in self.evidence.snapshots if one.phase is Phase.AFTER and not one.problem)
        return sorted({snapshot.probe.partition("/")[0] for snapshot in taken})

    @property
    def screen_text(self) -> list[str]:
        final = self.evidence.final
        return [str(element) for element in self.evidence.screen(final).reading_order] if final else []

    def filmstrip(self) -> list[Shot]:
        """The agent's frames and the scroll pass, and any other frame that a check or the judge cites."""
        shots = {frame.frame: Shot(frame) for frame in self.evidence.frames}
        for step in self.actions:
            if step.frame_before in shots:
                shots[step.frame_before].steps.append(step)
        marks = [(c.frame, Highlight(c.position, c.rect, "good" if c.holds else "bad")) for c in self.checks]
        marks += [(clue.frame, Highlight(position, clue.rect, "warn")) for position, clue in self.clues.items()]
        for number, outline in marks:
            if number in shots and outline.rect:
                frame = shots[number].frame
                inside = Rect(_MARGIN, _MARGIN, frame.width - 2 * _MARGIN, frame.height - 2 * _MARGIN)
                if rect := Rect(*outline.rect).clip(inside):
                    shots[number].outlines.append(outline._replace(rect=rect))
        cited = {number for number, _ in marks} | {self.key_frame}
        cited |= {n for item in (self.judgment.marked_items if self.judgment else ()) for n in item.frames}
        final = self.evidence.final

        def adds_something(shot: Shot) -> bool:
            if shot.frame.phase is Phase.STEP and not shot.steps and final and final.screenshot:
                return shot.frame.screenshot != final.screenshot
            return shot.frame.phase not in (Phase.BEFORE, Phase.AFTER)

        return [shot for number, shot in shots.items() if number in cited or adds_something(shot)]


def attempt_details(store: Store, checker: Checker, attempt_id: str, ranking: Ranking | None = None) -> AttemptDetails:
    evidence = store.evidence_of(attempt_id)
    sweep, ids = evidence.attempt.sweep, [attempt_id]
    task = graded_tasks(store, sweep).get(evidence.attempt.task_id)
    checks = sorted(store.read(CheckResult, sweep, ids), key=lambda check: check.position)
    changes, clues, offending = store.read(StateChange, sweep, ids), {}, {}
    if task:
        task = instance_of(task, evidence.attempt)
        own = checker_for(checker, store.sweep(sweep))
        offending = offences(task, evidence, changes, own.probes)
        for check in (check for check in checks if check.holds is False):
            if clue := explain(own, task, evidence, task.checks[check.position - 1], changes):
                clues[check.position] = clue
    return AttemptDetails(
        evidence=evidence,
        task=task,
        grade=next(iter([*store.read(Grade, sweep, ids), *store.read(Reflection, sweep, ids)]), None),
        checks=checks or _imported_checks(evidence.attempt),
        clues=clues,
        changes=changes,
        item=(ranking or Ranking(store, checker)).item(attempt_id),
        labels=sorted(store.read(Label, sweep, ids), key=lambda label: label.labelled_at, reverse=True),
        judgment=current_judgments(store.read(Judgment, sweep, ids)).get(attempt_id),
        earlier=earlier_grades(store, sweep, attempt_id),
        offences=offending,
    )


def _imported_checks(attempt: Attempt) -> list[CheckResult]:
    return [
        CheckResult(
            sweep=attempt.sweep,
            attempt_id=attempt.attempt_id,
            position=position,
            kind=check["kind"],
            expected=check["kind"],
            holds=check["passed"],
            found=check["detail"],
        )
        for position, check in enumerate(orjson.loads(attempt.imported_checks or "[]"), 1)
    ]


def in_words(step: Step) -> str:
    """Such as `tap General`. It goes by what reached the phone, since coordinates tell a reader nothing."""
    try:
        arguments = orjson.loads(step.arguments)
    except orjson.JSONDecodeError:
        arguments = None
    if not isinstance(arguments, dict):
        return f"{step.tool} {step.arguments}"
    if "route" in arguments and (app := re.search(r'bundleId":"([^"]+)"', step.arguments)):
        return f"{step.tool} {app[1]}"  # a request for a WebDriverAgent session names it deep in its capabilities
    if not arguments.keys() & {"name", "button", "direction"}:  # else the agent's own word says more
        seconds = arguments.get("hold_seconds")
        held = f" (held {seconds} s)" if seconds else ""
        if step.path and (step.effect is Effect.TAP or "text" not in arguments):
            across, down = step.path[2] - step.path[0], step.path[3] - step.path[1]
            way = ("left", "right")[across > 0] if abs(across) > abs(down) else ("up", "down")[down > 0]
            return f"drag {step.target} {way}{held}" if step.target else f"drag {way}{held}"
        if step.effect is Effect.TAP and step.target:
            return f"tap {step.target}{held}"
        if step.effect is Effect.TYPE and "text" not in arguments:
            return "type " + step.typed.replace("\n", "⏎").replace("\b", "⌫")
    given = [(key, value) for key, value in arguments.items() if value not in ("", None) and value is not False]
    parts = [
        value if n == 0 and isinstance(value, str) else f"({key}: {'true' if value is True else value})"
        for n, (key, value) in enumerate(given)
    ]
    return " ".join([step.tool, *parts])


def row_in_words(row: str) -> str:
    """The `before` or `after` of a state change."""
    return ", ".join(f"{key}: {value}" for key, value in fields_of(row).items() if value)
