"""Comparing text as a person reading the screen would."""

import unicodedata
from enum import StrEnum
from functools import lru_cache

import regex

REGEX_SECONDS = 2.0

_LOOKALIKES = {
    **dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2015\u2212"), "-"),
    **dict.fromkeys(map(ord, "\u2018\u2019\u201a\u201b\u2032\u02bc"), "'"),
    **dict.fromkeys(map(ord, "\u201c\u201d\u201e\u201f"), '"'),
    0xFFFC: " ",  # iOS puts an object replacement character between a number and its unit
}
_INVISIBLE = regex.compile(r"\p{Cf}")
_SELECTOR = regex.compile(r"\p{Variation_Selector}")  # it only chooses how the character before it is drawn
_SELECTOR_IN_PATTERN = regex.compile(r"\p{Variation_Selector}[?*]?")
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"


class Match(StrEnum):
    """How much of a text the wanted text must be."""

    CONTAINS = "contains"
    WORD = "word"
    EXACT = "exact"
    REGEX = "regex"


def tidy(text: str) -> str:
    """Fold Unicode forms, white space, dashes and quotes, but keep letter case."""
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text).translate(_LOOKALIKES))
    return " ".join(text.split())


@lru_cache(maxsize=4096)
def fold(text: str) -> str:
    """`tidy`, and fold letter case and variation selectors too."""
    return tidy(text if text.isascii() else _SELECTOR.sub("", text)).casefold()


@lru_cache(maxsize=1024)
def whole_word(wanted: str) -> regex.Pattern[str]:
    """Finds tidied text where it is not part of a longer word or number, in any letter case."""

    def continues(edge: str) -> str:
        """What would make one word with this character. Chinese and Japanese put no space between words."""
        if regex.match(r"[\p{Katakana}ー]", edge):
            return r"[\p{Katakana}ー]"
        if regex.match(rf"[{_UNSPACED}]", edge):
            return r"(?!)"
        korean = "" if regex.match(r"\p{Hangul}", edge) else r"\p{Hangul}"  # its particles follow a name directly
        return rf"[^\W{_UNSPACED}{korean}\p{{Variation_Selector}}]"

    wanted = _SELECTOR.sub("", wanted)
    body = "".join(regex.escape(c) + ("" if c.isascii() else f"{_SELECTOR.pattern}?") for c in wanted)
    # "1:00" is not a word of "11:00", nor "5" of "5.5" or "4:5".
    before, after = rf"(?<!{continues(wanted[:1])}|\d[.:,](?=\d))", rf"(?!{continues(wanted[-1:])}|(?<=\d)[.:,]\d)"
    return regex.compile(before + body + after, regex.IGNORECASE | regex.FULLCASE)


@lru_cache(maxsize=1024)
def compile_pattern(pattern: str) -> regex.Pattern[str]:
    """Compile a user's regex for use on tidied text. Raises `ValueError` if it is not one."""

    def literal(found: regex.Match[str]) -> str:
        return regex.escape(unicodedata.normalize("NFKC", found[0]).translate(_LOOKALIKES))

    try:
        # Escaped, because folding turns a full-width bracket or an ellipsis into regex syntax.
        return regex.compile(regex.sub(r"[^\x00-\x7f]+", literal, pattern), regex.MULTILINE)
    except regex.error as error:
        raise ValueError(f'"{pattern}" is not a valid regex: {error}') from None


def search(pattern: str, text: str) -> regex.Match[str] | None:
    """Find a user's regex in tidied text. Raises `TimeoutError` after `REGEX_SECONDS`."""
    found = compile_pattern(pattern).search(text, timeout=REGEX_SECONDS)
    if found or text.isascii() or not _SELECTOR.search(pattern + text):
        return found
    return compile_pattern(_SELECTOR_IN_PATTERN.sub("", pattern)).search(_SELECTOR.sub("", text), timeout=REGEX_SECONDS)


def matches(wanted: str, text: str, how: Match = Match.CONTAINS) -> bool:
    """Whether `text` shows `wanted`. An empty `wanted` matches nothing."""
    if how is Match.REGEX:
        return search(wanted, tidy(text)) is not None
    wanted, text = fold(wanted), fold(text)
    if not wanted or wanted not in text:
        return False
    if how is Match.WORD:
        return whole_word(wanted).search(text) is not None
    return how is Match.CONTAINS or wanted == text
