"""Answers that are several values."""

from itertools import pairwise
from typing import Any

import regex

from phoneshell_pipeline.grading.answers import wording
from phoneshell_pipeline.grading.answers.markup import plain, unwrapped
from phoneshell_pipeline.grading.answers.patterns import lazy
from phoneshell_pipeline.grading.answers.prose import LONGEST, Doubt, Reading, blanked
from phoneshell_pipeline.grading.answers.texts import TextType
from phoneshell_pipeline.grading.answers.values import Mention, ValueType

_JOIN = r"""(?:[\s,;|、&/+•·→"'\[\]]|\b(?:and|then|plus)\b|[和と])"""
_ONLY_JOINS = lazy(rf"(?i)(?:{_JOIN}|[.。])*+")
_SEPARATOR = lazy(r"(?i)(?:[;\n、]|,(?!\d{3}\b| \d{4}\b))(?: ?and\b)?| and | & ")
_NOTE = lazy(r"(?i)\((?!(?:and|or|also|plus|maybe)\b)[^()\n]*\)")
"""Brackets that add no item."""
_LEAD_IN = lazy(
    r"""(?is)(?:.*(?:[:是]|\b(?:are|were|is|was|has|have|contains|shows|lists|found|for|at|need|see)))?[\s"']*"""
)
_TAIL = lazy(
    r"""(?is)["']?(?:[.!。](?!.*\b(?:also|too|as well|plus|others?|another|more)\b).*| (?:are|were)\b[^,;]*)?"""
)
_NOTHING = lazy(r"(?i)none|nothing|nobody|no one|\[\]")


def items_of(value: str) -> list[str]:
    """A list as a task states it: one item on each line, or else with commas between them."""
    items = [item.strip() for item in value.split("\n" if "\n" in value else ",") if item.strip()]
    return [] if len(items) == 1 and _NOTHING.fullmatch(items[0]) else items


def is_bare_list(answer: str, kind: ValueType[Any]) -> bool:
    """Whether this is values with nothing but separators between them."""
    items = [item for item in _SEPARATOR.split(plain(answer)) if item.strip()]
    return _says_nothing(answer) or (bool(items) and all(kind.is_bare(item) for item in items))


def read_list(answer: str, kind: ValueType[Any], wanted: list[Any], ordered: bool) -> Reading:
    """Whether an answer lists the wanted values, each once, and no other."""
    if len(answer) > LONGEST:
        return Doubt.LENGTH
    if not wanted:
        return _says_nothing(answer) or (False if is_bare_list(answer, kind) or not answer.strip() else Doubt.PASSING)
    text = kind.prepare(answer)
    if not isinstance(kind, TextType):
        text = regex.sub(r",(?!\d{3}\b| )", ", ", text)  # else 1,2 is a number with a decimal comma
    free, hits = kind.mentions(text, wanted), list[Mention[Any]]()
    for value in wanted:
        if not (hit := next((mention for mention in free if kind.same(mention.value, value)), None)):
            return Doubt.INCOMPLETE if any(kind.same(m.value, value) is None for m in free) else False
        free.remove(hit)
        hits.append(hit)
    in_text = sorted(hits, key=lambda hit: hit.start)
    right = not ordered or hits == in_text
    around = blanked(text, hits)
    if _ONLY_JOINS.fullmatch(unwrapped(around.replace("_", " "))):
        return right
    if is_bare_list(answer, kind):
        return False
    if wording.SURRENDER.search(around):
        return Doubt.SURRENDER
    if wording.CONTRAST.search(around, in_text[-1].end):
        return Doubt.PASSING
    if any(wording.NEGATION_BEFORE.match(around, h.start) or wording.REJECTED_AFTER.match(around, h.end) for h in hits):
        return Doubt.DENIAL
    joined = all(_ONLY_JOINS.fullmatch(_NOTE.sub("", text[a.end : b.start])) for a, b in pairwise(in_text))
    closed = _LEAD_IN.fullmatch(text[: in_text[0].start]) and _TAIL.fullmatch(
        _NOTE.sub("", text[in_text[-1].end :]).replace(" .", ".").rstrip()
    )
    more = any(mention.start > in_text[0].start for mention in free)
    return right if joined and closed and not more and not wording.HEDGE.search(around) else Doubt.RIVALS


def _says_nothing(answer: str) -> bool:
    return bool(_NOTHING.fullmatch(unwrapped(text := plain(answer)) or text))
