"""Trying a task's checks on a result that is almost right, such as 15 minutes for 5.

It needs no phone, and must not use one: a near miss of a phone number would send a message to a stranger. The texts
that the solution brought onto the screen are changed in its evidence, and the changed evidence is graded.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import regex

from phoneshell_pipeline.authoring.playback import entered_values, keyed_numbers, picked_values
from phoneshell_pipeline.evidence import Evidence, Outcome, Phase
from phoneshell_pipeline.grading import Checker
from phoneshell_pipeline.grading.causes import Cause
from phoneshell_pipeline.screen import Element, Match, Screen, matches
from phoneshell_pipeline.tasks import Task

_NUMBER = regex.compile(r"\d+(?:[:.,]\d+)*")
_DIGITS = regex.compile(r"[0-9]{1,18}")
_UNTOUCHED = (Phase.BEFORE, Phase.FIRST)
_OTHER_HALF_OF_THE_DAY = {"AM": "PM", "PM": "AM"}
_FAR_DIGITS = str.maketrans("0123456789", "5678901234")


class NearMiss(NamedTuple):
    right: str
    wrong: str
    is_required: bool = True
    """False for typed text that the instruction does not name, which the agent may have been free to choose."""


def passing_near_miss(checker: Checker, task: Task, solved: Evidence) -> NearMiss | None:
    """`solved` is an attempt in which the solution passed. A miss of a required value is returned before any other."""
    entered, keyed = entered_values(solved), keyed_numbers(solved)
    if not (entered or keyed):
        return None
    result = _result(checker, task, solved) or ""

    def passes(right: str, wrong: str) -> bool:
        """Whether the task still passes, although the wrong text has reached its result."""
        # A checker caches rows by tree hash, and every altered copy has the same hashes, so each gets a new checker.
        changed = _result(replace(checker), task, _with_text(solved, right, wrong))
        return changed is not None and changed != result

    # The result may show a number that was computed from the entered ones, such as their product. If the task fails
    # with a very different number in its place, a check reads that number, and so a near miss of it must fail too.
    given = {int(digits) for value in (*entered, *keyed) for digits in _DIGITS.findall(value)}
    derived = [
        number
        for number in dict.fromkeys(_NUMBER.findall(result))
        if given and not given.issuperset(map(int, _DIGITS.findall(number)))
        if not passes(number, number.translate(_FAR_DIGITS))
    ]
    # On a phone, a wrong entered number would change the computed one as well. Replacing one text cannot imitate that,
    # so entered numbers are not varied when there is a computed one.
    shown = [value for value in entered if _pattern(value).search(result) and not (derived and _DIGITS.search(value))]
    picked = picked_values(solved)
    misses = [NearMiss(number, _longer(number)) for number in derived]
    misses += [
        NearMiss(value, wrong, value in picked or matches(value, task.instruction, Match.WORD))
        for value in shown
        for wrong in _near(value)
    ]
    misses.sort(key=lambda miss: not miss.is_required)
    return next((miss for miss in misses if passes(miss.right, miss.wrong)), None)


def _result(checker: Checker, task: Task, evidence: Evidence) -> str | None:
    """The rows that were changed, the wheels left showing, and what the checks found. None unless it passes."""
    verdict = checker.grade(task, evidence)
    if verdict.outcome is not Outcome.PASS or not evidence.final:
        return None
    diffs = checker.state(evidence).diffs.values()
    rows = [change.after for diff in diffs for change, cause in diff.changes if cause is not Cause.DRIFT]
    shown = evidence.screen(evidence.final).of_type("PickerWheel")
    for check in verdict.checks:
        if check.element is not None and check.frame is not None:
            shown.append(evidence.screen(evidence.frames[check.frame]).elements[check.element])
    return "\n".join([*(text for row in rows for text in row.values()), *(text for e in shown for text in e.texts)])


def _near(value: str) -> Iterator[str]:
    if value in _OTHER_HALF_OF_THE_DAY:
        yield _OTHER_HALF_OF_THE_DAY[value]
    elif _DIGITS.fullmatch(value):
        yield _longer(value)
        # Both ways, since there is no minute 60 and no hour 0.
        yield from (f"{number:0{len(value)}}" for number in (int(value) + 1, int(value) - 1) if number >= 0)
    elif places := [found.start() for found in regex.finditer(r"\w", value)]:
        for at in dict.fromkeys((places[-1], places[0])):
            other = str((int(value[at]) + 1) % 10) if value[at].isdecimal() else "z" if value[at] in "qQ" else "q"
            yield value[:at] + other + value[at + 1 :]


def _longer(number: str) -> str:
    """The number with a 1 in front, as a phone would show it: 15 for 5, and 1,423 for 423."""
    if regex.fullmatch(r"\d{3}", number):
        return f"1,{number}"
    return "1" + (number.removeprefix("0") or "0")


def _pattern(value: str) -> regex.Pattern[str]:
    edge, zeros = (r"\d", "0*") if _NUMBER.fullmatch(value) else (r"\w", "")
    if value in _OTHER_HALF_OF_THE_DAY:  # an alarm's row reads "7:35PM"
        edge = r"\p{L}"
    return regex.compile(rf"(?<!{edge}){zeros}{regex.escape(value)}(?!{edge})", regex.IGNORECASE)


def _with_text(solved: Evidence, right: str, wrong: str) -> Evidence:
    """The evidence with one text in the place of another, except in what the phone showed before the agent began."""
    old = {
        text
        for frame in solved.frames
        if frame.phase in _UNTOUCHED
        for element in solved.screen(frame).elements
        for text in element.texts
    }
    pattern, screens = _pattern(right), dict(solved.screens)

    def changed(element: Element) -> Element:
        if element.type == "Key" or not any(map(pattern.search, element.texts)):
            return element
        texts = (element.label, element.name, element.value)
        label, name, value = (text if text in old else pattern.sub(lambda _: wrong, text) for text in texts)
        return element._replace(label=label, name=name, value=value)

    frames = []
    for frame in solved.frames:
        if frame.phase not in _UNTOUCHED and frame.tree_hash:
            original, frame = solved.screen(frame), replace(frame, tree_hash=f"{frame.tree_hash}-changed")
            screens[frame.tree_hash] = screen = Screen(original.source, original.max_depth)
            screen.elements = list(map(changed, original.elements))
        frames.append(frame)
    return replace(solved, frames=frames, screens=screens)
