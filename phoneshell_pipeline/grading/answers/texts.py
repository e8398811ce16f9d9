"""Names, titles, codes and other text."""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from phoneshell_pipeline.grading.answers import wording
from phoneshell_pipeline.grading.answers.markup import plain, unwrapped
from phoneshell_pipeline.grading.answers.patterns import lazy
from phoneshell_pipeline.grading.answers.times import DateType
from phoneshell_pipeline.grading.answers.values import Mention, ValueType
from phoneshell_pipeline.screen import fold
from phoneshell_pipeline.screen.text import whole_word

_LONGEST_PHRASE, _LONGEST_NAME = 3, 6  # in words; a name has a capital on each
_SENTENCE = lazy(
    r"""(?ix)[\n,;:?()"。、]|[.!][ ]\w+[ ]|[ ][-/|&][ ]|\w{3}/\w{3}|n't\b|[是或]|です|でした
    | \b(?:i|it|its|is|are|was|were|be|has|have|had|he|she|they|you|your|that|there|or|and|not|cannot|unable|unknown
          |says?|said|reads|shows|found|called|titled|named|works|kept|maybe|probably|perhaps|possibly|likely)\b
    | ^the[ ]\p{Ll}(?-i:(?<=\p{Ll})) | (?:^|[ ])(?:in|on|at|by|from|to|with|under)[ ]"""
)
_NAME = r"\p{Lu}\p{Ll}[\w'-]*"
_NAMES = lazy(rf"(?<![\w'-]|\b[Tt]he ){_NAME}(?: {_NAME})*")
_ONE_NAME = lazy(
    rf"(?<=(?:\b(?:is|was|be|and|also|so|but|than)|'s) )(?>{_NAME})(?! \p{{Lu}})"
    rf"|(?<![\w'-]|(?:\p{{Lu}}\w*|\b(?:in|at|on|of|from|the)) ){_NAME}(?<!ed)"
    r"(?= (?:is|was|and|has|takes|uses|works|sent|wrote|kept|made|said|\w+ed)\b)"
)
_PREPOSITION = lazy(r"(?ri)\b(?:in|at|to|by|from) ")
_CAPITALS = lazy(r"\b\p{Lu}{3,}\b(?![/-]?\d)")
_DIGITS = lazy(r"\b\d+(?:\.\d+)*\b")
_CODE = lazy(r"\b(?=[\w/-]*\d)(?=[\w/-]*\p{Lu})[\p{Lu}\d][\p{Lu}\d/-]{3,}\b")
_QUOTED = lazy(r""""([^"\n]{1,80})"|(?<!\w)'([^'\n]{1,80})'(?!\w)|「([^」\n]{1,80})」""")
_YES_OR_NO = lazy(r"(?i)\b(?:yes|no(?! \w))\b")
_WORD_BEFORE = lazy(r"(?r)(?P<word>[\p{Latin}\d]+)(?: |(?P<hyphen>-))")
_WORD_AFTER = lazy(r"(?: |(?P<hyphen>-))(?P<word>[\p{Latin}\d]+)")
_TITLE = lazy(r"(?i)mr|mrs|ms|miss|dr|i|s")
_FUNCTION_WORD = lazy(
    r"(?i)(?:the|an?|it|that|this|there|here|what|which|who|he|she|you|we|they|his|her|your|my|in|on|at|nothing|everything|yes|no"
    r"|by|from|with|under|its|their|name|title|sure|ok|okay|done|thanks|answer)\b"
)


def _key(text: str) -> str:
    return fold(unwrapped(text))


def is_short_phrase(text: str) -> bool:
    """Whether plain text could be a name or a title, as opposed to a sentence or a list."""
    words = (text := unwrapped(text)).split()
    longest = _LONGEST_PHRASE if any(word[0].islower() for word in words) else _LONGEST_NAME
    return 0 < len(words) <= longest and not _SENTENCE.search(text)


def is_candidate(text: str) -> bool:
    """Whether an item of a list could be a guess at the answer."""
    return is_short_phrase(text) and len(text.split()) <= _LONGEST_PHRASE and not _FUNCTION_WORD.match(text.strip())


@dataclass(frozen=True)
class TextType(ValueType[str]):
    rivals: tuple[str, ...] = ()
    """Texts that the task is known to put beside the right one."""

    @property
    def described(self) -> str:
        return "the name or the words asked for"

    def prepare(self, text: str) -> str:
        return plain(text)

    def find(self, text: str) -> Iterator[Mention[str]]:
        if _key(text):
            yield Mention(0, len(text), text, is_short_phrase(text))

    def same(self, given: str, wanted: str) -> bool | None:
        """A part of the wanted text, such as a surname alone, is neither right nor wrong."""
        given, wanted = _key(given), _key(wanted)
        return given == wanted or (None if len(given) > 2 and whole_word(given).search(wanted) else False)

    def may_be_in(self, rest: str, wanted: str) -> bool:
        """A sentence can mean yes without the word, and a name can be written surname first."""
        if _YES_OR_NO.fullmatch(wanted):
            return bool(rest.strip()) and "_" not in rest and not wording.SURRENDER.search(rest)
        first, _, last = wanted.rpartition(" ")
        return bool(first and occurrences(f"{last}, {first}", rest))

    def mentions(self, text: str, wanted: list[str]) -> list[Mention[str]]:
        found = [mention for one in sorted(wanted, key=len, reverse=True) for mention in occurrences(one, text)]
        return self.with_rivals(text, found, wanted)

    def with_rivals(self, text: str, found: list[Mention[str]], wanted: list[str]) -> list[Mention[str]]:
        """Add what looks like these mentions. A known rival or a longer name takes the place of one inside it."""
        known = [mention for rival in self.rivals for mention in occurrences(rival, text)]
        shapes = {*wanted, *(text[mention.start : mention.end] for mention in found)}
        alike = [mention for shape in sorted(shapes) for mention in _shaped_like(shape, text)]
        alike += [mention for hit in found for mention in _placed_like(hit, text)]
        kept: list[Mention[str]] = []
        for mention in (*sorted((*found, *known), key=lambda m: m.start - m.end), *alike):
            if not any(mention.start < other.end and other.start < mention.end for other in kept):
                kept.append(mention)
        return sorted(kept, key=lambda mention: mention.start)


def occurrences(wanted: str, text: str) -> list[Mention[str]]:
    """Where plain text has these whole words, in any letter case."""
    pattern = whole_word(unwrapped(wanted) or wanted)
    return [Mention(*found.span(), wanted) for found in pattern.finditer(text.replace("\n", " "))]


def _shaped_like(wanted: str, text: str) -> Iterator[Mention[str]]:
    """Any text could be a rival, so only what is written the way the wanted text is counts as one."""
    size = len(wanted.split())
    for found in _QUOTED.finditer(text):
        if len(found[0].split()) <= size + 1:
            yield Mention(*found.span(), found[0])
    if _YES_OR_NO.fullmatch(wanted):
        yield from (Mention(*found.span(), found[0]) for found in _YES_OR_NO.finditer(text))
        return
    pattern = next((shape for shape in (_DIGITS, _CODE, _CAPITALS, _NAMES) if shape.fullmatch(wanted)), None)
    alike = list(pattern.finditer(text)) if pattern else []
    if pattern is _NAMES:  # many words have a capital, so a single word counts only where an answer would be
        alike = [*(found for found in alike if size > 1 and " " in found[0]), *_ONE_NAME.finditer(text)]
    yield from (Mention(*found.span(), found[0]) for found in alike if not _FUNCTION_WORD.match(found[0]))


def _placed_like(hit: Mention[str], text: str) -> Iterator[Mention[str]]:
    """Names after the same preposition in another clause, as Madrid is in "it was in Lisbon; it's in Madrid"."""
    if text[hit.start : hit.start + 1].isupper() and (preposition := _PREPOSITION.match(text, 0, hit.start)):
        placed = rf"(?<=(?:^|[,;.] |(?:'s|\b(?:is|are|was|were|be)) )(?i:{preposition[0]})){_NAME}(?: {_NAME})*"
        for found in regex.finditer(placed, text):
            between = text[min(found.end(), hit.end) : max(found.start(), hit.start)]
            if regex.search(r"[,;.]|\b(?:and|but)\b", between) and not DateType().alone(f"1 {found[0]}"):  # "in March"
                yield Mention(*found.span(), found[0])


def is_part_of_a_name(text: str, hit: Mention[str], instruction: str) -> bool:
    """Whether the wanted text is only a part of what was written, as Alex Morgan is of Alex Morgan Jr."""
    bare = is_short_phrase(text)
    for found in (_WORD_BEFORE.match(text, 0, hit.start), _WORD_AFTER.match(text, hit.end)):
        if not found:
            continue
        word, is_name = found["word"], not text[hit.start].islower() and not found["word"][0].islower()
        harmless = _FUNCTION_WORD.match(word) or _TITLE.fullmatch(word) or occurrences(word, instruction)
        starts_sentence = found.start() < hit.start and regex.search(r"(?:^|[.!?:\n] ?)$", text[: found.start()])
        if found["hyphen"] or (not harmless and (bare or (is_name and not starts_sentence))):
            return True
    return False
