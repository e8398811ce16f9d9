"""Warnings about tasks that load but may not measure what their author meant."""

import json
import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from phoneshell_pipeline.base.yaml import Location, Problem, Source
from phoneshell_pipeline.device.apps import NAMES, bundle_id
from phoneshell_pipeline.grading import ocr
from phoneshell_pipeline.grading.answers.form import typed_checks
from phoneshell_pipeline.grading.answers.numbers import NumberType
from phoneshell_pipeline.grading.answers.phones import PhoneType
from phoneshell_pipeline.grading.answers.times import DateType, DurationType, TimeType
from phoneshell_pipeline.grading.answers.values import ValueType
from phoneshell_pipeline.screen import fold
from phoneshell_pipeline.tasks import Action, Catalog, Check, Task
from phoneshell_pipeline.tasks.template import FILLED, without_notes

_SHORT = 4
_EXISTENCE_KINDS = ("element_exists", "text_on_screen", "element_exists_anywhere")
_SUBSTRING_KINDS = (*_EXISTENCE_KINDS, "answer_contains", "ocr_contains")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|ember|ober)?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"\b(?:{_MONTH}\.? {_DAY}|{_DAY} {_MONTH}|\d{{4}}-\d\d-\d\d|\d\d?/\d\d?/\d{{2,4}})\b",
    re.IGNORECASE,
)
_HASH_IN_PLAIN_TEXT = re.compile(r"[\s-]*\w+: +[^\s'\"{\[|>#][^#]*\s(#\w.*)")


def lint(catalog: Catalog) -> list[str]:
    """Each warning with its file and line."""
    return [
        f"{catalog.sources[task.id].at(location)}: {warning}"
        for task in catalog.tasks.values()
        for location, warning in warnings_of(task, catalog.sources[task.id])
    ]


def warnings_of(task: Task, source: Source) -> list[Problem]:
    return [*_cut_at_a_hash(source), *_warnings(task)]


def _cut_at_a_hash(source: Source) -> Iterator[Problem]:
    """Text such as `Open order #42`. A comment that was meant as one has a space after its hash."""
    starting_on = {line: location for location, line in source.lines.items()}
    for number, line in enumerate(source.text.split("\n"), 1):
        if number in starting_on and (cut := _HASH_IN_PLAIN_TEXT.match(line)):
            advice = "if it is part of the text, put quotes around the text"
            yield starting_on[number], f'YAML reads "{cut[1].strip()}" as a comment; {advice}'


def bundle_id_advice(task: Task) -> str:
    """Empty unless the task's `app` is a name, which would make every phone skip the task."""
    if not task.app or (known := bundle_id(task.app)) == task.app:
        return ""
    mend = f"write `app: {known}`" if known else "open the app with `devices do`, which prints its id"
    return f"`app` must be a bundle id, and not a name: {mend}"


def _misspelt_apps(task: Task) -> Iterator[Problem]:
    """A `terminate` of an unknown app does nothing, and raises no error, because the app may not be installed."""
    known = {fold(name): name for name in NAMES}
    for part in ("setup", "solution", "teardown"):
        for index, step in enumerate(getattr(task, part)):
            is_unknown = step.action is Action.TERMINATE and fold(step.value) not in known
            for near in get_close_matches(fold(step.value), known, n=1, cutoff=0.8) if is_unknown else ():
                yield (part, index), f'"{step.value}" is not a known app; did you mean "{known[near]}"?'


def _warnings(task: Task) -> Iterator[Problem]:
    if re.search(r"\btell me\b", task.instruction, re.I) and not any("answer" in c.kind for c in task.checks):
        yield ("instruction",), "the instruction asks a question, and no check reads the answer"
    if re.search(r"\b(do not|don.t|never)\b", task.instruction, re.I) and task.side_effects is None:
        yield ("instruction",), "the instruction forbids something, and there is no `side_effects` block to catch it"
    if re.search(r"\b(today|tomorrow|yesterday|tonight)\b", task.instruction, re.I) and (date := _fixed_date(task)):
        yield (
            date[0],
            f'"{date[1]}" is a fixed date, but the instruction names a relative day; take it from `params`',
        )
    if advice := bundle_id_advice(task):
        yield ("app",), advice
    yield from _misspelt_apps(task)
    if task.template:
        for name in [name for name in task.params if name not in task.template.uses(FILLED)]:
            yield ("params", name), f'nothing uses the parameter "{name}"'
        yield from _misspelt_placeholders(task)
    for index, check in enumerate(task.checks):
        place = ("checks", index)
        if check.kind == "ocr_contains" and not ocr.version():
            yield place, f"this check will be ungradable: {ocr.MISSING}"
        if check.kind == "screen_matches" and not check.value.startswith("fp1-"):
            advice = (
                "open the page on a phone, run `phoneshell-pipeline devices inspect NAME`, and copy its fingerprint"
            )
            yield place, f"this is phoneshell's fingerprint, which will be ungradable; {advice}"
        if check in typed_checks(task)[1:]:
            yield place, "with a second `answer_is`, the agent is not told the form or asked again; use `type: list`"
        if check.kind == "answer_is" and (better := _better_type(check)):
            yield place, f'as text, "{check.value}" matches only this spelling; add `type: {better}` if it is one'
        if _names_the_row_that_leads_there(task, check):
            yield place, f'"{check.text}" is also on the page before, as the row that leads there; add `page`'
        if check.kind not in _SUBSTRING_KINDS or check.match != "contains" or check.negate:
            continue
        if check.kind == "answer_contains":
            yield place, "a list of guesses would pass this; use `answer_is`, or add `match: word`, `exact` or `number`"
        elif len(fold(check.text)) <= _SHORT:
            yield place, f'"{check.text}" also matches inside longer words and numbers; add `match: word` or `exact`'
        elif _typed_by_the_agent(task, check.text) and check.in_field is None and not check.element:
            yield place, f'"{check.text}" also matches while it is only typed into a field; add `in_field: false`'


def _misspelt_placeholders(task: Task) -> Iterator[Problem]:
    """Find parameters written in another template language's syntax, which are never filled in."""
    name = rf"((?:{'|'.join(map(re.escape, task.params))})(?:\.\w+)?)"
    pattern = re.compile(rf"\{{\{{ *{name} *\}}\}}|(?<!\$)\{{ *{name} *\}}|\${name}\b")
    for key, part in task.model_dump(mode="json", include=set(FILLED)).items():
        for index, item in enumerate(part) if isinstance(part, list) else [(0, part)]:
            for found in pattern.finditer(json.dumps(item, ensure_ascii=False)):
                meant = "".join(filter(None, found.groups()))
                yield (key, index), f'"{found[0]}" is plain text; write ${{{meant}}} for the value of the parameter'


def _better_type(check: Check) -> str:
    """The type that the value seems to have; empty if the check names a type already."""
    return "" if "type" in check.model_fields_set else likely_type(check.value)


def likely_type(value: str) -> str:
    """The `answer_is` type that fits the value; empty if it is only text."""
    types: dict[str, ValueType[Any]] = {
        "duration": DurationType(),
        "number": NumberType(),
        "time": TimeType(),
        "date": DateType(),
        "phone": PhoneType(),
    }
    return next((name for name, kind in types.items() if kind.is_bare(value)), "")


def _names_the_row_that_leads_there(task: Task, check: Check) -> bool:
    """Whether the only check on the screen is a page's name, which the row that opens the page also shows."""
    on_screen = [each for each in task.checks if each.kind != "foreground_app"]
    narrowed = check.page or check.element or check.selected is not None or check.negate
    if on_screen != [check] or check.kind not in _EXISTENCE_KINDS or narrowed:
        return False
    taps = [fold(step.value) for step in task.solution if step.action is Action.TAP]
    place = rf"{re.escape(fold(check.text))}['\"]? (page|screen|tab|settings|section)\b"
    return taps[-1:] == [fold(check.text)] or bool(re.search(place, fold(task.instruction)))


def _fixed_date(task: Task) -> tuple[Location, str] | None:
    """The first date that is written into a check or a fixture, and so stays the same from day to day."""
    written = task.model_dump(mode="json", exclude_defaults=True) | (task.template.written if task.template else {})
    for key in ("checks", "fixtures"):
        for index, item in enumerate(without_notes(written.get(key, []))):
            if found := _DATE.search(json.dumps(item)):
                return (key, index), found[0]
    return None


def _typed_by_the_agent(task: Task, text: str) -> bool:
    return any(fold(text) in quoted for quoted in re.findall(r"""(?<!\w)['"](.+?)['"](?!\w)""", fold(task.instruction)))
