"""The parts of a task file that hold `${...}`, kept as they were written, and filling them with one draw."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Any, Self

import pydantic

from phoneshell_pipeline.base.yaml import FreeForm, Location, keyword
from phoneshell_pipeline.tasks import expressions
from phoneshell_pipeline.tasks.expressions import EACH, Expression
from phoneshell_pipeline.tasks.params import ParamError, Params, Values, at
from phoneshell_pipeline.tasks.values import Value, as_text, to_json

STEPS = ("setup", "solution", "teardown")
FILLED = (
    "checks",
    "side_effects",
    "instruction",
    "fixtures",
    *STEPS,
    "starts_satisfied",
    "max_steps",
    "timeout_seconds",
)
"""The keys that may hold placeholders. The others say which task this is and which phones take it."""
_FOR_PEOPLE = ("note", "notes")
_SAMPLES = 300
_FREE_FORM: pydantic.TypeAdapter[dict[str, Any]] = pydantic.TypeAdapter(FreeForm)


@dataclass(frozen=True)
class Template:
    """The keys of a task that contain placeholders. Every method may raise `ParamError`."""

    params: Params
    written: dict[str, Any]
    """The task's keys that hold a placeholder somewhere."""

    @classmethod
    def of(cls, params: Params, data: Mapping[str, Any]) -> Self:
        params.check_names()
        written = {}
        for key, part in data.items():
            for location, text in _texts(part, (key,)) if key != "params" else ():
                with at(*location):
                    if key not in FILLED or (key == "checks" and keyword(location[-1]) in ("kind", "check")):
                        raise ValueError(
                            f'"{key if key not in FILLED else "kind"}" is the same in every draw; remove the ${{...}}'
                        )
                    for expression in expressions.placeholders(text):
                        params.check_uses(expression, list(params.params))
                        if expression.repeats and not (key in STEPS and isinstance(part, list)):
                            raise ValueError(f'"{EACH}" repeats a step, so it cannot be used here')
                written[key] = part
        return cls(params, _with_typed_options(written))

    def placeholders(self, keys: Iterable[str]) -> Iterator[tuple[Location, Expression]]:
        for key in keys:
            for location, text in _texts(self.written.get(key), (key,)):
                yield from ((location, expression) for expression in expressions.placeholders(text))

    def uses(self, keys: Iterable[str]) -> set[str]:
        """The parameters on which these keys of the task depend."""
        return self.params.behind({name for _, expression in self.placeholders(keys) for name in expression.names})

    @cached_property
    def defaults(self) -> Values:
        return self.params.defaults()

    def fill(self, drawn: Values) -> tuple[dict[str, Any], dict[Location, int]]:
        """The keys with their values in place, and for each step, which step of the file it came from."""
        known = self.params.complete(drawn)
        filled: dict[str, Any] = {}
        origins: dict[Location, int] = {}
        for key, part in self.written.items():
            if key not in STEPS or not isinstance(part, list):
                filled[key] = self._fill(part, (key,), known)
                continue
            steps = filled[key] = []
            for index, step in enumerate(part):
                repeated = self._repeats.get((key, index))
                for character in self._text(repeated, (key, index), known) if repeated else [""]:
                    origins[key, len(steps)] = index
                    steps.append(self._fill(step, (key, index), known, character))
        return filled, origins

    def try_divisions(self) -> None:
        """Test risky divisions on many draws, since a divisor may be zero in the middle of a range."""
        is_risky = self.params.may_divide_by_zero
        risky = [(location, expression) for location, expression in self.placeholders(FILLED) if is_risky(expression)]
        own = (expression for name in self.params.params for expression in self.params.expressions_of(name))
        for drawn in islice(self.params.samples(), _SAMPLES if risky or any(map(is_risky, own)) else 0):
            known = self.params.complete(drawn)
            for location, expression in risky:
                self._text(expression, location, known)

    def generalise(self, text: str, drawn: Values) -> str:
        """The text with its placeholder in the place of each value of this draw, so that it reads alike in any draw.

        Where two placeholders have one value, that of a check wins: it tells the right row from its twin.
        """
        known = self.params.complete(drawn)
        names: dict[str, str] = {}
        for location, expression in self.placeholders(("checks", "side_effects", "instruction", "fixtures")):
            if (value := self._text(expression, location, known).casefold()).strip():
                names.setdefault(value, str(expression))
        if not names:
            return text
        whole = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        pattern = rf"(?:(?<!\w)|(?<=\\n))(?<!\d[.:,])(?:{whole})(?![.:,]\d)(?!\w)"
        return re.sub(pattern, lambda found: names.get(found[0].casefold(), found[0]), text, flags=re.IGNORECASE)

    @cached_property
    def _repeats(self) -> dict[Location, Expression]:
        """For each step that uses `each(...)`, that expression."""
        found: dict[Location, Expression] = {}
        for location, expression in self.placeholders(STEPS):
            if expression.repeats and found.setdefault(location[:2], expression).source != expression.source:
                raise ParamError(location, f'a step can be repeated for one "{EACH}" only')
        return found

    def _text(self, expression: Expression, location: Location, known: Values) -> str:
        try:
            return as_text(expression.evaluate(known))
        except ValueError as error:
            raise ParamError(location, f"{error}{self.params.when(known)}") from None

    def _fill(self, part: Any, location: Location, known: Values, character: str = "") -> Any:
        if isinstance(part, dict):
            return {key: self._fill(item, (*location, key), known, character) for key, item in part.items()}
        if isinstance(part, list):
            return [self._fill(item, (*location, n), known, character) for n, item in enumerate(part)]
        if not _holds_a_placeholder(part, location):
            return part
        try:
            value: Value = expressions.fill(part, known, character)
            # A model reads any other key from text, as it does when the file gives the value itself.
            return to_json(value) if _in_options(location) and isinstance(value, Fraction | bool) else as_text(value)
        except ValueError as error:
            raise ParamError(location, f"{error}{self.params.when(known)}") from None


def without_notes(checks: Any) -> Any:
    return [{k: v for k, v in c.items() if keyword(k) != "note"} if isinstance(c, dict) else c for c in checks]


def _in_options(location: Location) -> bool:
    return len(location) > 2 and (location[0], keyword(location[2])) == ("checks", "options")


def _holds_a_placeholder(part: Any, location: Location) -> bool:
    return isinstance(part, str) and "${" in part and not (len(location) <= 3 and keyword(location[-1]) in _FOR_PEOPLE)


def _texts(part: Any, location: Location) -> Iterator[tuple[Location, str]]:
    """The texts under `part` that contain a placeholder, each with its place in the file."""
    if isinstance(part, dict | list):
        for key, item in part.items() if isinstance(part, dict) else enumerate(part):
            yield from _texts(item, (*location, key))
    elif _holds_a_placeholder(part, location):
        yield location, part


def _with_typed_options(written: dict[str, Any]) -> dict[str, Any]:
    """Only the file shows whether a `3` under `options` had quotes, so that is settled before the task is stored."""

    def typed(check: Any) -> Any:
        if not isinstance(check, dict):
            return check
        return {
            key: _FREE_FORM.validate_python(part) if keyword(key) == "options" and isinstance(part, dict) else part
            for key, part in check.items()
        }

    checks = written.get("checks")
    return written | {"checks": list(map(typed, checks))} if isinstance(checks, list) else written
