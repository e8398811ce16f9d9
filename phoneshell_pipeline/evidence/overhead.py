"""What the rig uses a phone for, beside the agent's own calls."""

from collections import Counter
from enum import StrEnum

import orjson


class Purpose(StrEnum):
    """In the order in which they come."""

    LEASE = "lease"  # reaching the phone, Auto-Lock, the two full snapshots, and recovering from a fault
    PROOFS = "proofs"
    PREFLIGHT = "preflight"
    FIXTURES = "fixtures"
    SETUP = "setup"
    FRAMES = "frames"  # the first and the final one
    SCROLL_PASS = "scroll_pass"
    SNAPSHOTS = "snapshots"
    RIG_CHECK = "rig_check"  # ruling out the phone as the cause of a FAIL
    CLEANUP = "cleanup"


def total_overhead(*stored: str) -> Counter[str]:
    """Seconds by purpose, summed over values of an `overhead` column."""
    total: Counter[str] = Counter()
    for text in stored:
        total.update(orjson.loads(text))
    return total


def overhead_json(seconds: Counter[str]) -> str:
    return orjson.dumps({purpose: round(spent, 3) for purpose, spent in seconds.items()}).decode()
