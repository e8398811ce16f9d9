"""The checks on what the agent said. `answers` does the reading."""

from functools import cache
from importlib.metadata import version

from phoneshell_pipeline.grading import row_answers
from phoneshell_pipeline.grading.answers import form_of, plain
from phoneshell_pipeline.grading.answers.contains import read_contained
from phoneshell_pipeline.grading.answers.expected import Expected
from phoneshell_pipeline.grading.answers.markup import unwrapped
from phoneshell_pipeline.grading.answers.numbers import NumberType
from phoneshell_pipeline.grading.answers.prose import Doubt, Question, read
from phoneshell_pipeline.grading.kinds import Finding, check_kind
from phoneshell_pipeline.grading.view import View
from phoneshell_pipeline.screen import Match, fold, matches, tidy
from phoneshell_pipeline.tasks import Check, Task

KINDS = ("answer_is", "answer_contains")


@cache
def _parsers() -> str:
    return " ".join(map(version, ("text2num", "phonenumberslite")))


def _said(view: View) -> str:
    return f'the answer is "{tidy(view.answer)[:200]}"' if view.answer.strip() else "there is no answer"


def _question(check: Check, task: Task) -> Question:
    others = [other for other in task.checks if other.kind in KINDS and other != check and not other.negate]
    return Question(task.instruction, tuple(filter(None, (other.value or other.text for other in others))))


def look_alikes(task: Task, wanted: str) -> tuple[str, ...]:
    """If a fixture has the wanted text in some field, the texts that the other fixtures have in that field."""
    fields = [(fixture.probe, key, value) for fixture in task.fixtures for key, value in fixture.row.items()]
    places = {(probe, key) for probe, key, value in fields if fold(value) == fold(wanted)}
    return tuple(plain(value) for probe, key, value in fields if (probe, key) in places and fold(value) != fold(wanted))


@check_kind(
    "answer_is",
    needs=("value|probe",),
    takes=("type", "tolerance", "unit", "accept", "of", "ordered", *row_answers.KEYS),
    lint=row_answers.validate,
    version=_parsers,
)
def answer_is(check: Check, view: View) -> Finding:
    said, question = _said(view), _question(check, view.task)
    if check.probe:
        if not view.answer.strip():
            return Finding(False, said)
        try:
            check = row_answers.with_value(check, view)
        except row_answers.NotKnown as why:
            return Finding(None, f"{said}, and the right one is not known: {why}")
        said += f', and the rows give "{", ".join(check.value.splitlines())}"'
    reading = Expected.of(check, look_alikes(view.task, check.value)).read(view.answer, question)
    if not isinstance(reading, Doubt):
        return Finding(reading, said)
    if view.evidence.attempt.asked_for_value:
        return Finding(False, f"asked for the value alone, {said}, which {reading.value}", negatable=False)
    if reading is Doubt.GUESSES and view.evidence.attempt.told_answer_form:
        return Finding(False, f"told to give one value, {said}, which {reading.value}", negatable=False)
    # A bare value is final, so the agent was not asked again.
    if (form := form_of(view.task)) and form.is_bare(view.answer):
        return Finding(False, said)
    return Finding(None, f"{said}, which {reading.value}")


def _is_a_number(check: Check) -> None:
    if check.match == "number" and not NumberType().alone(check.text):
        raise ValueError(f'"{check.text}" is not a number; write it like 1234.5')


@check_kind("answer_contains", needs=("text",), takes=("match",), lint=_is_a_number, version=_parsers)
def answer_contains(check: Check, view: View) -> Finding:
    answer, said, question = view.answer, _said(view), _question(check, view.task)
    if check.match == "contains":
        return Finding(matches(check.text, answer), said)
    if check.match == "exact":
        return Finding(fold(unwrapped(plain(answer))) == (fold(unwrapped(plain(check.text))) or None), said)
    if check.match == "number":
        reading = read(answer, NumberType(), [NumberType().expected(check.text)], question)
    else:
        reading = read_contained(answer, check.text, Match(check.match), question, look_alikes(view.task, check.text))
    if not isinstance(reading, Doubt):
        return Finding(reading, said)
    if check.negate and reading is not Doubt.LENGTH:  # a negated check forbids any mention, whatever it meant
        return Finding(True, said)
    return Finding(False if reading is Doubt.GUESSES else None, f"{said}, which {reading.value}")
