"""Reading prose for words or a regex, where the task names no type."""

from typing import Any

from phoneshell_pipeline.grading.answers.markup import plain
from phoneshell_pipeline.grading.answers.numbers import NumberType
from phoneshell_pipeline.grading.answers.phones import PhoneType
from phoneshell_pipeline.grading.answers.prose import LONGEST, Doubt, Question, Reading, not_repeated, weigh
from phoneshell_pipeline.grading.answers.texts import TextType, occurrences
from phoneshell_pipeline.grading.answers.times import TimeType
from phoneshell_pipeline.grading.answers.values import Mention, ValueType
from phoneshell_pipeline.screen import Match, compile_pattern, tidy
from phoneshell_pipeline.screen.text import REGEX_SECONDS


def read_contained(answer: str, wanted: str, how: Match, question: Question, rivals: tuple[str, ...]) -> Reading:
    """Whether an answer states these words, or a match of this regex."""
    # The answer as it was written comes second, for a check that looks for the markup itself.
    for text in (plain(answer), tidy(answer)):
        if hits := _hits(wanted, how, text):
            break
    else:
        return False
    if len(text) > LONGEST:
        return Doubt.LENGTH
    kinds: tuple[ValueType[Any], ...] = (TimeType(), PhoneType(), NumberType())
    for kind in kinds:  # the rivals of a time are the other times
        found = [m for m in kind.find(text) if m.complete or not isinstance(kind, PhoneType)]
        if covering := [m for m in found if any(m.start <= hit.start and hit.end <= m.end + 1 for hit in hits)]:
            others = [m for m in found if all(kind.same(m.value, hit.value) is False for hit in covering)]
            return weigh(text, covering, not_repeated(others, covering[0], kind, question), question, False)
    words = TextType(rivals)
    mentions = words.with_rivals(text, hits, [])
    if not (hits := [hit for hit in hits if hit in mentions]):
        return Doubt.RIVALS
    others = not_repeated([mention for mention in mentions if mention not in hits], hits[0], words, question)
    return weigh(text, hits, others, question, True)


def _hits(wanted: str, how: Match, text: str) -> list[Mention[str]]:
    if how is Match.WORD:
        return occurrences(tidy(wanted), text)
    found = compile_pattern(wanted).finditer(text.replace("\n", " "), timeout=REGEX_SECONDS)
    return [Mention(*one.span(), one[0]) for one in found]
