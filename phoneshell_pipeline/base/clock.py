"""The current time in UTC, which is how every record stores times."""

from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC)
