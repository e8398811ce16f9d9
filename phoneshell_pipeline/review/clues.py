"""Signs, in one attempt's own evidence, that its verdict is wrong. Pure, like grading."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import orjson

from phoneshell_pipeline.evidence import CheckResult, Evidence, Frame, Phase, StateChange, Step
from phoneshell_pipeline.grading import Checker, Finding, View
from phoneshell_pipeline.grading.answer_checks import KINDS as ANSWER_KINDS
from phoneshell_pipeline.grading.answers import plain
from phoneshell_pipeline.grading.checker import CheckerError
from phoneshell_pipeline.screen import Match, Screen, fold, matches
from phoneshell_pipeline.tasks import Check, Task

HINT, PROOF = 1.0, 2.0
"""Points: one for a circumstance, two for a sign that the task was done."""

_ALIKE = 0.8
_ROUNDING = "0.5%"
_NEAREST = 3
_SHORT = 3  # characters: "on", "off" and "no" appear in many instructions
_TOO_SLOW = ("ocr_contains",)  # seconds for each frame


class Reason(NamedTuple):
    """One line of an attempt's score."""

    signal: str
    points: float
    text: str


class Clue(NamedTuple):
    """A place where a false check turns out to be true."""

    signal: str
    text: str
    """Such as `was true after step 3`."""
    frame: int
    rect: tuple[float, ...] = ()


def explain(
    checker: Checker, task: Task, evidence: Evidence, check: Check, changes: Sequence[StateChange]
) -> Clue | None:
    """The best sign that the agent did what this false check was meant to see."""
    if not (final := evidence.final) or check.kind in _TOO_SLOW:
        return None
    state = checker.state(evidence)

    def holds(check: Check, frame: Frame | None, seen: Evidence = evidence) -> Finding | None:
        try:
            finding = checker.evaluate(check, View(task, seen, frame, state)) if frame else None
        except CheckerError:
            return None
        return finding if finding and finding.holds else None

    def clue(signal: str, text: str, frame: Frame, finding: Finding, outlined: bool = True) -> Clue:
        rect = tuple(finding.element.rect) if finding.element and outlined else ()
        return Clue(signal, text, frame.frame if finding.frame is None else finding.frame, rect)

    # What was already true before the agent started is no sign that it did the task.
    screen, first = evidence.screen(final), evidence.first
    if not check.negate:
        for near, wording in _near_checks(check, View(task, evidence, final), changes):
            if (finding := holds(near, final)) and not holds(near, first):
                return clue("near_match", f"is nearly true: {wording or finding.found}", final, finding)
    if check.count is not None or holds(check, first):  # a count that is too high was right on the way there
        return None
    if not check.negate:
        for frame in evidence.in_phase(Phase.SCROLL):
            if finding := holds(check, frame):
                return clue("scroll_pass", "is true once the page is scrolled", frame, finding)
        unveiled = _unveiled(evidence, first, final)
        if (finding := holds(check, final, unveiled)) and not holds(check, first, unveiled):
            return clue("hidden", f"is true on a hidden element: {finding.found}", final, finding, outlined=False)
    for step in reversed(evidence.steps):
        if step.frame_after is None or step.frame_after >= min(final.frame, len(evidence.frames)):
            continue
        frame = evidence.frames[step.frame_after]
        # A negated check is true on almost any other page, so only the same page counts.
        if check.negate and (frame.app, evidence.screen(frame).title) != (final.app, screen.title):
            continue
        if finding := holds(check, frame):
            return clue("held_earlier", f"was true after step {step.step}", frame, finding)
    return None


def _unveiled(evidence: Evidence, *frames: Frame | None) -> Evidence:
    """The evidence as if every element of these frames were on screen."""
    screens = {}
    for frame in filter(None, frames):
        screen = screens[frame.tree_hash] = Screen(evidence.screen(frame).source, frame.max_depth)
        screen.shown = screen.content
    return replace(evidence, screens=screens)


def _near_checks(check: Check, view: View, changes: Sequence[StateChange]) -> Iterator[tuple[Check, str]]:
    """The check as its author may have meant it. `selected` and `in_field` stay: they tell done from half done."""

    def but(**keys: Any) -> Check:
        # Not `model_copy`, which would carry over the cached wording.
        return Check.model_construct(**{name: getattr(check, name) for name in Check.model_fields} | keys)

    screen, app = view.screen, view.frame.app
    elsewhere = {"tapped": [step.target for step in view.steps]} | {kind: [plain(view.answer)] for kind in ANSWER_KINDS}
    texts = elsewhere.get(check.kind, [text for element in screen.shown if element.depth for text in element.texts])
    for key in ("text", "app"):
        if app and fold(getattr(check, key)) == fold(app):
            yield but(**{key: app}), ""
    if check.kind == "answer_is" and check.type == "number" and "." in check.value:
        yield but(tolerance=_ROUNDING), f"the answer is within {_ROUNDING}, as if rounded"
    if check.ordered:
        yield but(ordered=False), "the answer has the right items in another order"
    if check.element:
        yield but(element=""), ""
    if check.match in ("exact", "word"):
        yield but(match="contains" if check.kind == "element_value" else "word"), ""
    if check.page and _likeness(check.page, screen.title) >= _ALIKE:
        yield but(page=screen.title), f'the page is "{screen.title}"'
    for key in ("text", "value"):
        if not (wanted := getattr(check, key)):
            continue
        if check.kind == "regex_on_screen" or (check.match == "regex" and (key == "value" or not check.value)):
            yield but(**{key: rf"(?i)(?:{wanted}){{i<=2:[^\d\n]}}"}), ""
            continue
        for text in _nearest(wanted, texts):
            yield but(**{key: text}), ""
    rows = [fields_of(change.after or change.before) for change in changes if change.probe == check.probe]
    for key, wanted in check.row.items():
        for text in _nearest(wanted, [row.get(key, "") for row in rows]):
            yield but(row=check.row | {key: text}), ""


def _nearest(wanted: str, texts: Iterable[str]) -> list[str]:
    """The runs of words in these texts that are most like the wanted text."""
    size = len(wanted.split())
    runs = {
        " ".join(words[start : start + length])
        for words in (text.split()[:200] for text in set(texts))
        for length in range(max(size - 1, 1), size + 2)
        for start in range(len(words))
    }
    alike = sorted((-likeness, run) for run in runs if (likeness := _likeness(wanted, run)) >= _ALIKE)
    return [run for _, run in alike if fold(wanted) not in fold(run)][:_NEAREST]


def _likeness(wanted: str, text: str) -> float:
    """From 0 to 1, by letters and digits alone. Other numbers are another thing: 7:30 is not nearly 6:30."""
    if _numbers(wanted) != _numbers(text):
        return 0.0
    first, second = (re.sub(r"\W|(?<![\d.,])0+(?=\d)", "", fold(each)) for each in (wanted, text))
    matcher = SequenceMatcher(None, first, second)
    return matcher.ratio() if first and matcher.real_quick_ratio() >= _ALIKE else 0.0


def _numbers(text: str) -> list[float]:
    return [
        float(number) for number in re.findall(r"(?:(?<!\w)-)?\d+(?:\.\d+)?", re.sub(r",(?=\d{3})", "", fold(text)))
    ]


def fields_of(row: str) -> dict[str, str]:
    """The `before` or `after` of a state change."""
    return {key: str(value) for key, value in orjson.loads(row or "{}").items()}


def asked_for(task: Task, changes: Sequence[StateChange]) -> Reason | None:
    """Whether the agent changed something, and nothing but what the rules allow or the instruction names."""
    rows = [[value for value in fields_of(c.after or c.before).values() if len(value) > _SHORT] for c in changes]
    named = [any(matches(value, task.instruction, Match.WORD) for value in row) for row in rows]
    if not changes or not all(change.allowed or is_named for change, is_named in zip(changes, named, strict=True)):
        return None
    what = f"{changes[0].change} {', '.join(rows[0]) or 'a row'} in {changes[0].probe}"
    return Reason("state_diff", HINT, f"the state diff shows a change that the task asks for: {what}")


def doubts(task: Task, steps: Sequence[Step], checks: Sequence[CheckResult]) -> Iterator[Reason]:
    """Signs that a PASS was not earned."""
    if not task.starts_satisfied and not any(step.changed for step in steps):
        yield Reason("no_action", PROOF, "no step changed the screen")
    for check in checks:
        if check.found.startswith("SearchField") or " in SearchField" in check.found:
            yield Reason("search_field", PROOF, f"{check.expected} rests on a search field: {check.found}")
