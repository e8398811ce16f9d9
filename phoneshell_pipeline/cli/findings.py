"""The tables of an attempt's checks and state changes, as `review show`, `tasks try` and `check` print them."""

from collections.abc import Iterable

from phoneshell_pipeline.evidence import CheckResult, StateChange
from phoneshell_pipeline.review.attempt_details import row_in_words

_TRUTH = {True: "true", False: "false", None: "unknown"}
CHECK_HEADERS = ("check", "expected", "found")
CHANGE_HEADERS = ("change", "probe", "before", "after", "")
_ALLOWED = {True: "allowed", False: "not allowed", None: ""}


def check_rows(checks: Iterable[CheckResult]) -> list[tuple[object, ...]]:
    return [(_TRUTH[check.holds], check.expected, check.found) for check in checks]


def change_rows(changes: Iterable[StateChange]) -> list[tuple[object, ...]]:
    return [
        (c.change, c.probe, row_in_words(c.before), row_in_words(c.after), "drift" if c.drift else _ALLOWED[c.allowed])
        for c in changes
    ]
