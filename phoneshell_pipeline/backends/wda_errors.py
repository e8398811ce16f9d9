"""The errors in WebDriverAgent's replies. Appium passes them on in the same form."""

from collections.abc import Callable
from typing import Any

from phoneshell_pipeline.device.driver import NoReply, NotPossible, Refused, SessionLost
from phoneshell_pipeline.errors import FaultReason
from phoneshell_pipeline.screen.parse import load_json


class Absent(Refused):
    """There is no such alert or element."""


class Transient(Refused):
    """The same read may well work a moment later."""


# By error code, because the messages change between versions.
_REFUSALS: dict[str, type[Refused]] = {
    **dict.fromkeys(("no such alert", "no such element"), Absent),
    **dict.fromkeys(("invalid element state", "invalid argument"), NotPossible),
    **dict.fromkeys(("stale element reference", "unknown error", "unable to capture screen"), Transient),
}


def value_of(call: str, status: int, content: bytes, reword: Callable[[str], str] = str) -> Any:
    """The value in a reply, or else its error, raised. `reword` is applied to the message before that is cut short."""
    try:
        value = load_json(content)["value"]
    except (ValueError, KeyError, TypeError):
        reason = FaultReason.WDA_BAD_REPLY if status == 200 else FaultReason.WDA_UNREACHABLE
        raise NoReply(reason, f"{call}: HTTP {status}, and not a WebDriverAgent reply") from None
    failure = value if isinstance(value, dict) else {}
    if status == 200 and not failure.get("error"):
        return value
    code = reword(str(failure.get("error") or f"HTTP {status}"))
    if code == "invalid session id":
        raise SessionLost(FaultReason.SESSION_LOST, f"the session ended before {call}")
    raise _REFUSALS.get(code, Refused)(f"{code}: " + f"{call}: {reword(str(failure.get('message', '')))}"[:300])
