"""What each call would cost on a real phone, in seconds."""

from typing import NamedTuple

# Field figures, reported by the phoneshell project from one iPhone on iOS 26.6.
FIELD = {
    "source": 5.8,
    "source without visibility": 0.9,
    "tap": 0.5,  # measured through /actions
    "drag": 1.4,
    "drag through /actions": 19.0,
    "alert": 1.4,  # the slowest seen
    "source with a long list": 24.0,  # of `LONG_LIST_ROWS` alarms
    "source in Control Centre": 20.0,  # 16 to 25, reported by the auto-iphone-uploader project
}
# Our guesses: nobody has measured these.
GUESSED = {
    "trivial": 0.02,
    "read": 0.1,
    "screenshot": 0.3,
    "find": 0.9,
    "session": 1.0,
    "launch": 1.5,
    "terminate": 1.0,
    "button": 0.5,
    "lock": 2.0,
    "typing": 0.5,
    "character": 1 / 60,  # the default typing frequency
    "wheel": 1.0,
}
SECONDS = FIELD | GUESSED
LONG_LIST_ROWS = 640


def read_factor(rows: int, control_centre: bool) -> float:
    """How many times longer than usual a read takes. We guess that it grows evenly, with or without visibility."""
    if control_centre:
        return FIELD["source in Control Centre"] / FIELD["source"]
    return 1 + (FIELD["source with a long list"] / FIELD["source"] - 1) * rows / LONG_LIST_ROWS


class Call(NamedTuple):
    method: str
    route: str
    """Without the session prefix or the query, and with `{e}` for an element's id."""
    cost_seconds: float
