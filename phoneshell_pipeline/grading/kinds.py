"""What a check kind is: one function behind a decorator."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from phoneshell_pipeline.grading.view import View
from phoneshell_pipeline.screen import Element, compile_pattern
from phoneshell_pipeline.tasks import Check

_EVERY_CHECK = {"kind", "negate", "note", "weight"}


class Finding(NamedTuple):
    """What a check found, before negation."""

    holds: bool | None
    """None when the evidence cannot settle it."""
    found: str = ""
    """What was there, or what is missing."""
    element: Element | None = None
    frame: int | None = None
    """The frame that shows it, if that is not the view's own."""
    negatable: bool = True
    """False when the thing to judge is not there at all, which is a failure with or without `negate`."""


CheckFunction = Callable[[Check, View], Finding | bool | None]


@dataclass(frozen=True)
class CheckKind:
    name: str
    function: CheckFunction
    needs: tuple[str, ...]
    takes: tuple[str, ...] | None
    lint: Callable[[Check], None] | None
    version: Callable[[], str]

    @property
    def short_form_key(self) -> str:
        """The key that `kind: something` fills: `value` if the kind needs that and no `text`."""
        needed = {key for need in self.needs for key in need.split("|")}
        return "value" if "value" in needed and "text" not in needed else "text"

    def validate(self, check: Check) -> None:
        """Refuse, with `ValueError`, a check that lacks a key this kind needs or has one that it would ignore."""
        given = {key for key, value in check.model_dump(exclude_defaults=True).items() if str(value).strip()}
        needed = [set(need.split("|")) for need in self.needs]
        for keys in needed:
            if not keys & given:
                raise ValueError(f'"{self.name}" needs {" or ".join(f"`{key}`" for key in sorted(keys))}')
        if self.takes is not None:
            if unused := given.difference(_EVERY_CHECK, self.takes, *needed):
                raise ValueError(f'"{self.name}" does not use `{min(unused)}`; remove it')
            if check.match == "number" and self.name != "answer_contains":
                raise ValueError('only "answer_contains" takes `match: number`')
        if check.match == "regex":
            for pattern in (check.value or check.text, *check.row.values()):
                compile_pattern(pattern)
        if self.lint:
            self.lint(check)


def check_kind(
    name: str,
    *,
    needs: tuple[str, ...] = (),
    takes: tuple[str, ...] | None = None,
    lint: Callable[[Check], None] | None = None,
    version: Callable[[], str] = str,
) -> Callable[[CheckFunction], CheckKind]:
    """Make a function the check kind `name`. It returns a `Finding`, or just true, false or None for unknown.

    `needs` names the keys that a check must set (`"text|app"` is either), and `takes` the others that it may; without
    `takes` any key is accepted. `lint` raises `ValueError` for a check that makes no sense. `version` names whatever
    the result depends on outside the function's own file, so that grades go stale when it changes.
    """
    return lambda function: CheckKind(name, function, needs, takes, lint, version)
