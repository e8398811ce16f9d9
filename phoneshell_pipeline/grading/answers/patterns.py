"""Regexes that are compiled on first use. Compiling them all would slow the start of every command."""

from functools import cached_property
from typing import Any, cast

import regex


class _LazyPattern:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    @cached_property
    def _compiled(self) -> regex.Pattern[str]:
        return regex.compile(self.pattern)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._compiled, name)


def lazy(pattern: str) -> regex.Pattern[str]:
    return cast("regex.Pattern[str]", _LazyPattern(pattern))
