"""What may stand in `${...}`: names, exact arithmetic, times, comparisons and a few functions.

Python's parser reads an expression, and this module alone gives it a meaning. Nothing is ever executed.
"""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any

from phoneshell_pipeline.errors import unknown_name_message
from phoneshell_pipeline.tasks import values
from phoneshell_pipeline.tasks.values import TimeOfDay, Value, as_number, as_text, as_truth, quantity

MAX_LENGTH = 300
EACH = "each"
"""`${each(text)}` repeats its step for each character, so the template handles it and not this module."""

_PLACEHOLDER = re.compile(r"""\$\{((?:[^{}'"]|'[^']*'|"[^"]*")*)\}""")
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
    ast.Div: operator.truediv, ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod,
}  # fmt: skip
_COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt,
    ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
}  # fmt: skip
_FUNCTIONS: dict[str, tuple[Callable[..., Value], range]] = {
    "round": (values.rounded, range(1, 3)),
    "fixed": (values.fixed, range(2, 3)),
    "grouped": (values.grouped, range(1, 2)),
    "abs": (lambda value: abs(as_number(value)), range(1, 2)),
    "min": (lambda *given: min(given, key=_order(given)), range(2, MAX_LENGTH)),
    "max": (lambda *given: max(given, key=_order(given)), range(2, MAX_LENGTH)),
    "sorted": (lambda *given: "\n".join(map(as_text, sorted(given, key=_order(given)))), range(2, MAX_LENGTH)),
    "lower": (lambda value: as_text(value).lower(), range(1, 2)),
    "upper": (lambda value: as_text(value).upper(), range(1, 2)),
    "escape": (lambda value: re.escape(as_text(value)), range(1, 2)),
}
"""Each function, with the numbers of arguments that it accepts."""


@dataclass(frozen=True)
class Expression:
    source: str
    tree: ast.expr
    names: frozenset[str]
    repeats: bool
    """It is `each(...)`, and `tree` is the argument."""
    divisors: tuple[str, ...]
    """What it divides by, constants aside."""

    def evaluate(self, known: Mapping[str, Value]) -> Value:
        """Raises `ValueError`."""
        try:
            return _evaluate(self.tree, known)
        except ZeroDivisionError:
            raise ValueError(f"{self} divides by zero") from None
        except ValueError as error:
            raise ValueError(f"in {self}, {error}") from None

    def __str__(self) -> str:
        return f"${{{self.source}}}"


@lru_cache(maxsize=4096)
def parse(source: str) -> Expression:
    """Raises `ValueError` for anything outside the language."""
    shown = f"${{{(source := source.strip())[:60]}}}"
    if len(source) > MAX_LENGTH:
        raise ValueError(f"{shown} is over the limit of {MAX_LENGTH} characters; give a part of it a name in `params`")
    try:
        tree = ast.parse(f"({source})", mode="eval").body
    except (SyntaxError, ValueError):
        raise ValueError(f"{shown} cannot be read; write a name or a sum, such as ${{bill * 2}}") from None
    repeats = False
    match tree:
        case ast.Call(ast.Name(name), [argument], []) if name == EACH:
            tree, repeats = argument, True
    try:
        names = frozenset(_names(tree))
    except ValueError as error:
        raise ValueError(f"in {shown}, {error}") from None
    divisions = (
        n for n in ast.walk(tree) if isinstance(n, ast.BinOp) and isinstance(n.op, ast.Div | ast.FloorDiv | ast.Mod)
    )
    return Expression(source, tree, names, repeats, tuple(ast.unparse(n.right) for n in divisions if _names(n.right)))


@lru_cache(maxsize=4096)
def split(text: str) -> tuple[str | Expression, ...]:
    """A text's plain stretches and its placeholders, in order. Raises `ValueError`."""
    parts = _PLACEHOLDER.split(text)
    if any("${" in plain for plain in parts[::2]):
        raise ValueError("""a "${" is never closed; for those two characters themselves, write ${'$'}{""")
    return tuple(parse(part) if n % 2 else part for n, part in enumerate(parts) if n % 2 or part)


def placeholders(text: str) -> list[Expression]:
    return [part for part in split(text) if isinstance(part, Expression)]


def fill(text: str, known: Mapping[str, Value], character: str = "") -> Value:
    """A lone placeholder keeps the type of its value, and anything else becomes text. Raises `ValueError`."""
    found = [
        part if isinstance(part, str) else character if part.repeats else part.evaluate(known) for part in split(text)
    ]
    return found[0] if len(found) == 1 else values.bounded("".join(map(as_text, found)))


def _names(node: ast.expr) -> set[str]:
    """The parameters that a tree uses. Raises `ValueError` for a part that has no meaning here."""
    parts: list[ast.expr]
    match node:
        case ast.Name(name):
            return {name}
        case ast.Constant(str() | int() | float()):
            return set()
        case ast.Attribute(part) | ast.UnaryOp(ast.USub() | ast.Not(), part):
            parts = [part]
        case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
            parts = [left, right]
        case ast.Compare(left, signs, others) if all(type(sign) in _COMPARISONS for sign in signs):
            parts = [left, *others]
        case ast.BoolOp(_, parts):
            pass
        case ast.IfExp(test, body, otherwise):
            parts = [test, body, otherwise]
        case ast.Call(ast.Name(name), parts, []):
            if name == EACH:
                raise ValueError(f'"{EACH}" takes one argument, and must be the whole placeholder')
            if name not in _FUNCTIONS:
                raise ValueError(unknown_name_message("function", name, [*_FUNCTIONS, EACH]))
            if len(parts) not in _FUNCTIONS[name][1]:
                raise ValueError(f'"{name}" cannot take {len(parts)} argument{"s" * (len(parts) != 1)}')
        case _:
            raise ValueError(
                f'"{ast.unparse(node)}" is not allowed; use names, + - * / // %, comparisons and if ... else'
            )
    return set().union(*map(_names, parts))


def _evaluate(node: ast.expr, known: Mapping[str, Value]) -> Value:
    match node:
        case ast.Name(name):
            return known[name]
        case ast.Constant(constant):
            return constant if isinstance(constant, str | bool) else Fraction(repr(constant))
        case ast.Attribute(owner, name):
            return values.field_of(_evaluate(owner, known), name)
        case ast.UnaryOp(sign, operand):
            value = _evaluate(operand, known)
            return not as_truth(value) if isinstance(sign, ast.Not) else -as_number(value)
        case ast.BinOp(left, sign, right):
            return _calculate(type(sign), _evaluate(left, known), _evaluate(right, known))
        case ast.Compare(left, signs, others):
            sides = [_evaluate(side, known) for side in (left, *others)]
            return all(map(_compare, signs, sides, sides[1:]))
        case ast.BoolOp(sign, parts):
            return (all if isinstance(sign, ast.And) else any)(as_truth(_evaluate(part, known)) for part in parts)
        case ast.IfExp(test, body, otherwise):
            return _evaluate(body if as_truth(_evaluate(test, known)) else otherwise, known)
        case ast.Call(ast.Name(name), arguments):
            return _FUNCTIONS[name][0](*(_evaluate(argument, known) for argument in arguments))
    raise AssertionError(node)  # `_names` has refused it


def _calculate(sign: type, left: Value, right: Value) -> Value:
    match quantity(left), quantity(right):
        case Fraction() as first, Fraction() as second:
            return values.bounded(Fraction(_ARITHMETIC[sign](first, second)))
        case TimeOfDay(first), TimeOfDay(second) if sign is ast.Sub:
            return Fraction(first - second)
        case TimeOfDay(start), Fraction(denominator=1) as minutes if sign in (ast.Add, ast.Sub):
            return TimeOfDay(_ARITHMETIC[sign](start, int(minutes)) % values.MINUTES_A_DAY)
    raise ValueError("a time takes only + or - whole minutes, or - another time")


def _compare(sign: ast.cmpop, left: Value, right: Value) -> bool:
    if isinstance(sign, ast.Eq | ast.NotEq) and (isinstance(left, dict) or isinstance(right, dict)):
        return _COMPARISONS[type(sign)](left, right)
    key = _order((left, right))
    return _COMPARISONS[type(sign)](key(left), key(right))


def _order(given: tuple[Value, ...]) -> Callable[[Value], Any]:
    """Numbers go by size and times by the clock. Anything else, or a mixture, goes by the alphabet."""
    with suppress(ValueError):
        if len({type(quantity(value)) for value in given}) == 1:
            return quantity
    return lambda value: as_text(value).casefold()
