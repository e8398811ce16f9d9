"""The time, as every record stores it."""

from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC)
