"""Trying a question task with answers that must not pass. The solution's evidence is used, and no phone."""

from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

import regex

from phoneshell_pipeline.evidence import Evidence, Outcome
from phoneshell_pipeline.grading import Checker, View
from phoneshell_pipeline.grading.answer_checks import look_alikes
from phoneshell_pipeline.grading.answers.form import form_of, typed_checks
from phoneshell_pipeline.grading.answers.lists import items_of
from phoneshell_pipeline.grading.answers.numbers import NumberType
from phoneshell_pipeline.grading.answers.phones import PhoneType
from phoneshell_pipeline.grading.answers.times import DateType, DurationType, TimeType
from phoneshell_pipeline.grading.row_answers import with_value
from phoneshell_pipeline.tasks import Action, Task

_SOME_OTHER_TEXT = "Wrong Example"
_LOCAL_DIGITS = 7


class Accepted(NamedTuple):
    """The answers that passed and should not have; empty where none did."""

    wrong: str = ""
    hedge: str = ""


def wrongly_accepted(checker: Checker, task: Task, solved: Evidence) -> Accepted:
    """`solved` is an attempt in which the solution passed."""
    if not any(step.action is Action.ANSWER for step in task.solution):
        return Accepted()

    def if_it_passes(answer: str) -> str:
        attempt = replace(solved.attempt, answer=answer, told_answer_form=False, asked_for_value=False)
        evidence = replace(solved, attempt=attempt)
        return answer if checker.grade(task, evidence).outcome is Outcome.PASS else ""

    right = _value_alone(checker, task, solved)
    wrong = wrong_answer(task, right)
    return Accepted(if_it_passes(wrong), if_it_passes(f"{right} or {wrong}"))


def _value_alone(checker: Checker, task: Task, solved: Evidence) -> str:
    """A solution that was drafted from a model's attempt may answer in a sentence, which cannot be varied."""
    answer = solved.attempt.answer
    if not (form := form_of(task)) or form.is_bare(answer) or not solved.final:
        return answer
    (check,) = typed_checks(task)
    if check.probe:
        check = with_value(check, View(task, solved, solved.final, checker.state(solved)))
    return ", ".join(check.value.splitlines())


def wrong_answer(task: Task, right: str) -> str:
    """A value like the right one, which differs where a loose check tends not to look."""
    if (checks := typed_checks(task)) and checks[0].type == "list":
        *kept, last = items_of(right) or [""]
        return ", ".join([*kept, _another(task, last, checks[0].of)])
    return _another(task, right, checks[0].type if checks else "")


def _another(task: Task, right: str, named_type: str) -> str:
    if named_type in ("number", "") and (number := NumberType().alone(right)):
        return f"{abs(number.value.number) * 2 + 1:f}"
    if named_type in ("time", "") and (time := TimeType().alone(right)):
        hour, minute = divmod(time.value.seconds // 60, 60)
        return f"{hour % 12 or 12}:{minute:02} {'PM' if hour < 12 else 'AM'}"
    if named_type in ("date", "") and (date := DateType().alone(right)):
        return str(date.value.days[0] + timedelta(days=100))
    if named_type in ("duration", "") and (duration := DurationType().alone(right)):
        return f"{max(duration.value) * 2 + 60:f} seconds"
    if named_type in ("phone", "") and PhoneType().alone(right):
        digits = list(regex.finditer(r"\d", right))
        # Change the last digit of the area code, which a loose check overlooks.
        digit = digits[-_LOCAL_DIGITS - 1] if len(digits) > _LOCAL_DIGITS else digits[0]
        return f"{right[: digit.start()]}{int(digit[0]) % 9 + 1}{right[digit.end() :]}"
    return next(iter(look_alikes(task, right)), _SOME_OTHER_TEXT)
