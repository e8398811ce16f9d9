"""The check on what the agent said."""

import re
from decimal import Decimal

from phoneshell_pipeline.grading.kinds import Finding, check_kind
from phoneshell_pipeline.grading.view import View
from phoneshell_pipeline.screen import Match, fold, matches, tidy
from phoneshell_pipeline.tasks import Check

_NUMBER = re.compile(r"(?:(?<![\w-])-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?")
_SEPARATOR = re.compile(r"[,;|\n]| / ")
_WRAPPING = " .!\"'*`"


def _numbers(text: str) -> set[Decimal]:
    return {Decimal(number.replace(",", "")) for number in _NUMBER.findall(tidy(text))}


def _is_a_list_of_guesses(answer: str, wanted: str) -> bool:
    """Alternatives joined by "or", or three or more short items, where the wanted answer is not like that itself."""

    def lists(text: str) -> bool:
        items = [item for item in _SEPARATOR.split(text) if item.strip()]
        return " or " in fold(text) or sum(len(item.split()) <= 3 for item in items) >= 3

    return lists(answer) and not lists(wanted)


def _is_a_number(check: Check) -> None:
    if check.match == "number" and not _NUMBER.fullmatch(tidy(check.text)):
        raise ValueError(f'"{check.text}" is not a number; write it like 1234.5')


@check_kind("answer_contains", needs=("text",), takes=("match",), lint=_is_a_number)
def answer_contains(check: Check, view: View) -> Finding:
    answer = view.answer
    said = f'the answer is "{tidy(answer)[:200]}"' if answer.strip() else "there is no answer"
    if check.match == "number":
        wanted = _numbers(check.text)
        # An answer may repeat the question's own numbers: "47 times 9 is 423".
        given = _numbers(answer) - (_numbers(view.task.instruction) - wanted)
        holds, guessing = wanted <= given, len(given) > 1
    elif check.match == "exact":
        holds, guessing = fold(answer).strip(_WRAPPING) == (fold(check.text).strip(_WRAPPING) or None), False
    else:
        holds = matches(check.text, answer, Match(check.match))
        guessing = check.match != "contains" and _is_a_list_of_guesses(answer, check.text.replace("|", ""))
    if holds and guessing:
        return Finding(False, f"{said}, which gives several guesses", negatable=False)
    return Finding(holds, said)
