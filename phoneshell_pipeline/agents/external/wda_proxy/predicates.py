"""The part of Apple's NSPredicate language that compares an element's attributes with constants."""

import operator
import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any

import regex

from phoneshell_pipeline.agents.external.wda_proxy.messages import WdaFailure
from phoneshell_pipeline.agents.external.wda_proxy.trees import plain_name

Predicate = Callable[[Mapping[str, Any]], bool]
"""Takes what `attributes_of` gives."""

_TOKEN = re.compile(
    r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d+(?:\.\d+)?|[\w.]+|\[[cdCD]+\]|[=!<>]{1,2}|&&|\|\||\S""", re.DOTALL
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "'": "'", '"': '"', "\\": "\\"}
_CONSTANTS = {"TRUE": True, "YES": True, "FALSE": False, "NO": False, "NIL": None, "NULL": None}
_ALWAYS = {"TRUEPREDICATE": True, "TRUE": True, "FALSEPREDICATE": False, "FALSE": False}
_ATTRIBUTES = (
    "type", "name", "label", "value", "placeholderValue", "traits", "enabled", "visible", "selected",
    "x", "y", "width", "height",
)  # fmt: skip
_MATCH_SECONDS = 1


def _matches(text: str, pattern: str) -> bool:
    try:
        return bool(regex.fullmatch(pattern, text, regex.DOTALL, timeout=_MATCH_SECONDS))
    except (regex.error, TimeoutError) as error:
        raise bad_selector(f"the pattern {pattern!r} cannot be used: {error}") from None


def _is_like(text: str, pattern: str) -> bool:
    return _matches(text, "".join({"*": ".*", "?": "."}.get(letter) or re.escape(letter) for letter in pattern))


_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    **dict.fromkeys(("==", "="), operator.eq),
    **dict.fromkeys(("!=", "<>"), operator.ne),
    **dict.fromkeys(("<=", "=<"), operator.le),
    **dict.fromkeys((">=", "=>"), operator.ge),
    "<": operator.lt,
    ">": operator.gt,
    "CONTAINS": operator.contains,
    "BEGINSWITH": str.startswith,
    "ENDSWITH": str.endswith,
    "MATCHES": _matches,
    "LIKE": _is_like,
    "IN": lambda value, among: value in among,
    "BETWEEN": lambda value, ends: len(ends) == 2 and ends[0] <= value <= ends[1],
}


def bad_selector(message: str) -> WdaFailure:
    return WdaFailure("invalid selector", message)


def parse_predicate(text: str) -> Predicate:
    parser = _PredicateParser(text)
    try:
        predicate = parser.either()
    except RecursionError:
        raise bad_selector("the predicate is nested too deeply") from None
    parser.expect("")
    return predicate


class _PredicateParser:
    def __init__(self, text: str) -> None:
        self._text, self._tokens = text, ["", *reversed(_TOKEN.findall(text))]

    def either(self) -> Predicate:
        parts = [self._both()]
        while self._take("OR", "||"):
            parts.append(self._both())
        return lambda attributes: any(part(attributes) for part in parts)

    def expect(self, *tokens: str) -> str:
        if (token := self._tokens[-1].upper()) not in tokens:
            raise self._unexpected()
        self._take(token)
        return token

    def _both(self) -> Predicate:
        parts = [self._single()]
        while self._take("AND", "&&"):
            parts.append(self._single())
        return lambda attributes: all(part(attributes) for part in parts)

    def _single(self) -> Predicate:
        if self._take("NOT", "!"):
            denied = self._single()
            return lambda attributes: not denied(attributes)
        if self._take("("):
            inner = self.either()
            self.expect(")")
            return inner
        if word := self._take(*_ALWAYS):
            return lambda attributes: _ALWAYS[word]
        return self._comparison()

    def _comparison(self) -> Predicate:
        if (name := plain_name(self._tokens[-1])) not in _ATTRIBUTES:
            raise self._unexpected(f"; the attributes are {', '.join(_ATTRIBUTES)}")
        self._tokens.pop()
        how = self.expect(*_COMPARISONS)
        options = self._take("[C]", "[D]", "[CD]", "[DC]")
        wanted = self._constant()
        if how == "MATCHES" and "C" in options:  # folding a pattern would turn \D into \d
            wanted, options = f"(?i){wanted}", options.replace("C", "")
        wanted = _folded(wanted, options)

        def holds(attributes: Mapping[str, Any]) -> bool:
            value = _folded(attributes[name], options)
            if isinstance(wanted, float | bool) and isinstance(value, str) and value.isdecimal():
                value = float(value)  # a switch's value is text, and is often compared with 1
            try:
                return bool(_COMPARISONS[how](value, wanted))
            except TypeError:  # a missing text contains nothing
                return False

        return holds

    def _constant(self) -> Any:
        if self._take("{"):
            items = [self._constant()]
            while self.expect(",", "}") == ",":
                items.append(self._constant())
            return items
        if word := self._take(*_CONSTANTS):
            return _CONSTANTS[word]
        if len(self._tokens[-1]) > 1 and self._tokens[-1][0] in "'\"":
            return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[0]), self._tokens.pop()[1:-1])
        if re.fullmatch(r"-?\d+(\.\d+)?", self._tokens[-1]):
            return float(self._tokens.pop())
        raise self._unexpected()

    def _take(self, *tokens: str) -> str:
        """The next token in capitals, if it is one of these. The empty token at the end is never used up."""
        return self._tokens.pop().upper() if self._tokens[-1] and self._tokens[-1].upper() in tokens else ""

    def _unexpected(self, advice: str = "") -> WdaFailure:
        place = f"at {self._tokens[-1]}" if self._tokens[-1] else "at its end"
        return bad_selector(f"the predicate {self._text!r} cannot be read {place}{advice}")


def _folded(value: Any, options: str) -> Any:
    """The option C ignores case, and D accents."""
    if isinstance(value, list):
        return [_folded(item, options) for item in value]
    if isinstance(value, str) and "D" in options:
        value = "".join(letter for letter in unicodedata.normalize("NFD", value) if not unicodedata.combining(letter))
    return value.casefold() if isinstance(value, str) and "C" in options else value
