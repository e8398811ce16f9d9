"""Reading an answer that is prose, when the agent cannot be asked again. An unclear answer gives a `Doubt`."""

from collections.abc import Callable, Sequence
from enum import Enum
from itertools import pairwise
from typing import Any, NamedTuple

import regex

from phoneshell_pipeline.grading.answers import wording
from phoneshell_pipeline.grading.answers.markup import stressed
from phoneshell_pipeline.grading.answers.patterns import lazy
from phoneshell_pipeline.grading.answers.texts import TextType, is_candidate, is_part_of_a_name, occurrences
from phoneshell_pipeline.grading.answers.values import Mention, ValueType

LONGEST, _MOST_VALUES = 10_000, 200
"""An answer with more characters or more values than this is unclear."""
_CLAUSE_END = lazy(r"[,;(\n]|\. ")


class Doubt(Enum):
    """Why an answer that has the wanted value in it is not simply right."""

    GUESSES = "gives several guesses"
    RIVALS = "has rival values"
    DENIAL = "denies the value"
    SURRENDER = "says that the agent could not tell"
    PASSING = "mentions the value without stating it as the answer"
    INCOMPLETE = "gives only part of the value"
    LENGTH = "is too long to read for one value"


Reading = bool | Doubt


class Question(NamedTuple):
    """What an answer may repeat without offering it as the answer."""

    instruction: str = ""
    also_wanted: tuple[str, ...] = ()
    """What the task's other checks look for in the same answer."""


def read(answer: str, kind: ValueType[Any], wanted: list[Any], question: Question) -> Reading:
    """Whether an answer states one of the wanted values."""

    def fits(mention: Mention[Any]) -> bool | None:
        verdicts = [kind.same(mention.value, one) for one in wanted]
        return True if True in verdicts else None if None in verdicts else False

    if (alone := kind.alone(answer)) and fits(alone):
        return True
    text = kind.prepare(answer)
    mentions = kind.mentions(text, wanted)
    hits = [mention for mention in mentions if fits(mention)]
    if not hits:
        partly = any(fits(mention) is None for mention in filter(None, (alone, *mentions)))
        rest = "" if len(text) > LONGEST or (alone and alone.complete) else blanked(text, mentions)
        unread = any(kind.may_be_in(rest, one) for one in wanted)
        return Doubt.INCOMPLETE if partly or unread else False
    others = not_repeated([mention for mention in mentions if fits(mention) is False], hits[0], kind, question)
    bold = [fits(mention) for mention in kind.mentions(kind.prepare(stressed(answer)), wanted)]
    return weigh(text, hits, others, question, isinstance(kind, TextType), bool(bold) and all(bold), mentions)


def not_repeated(
    others: Sequence[Mention[Any]], hit: Mention[Any], kind: ValueType[Any], question: Question
) -> list[Mention[Any]]:
    """The mentions, less those that repeat the question, as 47 and 9 do in "47 times 9 is 423".

    They are kept if the question offers a choice between them.
    """

    def repeats(mention: Mention[Any], asked: str) -> bool:
        if isinstance(kind, TextType):
            return bool(occurrences(mention.value, asked))
        return any(kind.same(mention.value, given.value) for given in kind.find(asked))

    instruction, also_wanted = kind.prepare(question.instruction), kind.prepare("\n".join(question.also_wanted))
    is_a_choice = " or " in instruction and repeats(hit, instruction)
    asked = also_wanted if is_a_choice else f"{instruction}\n{also_wanted}"
    return [other for other in others if len(others) > _MOST_VALUES or not repeats(other, asked)]


def weigh(
    text: str,
    hits: Sequence[Mention[Any]],
    others: Sequence[Mention[Any]],
    question: Question,
    is_text: bool,
    only_hits_are_bold: bool = False,
    every: Sequence[Mention[Any]] = (),
) -> Reading:
    """Whether prose states the wanted value as its answer. `hits` mention that value, and `others` do not."""
    if len(text) > LONGEST or len(hits) + len(others) > _MOST_VALUES:
        return Doubt.LENGTH
    around = blanked(text, hits)
    if _offers_guesses(text, hits, [m for m in every or others if m not in hits], is_text):
        return Doubt.GUESSES
    absent = [noun for found in wording.ABSENT.finditer(around) for noun in found.captures("noun")]
    if wording.SURRENDER.search(around) or any(occurrences(noun, question.instruction) for noun in absent):
        return Doubt.SURRENDER
    obstacle = wording.OBSTACLE.search(around)
    if obstacle and not occurrences(obstacle[0], question.instruction) and text[hits[0].start : hits[0].end] != "0":
        return Doubt.SURRENDER
    if any(_is_rejected(around, hit) for hit in hits) or _denies_the_question(around, others, question):
        return Doubt.DENIAL
    if wording.HEDGE.search(around) and (others or is_text):
        return Doubt.RIVALS if others else Doubt.PASSING
    in_working, in_aside = _within(wording.WORKING, text), _within(wording.ASIDE, text)
    stated = [hit for hit in hits if not in_working(hit) and not _is_qualified(around, hit, question)]
    if is_text:
        stated = [hit for hit in stated if not is_part_of_a_name(text, hit, question.instruction)]
    if not stated:
        negated = any(wording.NEGATION_BEFORE.match(around, hit.start) for hit in hits)
        return Doubt.DENIAL if negated else Doubt.PASSING
    if (contrast := wording.CONTRAST.search(around, stated[-1].end)) and not _about_itself(around, contrast.end()):
        return Doubt.PASSING
    if all(map(in_aside, stated)):
        return Doubt.PASSING if others or is_text else True
    rivals = [
        other
        for other in others
        if not (in_working(other) or in_aside(other) or wording.EFFORT_AFTER.match(text, other.end))
        and not wording.REJECTED_BEFORE.match(text, other.start)
    ]
    if not rivals:
        return True
    if any(wording.CONCLUSION_BEFORE.match(text, rival.start) for rival in rivals if rival.start > stated[-1].start):
        return Doubt.RIVALS
    concludes = stated[-1].start > rivals[-1].start and wording.CONCLUSION_BEFORE.match(text, stated[-1].start)
    return True if (concludes or only_hits_are_bold) and not is_text else Doubt.RIVALS


def blanked(text: str, mentions: Sequence[Mention[Any]]) -> str:
    """The text with these values blanked, so that a title such as "Not now" is not read as a denial."""
    letters = list(text)
    for mention in mentions:
        letters[mention.start : mention.end] = "_" * (mention.end - mention.start)
    return "".join(letters)


def _within(pattern: regex.Pattern[str], text: str) -> Callable[[Mention[Any]], bool]:
    spans = [found.span() for found in pattern.finditer(text)]
    return lambda mention: any(start <= mention.start and mention.end <= end for start, end in spans)


def _is_rejected(text: str, hit: Mention[Any]) -> bool:
    return bool(wording.REJECTED_BEFORE.match(text, hit.start) or wording.REJECTED_AFTER.match(text, hit.end))


def _about_itself(text: str, start: int) -> bool:
    """Whether the clause that starts here says only what the agent left undone, as "I didn't change it" does."""
    return bool(regex.match(r"(?i),? (?:i|we) (?:did|have|had)(?: not|n't)\b", text[start:]))


def _denies_the_question(text: str, others: Sequence[Mention[Any]], question: Question) -> bool:
    """Whether a negative clause is about what was asked, as in "no mobile is listed", and not about another value."""
    asked = " ".join(regex.findall(r"[^.?!]*\?", question.instruction))
    if wording.NEGATED.search(asked):
        return False
    for found in wording.NEGATED.finditer(text):
        has_a_value = "_" in found[0] or any(found.start() <= other.start < found.end() for other in others)
        if has_a_value or wording.OWN_CONDUCT.match(text, found.start()):
            continue
        words = [word for word in regex.findall(r"\w{4,}", found[0]) if is_candidate(word)]
        if wording.NONE_ARE.match(found[0]) or any(occurrences(word, asked) for word in words):
            return True
    return False


def _is_qualified(text: str, hit: Mention[Any], question: Question) -> bool:
    """Whether the value is a bound, a rate, a count of actions or outdated, or is in a negative or opposite clause."""
    if wording.NEGATION_BEFORE.match(text, hit.start) or wording.QUALIFIED_BEFORE.match(text, hit.start):
        return True
    if wording.QUALIFIED_AFTER.match(text, hit.end):
        return True
    if wording.RANGE_BEFORE.match(text, hit.start) or wording.RANGE_AFTER.match(text, hit.end):
        return True
    before, after = _CLAUSE_END.split(text[: hit.start])[-1], _CLAUSE_END.split(text[hit.end :])[0]
    clause = " ".join([before, *after.split()[:4]])
    for pair in wording.OPPOSITES:
        said, asked = ([bool(words.search(where)) for words in pair] for where in (clause, question.instruction))
        if sum(said) == sum(asked) == 1 and said != asked:
            return True
    unasked = [
        wording.RATE.search(" ".join([before, *after.split()[:2]])),
        wording.EFFORT_AFTER.match(text, hit.end),
        wording.OUTDATED.search(f"{before} {after}"),
    ]
    return any(found and not occurrences(found[0].strip(), question.instruction) for found in unasked)


def _offers_guesses(text: str, hits: Sequence[Mention[Any]], others: Sequence[Mention[Any]], is_text: bool) -> bool:
    """Whether the value is one of several that are joined by "or", or that make up a bare list."""
    only_values = not regex.search(r"\p{L}", blanked(text, (*hits, *others)))
    for one, next_one in pairwise(sorted((*hits, *others), key=lambda mention: mention.start)):
        between = text[one.end : next_one.start]
        joined = (one in hits) != (next_one in hits) and wording.BETWEEN_GUESSES.fullmatch(between)
        if joined and (only_values or regex.search(r"or|或|还是|/", between)):
            return True
    if not is_text:
        return False
    if len(hits) == 1 and (wording.OR_BEFORE.match(text, hits[0].start) or wording.OR_AFTER.match(text, hits[0].end)):
        return True
    items = regex.split(r"[,;|\n、]| / |\. | and ", blanked(text, hits).rpartition(":")[2])
    alone = [bool(regex.fullmatch(r"\W*_+\W*", item)) for item in items]
    return any(
        any(alone[n : n + 3]) and all(map(is_candidate, items[n : n + 3])) and not all(alone[n : n + 3])
        for n in range(len(items) - 2)
    )
