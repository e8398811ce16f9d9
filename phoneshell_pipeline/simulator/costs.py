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


class Call(NamedTuple):
    method: str
    route: str
    """Without the session prefix or the query, and with `{e}` for an element's id."""
    cost_seconds: float
