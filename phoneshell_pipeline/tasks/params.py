"""A task's `params`: what each may be, and drawing them from a seed."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from functools import cached_property
from itertools import count
from keyword import iskeyword
from typing import Annotated, Any, Self

import pydantic

from phoneshell_pipeline.base.yaml import Location, Model
from phoneshell_pipeline.errors import unknown_name_message
from phoneshell_pipeline.tasks import expressions
from phoneshell_pipeline.tasks.expressions import Expression
from phoneshell_pipeline.tasks.values import TimeOfDay, Value, as_number, as_text, as_truth, from_choice, quantity

Values = dict[str, Value]

_KINDS = ("between", "one_of", "digits", "value")
_ROUNDS, _REDRAWS = 40, 50
"""How often a draw starts again from the first parameter, and how often each round redraws one to meet its `where`."""
_MAX_EXTREMES = 50


class ParamError(ValueError):
    """A parameter or a placeholder that cannot be worked out, and where in the task file it stands."""

    def __init__(self, location: Location, text: str) -> None:
        super().__init__(text)
        self.location = location


class _Unmet(ParamError):
    """No draw meets a `where`."""


@contextmanager
def at(*location: str | int) -> Iterator[None]:
    """Turns any `ValueError` into a `ParamError` with this place in the file."""
    try:
        yield
    except ParamError:
        raise
    except ValueError as error:
        raise ParamError(location, str(error)) from None


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise ValueError(f'"{name}" cannot be a name in ${{...}}; use letters, digits and underscores')
    if iskeyword(name):
        raise ValueError(f'"{name}" is a reserved word in ${{...}}; choose another name')


def _read_choice(choice: Any) -> Any:
    texts = list(choice.values()) if isinstance(choice, dict) else [choice]
    if not texts or not all(isinstance(text, str | int | float) for text in texts):
        raise ValueError(
            'a choice is a text, or a record of texts such as {city: Oslo, land: Norway}; "" is empty text'
        )
    if any("${" in str(text) for text in texts):
        raise ValueError("a choice cannot hold ${...}; work it out in a parameter of its own")
    if not isinstance(choice, dict):
        return str(choice)
    for name in choice:
        _check_name(name)
    return {name: str(text) for name, text in choice.items()}


Choice = Annotated[str | dict[str, str], pydantic.BeforeValidator(_read_choice)]


class Param(Model):
    """One value that differs from draw to draw. A bare text is short for `value`."""

    model_config = pydantic.ConfigDict(coerce_numbers_to_str=True)

    between: tuple[str, ...] | None = None
    """The lowest and the highest of a range of numbers or of times."""
    step: str = ""
    """The distance between a range's values; for times, in minutes."""
    one_of: Annotated[tuple[Choice, ...], pydantic.Field(min_length=1)] | None = None
    """Texts, or records that all have the same fields."""
    digits: Annotated[int, pydantic.Field(ge=1, le=30)] | None = None
    """The length of a string of digits, which may start with 0."""
    value: str | None = None
    """Not drawn, but worked out from the parameters above it."""
    where: str = ""
    """A condition on this parameter and those above it, which every draw meets."""
    default: str | None = None
    """The value that `check` and `tasks lint` use. To choose a record, give its first field."""

    @pydantic.model_validator(mode="before")
    @classmethod
    def _read_spelling(cls, data: Any) -> Any:
        if isinstance(data, list):
            raise ValueError("a list alone could be choices or a range; write {one_of: [...]} or {between: [...]}")
        return {"value": data} if isinstance(data, str) else data

    @pydantic.model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in _KINDS) != 1:
            raise ValueError("a parameter has exactly one of `between`, `one_of`, `digits` and `value`")
        if self.step and self.between is None:
            raise ValueError("only `between` takes a `step`")
        if not self.drawn and (self.where or self.default is not None):
            raise ValueError("a `value` is not drawn, so it takes no `where` or `default`")
        if len({frozenset(choice) if isinstance(choice, dict) else None for choice in self.one_of or ()}) > 1:
            raise ValueError("the choices must all be texts, or all be records with the same fields")
        _ = self.drawn and self.size, self.stated_default
        return self

    @property
    def drawn(self) -> bool:
        return self.value is None

    @property
    def condition(self) -> Expression | None:
        """`where`, which may be written with or without `${...}` around it."""
        bare = self.where[2:-1] if self.where.startswith("${") and self.where.endswith("}") else self.where
        return expressions.parse(bare) if self.where else None

    @cached_property
    def _range(self) -> tuple[Fraction, Fraction, Fraction, bool]:
        """Its lowest value, its highest, its step, and whether they are minutes of the day."""
        if not self.between or len(self.between) != 2:
            raise ValueError('"between" takes the lowest and the highest value, such as [20, 99]')
        ends = [quantity(end) for end in self.between]
        if type(ends[0]) is not type(ends[1]):
            raise ValueError('"between" takes two numbers or two times, not one of each')
        low, high = (Fraction(end.minutes) if isinstance(end, TimeOfDay) else end for end in ends)
        if low > high:
            raise ValueError(
                f'"between" takes the lowest value first, and {self.between[0]} is above {self.between[1]}'
            )
        times = isinstance(ends[0], TimeOfDay)
        places = 0 if times else max(len(end.partition(".")[2]) for end in self.between)
        step = as_number(self.step) if self.step else Fraction(1, 10**places)
        if step <= 0 or (times and step.denominator != 1):
            raise ValueError('"step" must be above 0, and for times a whole number of minutes')
        return low, high, step, times

    @cached_property
    def size(self) -> int:
        """How many values it can take."""
        if self.between is not None:
            low, high, step, _ = self._range
            return (high - low) // step + 1
        return len(self.one_of) if self.one_of else int(10 ** (self.digits or 0))

    @property
    def is_positive_range(self) -> bool:
        return self.between is not None and self._range[0] > 0

    def nth(self, index: int) -> Value:
        if self.one_of:
            choice = self.one_of[index]
            return from_choice(choice) if isinstance(choice, str) else {k: from_choice(v) for k, v in choice.items()}
        if self.digits:
            return f"{index:0{self.digits}}"
        low, _, step, times = self._range
        return TimeOfDay(int(low + index * step)) if times else low + index * step

    @cached_property
    def stated_default(self) -> "Value | None":
        if (default := self.default) is None:
            return None
        if self.one_of:
            names = [choice if isinstance(choice, str) else next(iter(choice.values())) for choice in self.one_of]
            if default not in names:
                raise ValueError(unknown_name_message("default", default, names))
            return self.nth(names.index(default))
        if self.digits:
            if not re.fullmatch(rf"[0-9]{{{self.digits}}}", default):
                raise ValueError(f'the default "{default}" is not {self.digits} digits')
            return default
        value, (low, _, step, _) = quantity(default), self._range
        index = ((value.minutes if isinstance(value, TimeOfDay) else value) - low) // step
        if not 0 <= index < self.size or self.nth(index) != value:
            raise ValueError(f'the default "{default}" is not one of the values of this range')
        return value


class Params(Model):
    """The `params` of one task. Each may use those above it. Every method raises `ParamError`."""

    params: dict[str, Param]

    def check_names(self) -> None:
        above: list[str] = []
        for name, param in self.params.items():
            with at("params", name):
                _check_name(name)
            with at("params", name, "where" if param.drawn else "value"):
                for expression in self.expressions_of(name):
                    if expression.repeats:
                        raise ValueError(f'"{expressions.EACH}" repeats a step, so it cannot be used here')
                    self.check_uses(expression, [*above, name] if param.drawn else above)
            above.append(name)

    def check_uses(self, expression: Expression, allowed: list[str]) -> None:
        for name in sorted(expression.names.difference(allowed)):
            if name in self.params:
                raise ValueError(f'"{name}" is not known yet; a parameter can use only those above it')
            raise ValueError(unknown_name_message("parameter", name, self.params))

    def expressions_of(self, name: str) -> list[Expression]:
        param = self.params[name]
        return expressions.placeholders(param.value or "") + ([param.condition] if param.condition else [])

    def behind(self, names: set[str]) -> set[str]:
        """These parameters, and all that they are worked out from or must agree with."""
        found = set(names)
        for name in reversed(self.params):
            if name in found:
                found.update(*(expression.names for expression in self.expressions_of(name)))
        return found

    def complete(self, drawn: Mapping[str, Value]) -> Values:
        """The drawn values, and those that are worked out from them."""
        known: Values = {}
        for name, param in self.params.items():
            known[name] = drawn[name] if param.value is None else self._work_out(name, param.value, known)
        return known

    def draw(self, key: str, given: Mapping[str, Value] | None = None) -> Values:
        """Values that depend only on the key. The `given` values are kept, and the rest are drawn."""
        given = given or {}
        for round_number in range(_ROUNDS):
            known: Values = {}
            for name, param in self.params.items():
                if param.value is not None:
                    known[name] = self._work_out(name, param.value, known)
                    continue
                for redraw in range(1 if name in given else _REDRAWS):
                    # A hash, since `random` may change its draws from one Python to the next.
                    hashed = hashlib.sha256(f"{key}|{name}|{round_number}|{redraw}".encode()).digest()
                    known[name] = given[name] if name in given else param.nth(int.from_bytes(hashed) % param.size)
                    if self._meets_its_condition(name, known):
                        break
                else:
                    break
            else:
                return {name: known[name] for name, param in self.params.items() if param.drawn}
            if all(each in given or not self.params[each].drawn for each in self.behind({name})):
                break  # its condition rests on given values alone, so every round would fail alike
        if name in given:
            raise _Unmet(("params", name, "default"), f'the default of "{name}" does not meet its `where`')
        raise _Unmet(("params", name, "where"), f'no draw of "{name}" meets its `where`; loosen it')

    def defaults(self) -> Values:
        """The stated defaults, and a fixed draw for any parameter that has none."""
        stated = {name: p.stated_default for name, p in self.params.items() if p.stated_default is not None}
        return self.draw("default", stated)

    def extremes(self) -> Iterator[Values]:
        """A few draws that between them hold each choice, and both ends of each range, as far as `where` allows."""
        edges = {
            name: range(min(param.size, _MAX_EXTREMES)) if param.one_of else (0, param.size - 1)
            for name, param in self.params.items()
            if param.drawn
        }
        for n in range(max(map(len, edges.values()), default=0)):
            wanted = {name: self.params[name].nth(indexes[n]) for name, indexes in edges.items() if n < len(indexes)}
            try:
                yield self.draw(f"extreme {n}", wanted)
            except _Unmet:
                yield self.draw(f"extreme {n}", {k: v for k, v in wanted.items() if k not in self._constrained})

    @cached_property
    def _constrained(self) -> set[str]:
        return self.behind({name for name, param in self.params.items() if param.where})

    def may_divide_by_zero(self, expression: Expression) -> bool:
        """False if each divisor is a parameter whose choices are all tested at loading, or whose range is above 0."""
        found = [self.params.get(divisor) for divisor in expression.divisors]
        return not all(p and ((p.one_of and p.size <= _MAX_EXTREMES) or p.is_positive_range) for p in found)

    def samples(self) -> Iterator[Values]:
        return (self.draw(f"sample {n}") for n in count())

    def _work_out(self, name: str, text: str, known: Values) -> Value:
        try:
            return expressions.fill(text, known)
        except ValueError as error:
            raise ParamError(("params", name, "value"), f"{error}{self.when(known)}") from None

    def _meets_its_condition(self, name: str, known: Values) -> bool:
        try:
            return not (condition := self.params[name].condition) or as_truth(condition.evaluate(known))
        except ValueError as error:
            raise ParamError(("params", name, "where"), f"{error}{self.when(known)}") from None

    def when(self, known: Mapping[str, Value]) -> str:
        """The drawn values as the end of an error message, such as " (with bill = 50)"."""
        shown = [
            f"{name} = {as_text(next(iter(value.values())) if isinstance(value, dict) else value)}"
            for name, value in known.items()
            if self.params[name].drawn
        ]
        return f" (with {', '.join(shown)})" if shown else ""
