"""What the doctor reports."""

from dataclasses import dataclass
from enum import StrEnum


class Severity(StrEnum):
    OK = "ok"
    WARNING = "warning"
    PROBLEM = "problem"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Diagnosis:
    """The result of one check."""

    subject: str
    """A phone's name, or whatever else was checked."""
    check: str
    status: Severity
    found: str
    next_step: str = ""
