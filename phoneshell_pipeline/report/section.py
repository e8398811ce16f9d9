"""One part of a report, as the terminal and the page both show it."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Section:
    title: str
    headers: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    """Each has a cell for each header. A column is a figure, and set flush right, unless it is in `text`."""
    text: Sequence[int] = (0,)
    lines: Sequence[str] = ()
    """Findings, which come before the table."""
    method: str = ""
    whole: bool = False
    """No row may be left out to save room."""
