"""Errors that every package may raise, what the pipeline does after each fault, and helpers that word messages."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from enum import IntEnum, StrEnum
from typing import Self

_MOST_SUGGESTED = 3
_MOST_LISTED = 25


class InputError(Exception):
    """Something a user wrote or asked for is wrong. Each problem names its place and its cause."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


class Answers(IntEnum):
    """What a phone can still do after a fault. Each level includes those before it."""

    NOTHING = 0
    SCREENSHOTS = 1
    READS = 2
    ACTIONS = 3


@dataclass(frozen=True)
class FaultPolicy:
    """What the pipeline does after a fault. By default the attempt is an `error`, and the entry is tried again."""

    answers: Answers = Answers.ACTIONS
    """What the phone can still do, which decides what evidence is captured after the fault."""
    counts_toward_tries: bool = True
    """The attempt counts toward `tries`, the sweep's limit on attempts at one entry."""
    scored_if_late: bool = True
    """If the fault comes after the final screen was saved, the attempt is still graded where its evidence allows."""
    repeats_request: bool = False
    """The request to the model is sent again before the attempt is given up."""
    restarts: bool = False
    """The phone's restart command is run before the next attempt."""
    needs_person: bool = False
    """Trying again cannot help, so the sweep stops using the phone or the agent at once."""
    advice: str = ""
    """What a person should do if the fault stays. Empty if the fault's own message already says that."""
    agents_own: bool = False
    """The agent caused it, so it is not an `error`. It is graded as if the agent had given up, and never retried."""


def _restart(answers: Answers, advice: str = "") -> FaultPolicy:
    return FaultPolicy(answers, restarts=True, advice=advice)


_START_AGAIN = "start WebDriverAgent again, and the phone if that does not help"


class FaultReason(StrEnum):
    """Every kind of fault. Each has the name that is stored for it, and a policy if the default does not fit."""

    policy: FaultPolicy

    def __new__(cls, stored: str, policy: FaultPolicy | None = None) -> Self:
        reason = str.__new__(cls, stored)
        reason._value_, reason.policy = stored, policy or FaultPolicy()
        return reason

    # The phone, its cable and WebDriverAgent.
    WDA_UNREACHABLE = (
        "wda_unreachable",
        _restart(Answers.NOTHING, "check the cable and the port forward, and start WebDriverAgent again"),
    )
    WDA_TIMEOUT = "wda_timeout", _restart(Answers.SCREENSHOTS, "WebDriverAgent hangs: stop it and start it again")
    WDA_ERROR = "wda_error", _restart(Answers.READS, _START_AGAIN)
    WDA_BAD_REPLY = "wda_bad_reply", _restart(Answers.READS, _START_AGAIN)
    DEAD_INPUT = "dead_input", _restart(Answers.READS, "restart WebDriverAgent, and the phone if that does not help")
    UNREADABLE_SCREEN = "unreadable_screen", _restart(Answers.ACTIONS, _START_AGAIN)
    APP_MISSING = "app_missing", _restart(Answers.READS)
    INTERNAL_ERROR = "internal_error", _restart(Answers.READS)
    SESSION_LOST = "session_lost", FaultPolicy(advice=_START_AGAIN)
    SCREEN_LOCKED = "screen_locked", FaultPolicy(advice="set Auto-Lock to Never by hand, and turn Low Power Mode off")
    SYSTEM_PROMPT = (
        "system_prompt",
        FaultPolicy(Answers.READS, advice="answer the prompt by hand, and add it to `prompts` in the device file"),
    )
    PASSCODE_NEEDED = (
        "passcode_needed",
        FaultPolicy(Answers.READS, needs_person=True, advice="unlock the phone by hand, and remove its passcode"),
    )
    WRONG_DEVICE = (
        "wrong_device",
        FaultPolicy(Answers.NOTHING, needs_person=True, advice="check which port leads to which phone"),
    )
    CLAIM_LOST = "claim_lost", FaultPolicy(Answers.NOTHING, scored_if_late=False)
    NOT_THE_OWNER = "not_the_owner", FaultPolicy(Answers.READS)
    FORWARD_FAILED = "forward_failed", FaultPolicy(Answers.NOTHING)
    RUNNER_FAILED = (
        "runner_failed",
        _restart(Answers.NOTHING, "run the device file's `runner` by hand, in the project's folder, until it works"),
    )

    # Appium, and device clouds.
    APPIUM_UNREACHABLE = "appium_unreachable", _restart(Answers.NOTHING, "start Appium again, or check the network")
    SESSION_REFUSED = (
        "session_refused",
        _restart(Answers.NOTHING, "check `capabilities` and the path of `url`, and read the server's log"),
    )
    BAD_CREDENTIALS = (
        "bad_credentials",
        FaultPolicy(Answers.NOTHING, needs_person=True, advice="set the variables that the device file names"),
    )
    WRONG_BACKEND = (
        "wrong_backend",
        FaultPolicy(Answers.NOTHING, needs_person=True, advice="correct `backend` or `url` in the device file"),
    )
    PHONE_CHANGED = (
        "phone_changed",
        FaultPolicy(Answers.NOTHING, advice="find out from the server's log why sessions end early"),
    )

    # Looking for phones on USB.
    TOOL_MISSING = "tool_missing"
    TOOL_FAILED = "tool_failed"
    UNREADABLE_LIST = "unreadable_list"
    NO_PHONES = "no_phones"

    # The task and the sweep.
    SETUP_FAILED = "setup_failed"
    BROKEN_SETUP = "broken_setup"  # the entry was given up, because its task's setup kept failing
    INTERRUPTED = "interrupted", FaultPolicy(counts_toward_tries=False)
    SPEND_CAP = "spend_cap", FaultPolicy(counts_toward_tries=False)

    # An agent's provider or program.
    MISSING_KEY = "missing_key", FaultPolicy(needs_person=True)
    BAD_KEY = "bad_key", FaultPolicy(needs_person=True)
    OUT_OF_CREDIT = "out_of_credit", FaultPolicy(needs_person=True)
    UNKNOWN_MODEL = "unknown_model", FaultPolicy(needs_person=True)
    BAD_SETTINGS = "bad_settings", FaultPolicy(needs_person=True)
    RATE_LIMITED = "rate_limited", FaultPolicy(repeats_request=True)
    PROVIDER_TIMEOUT = "provider_timeout", FaultPolicy(repeats_request=True)
    PROVIDER_UNREACHABLE = "provider_unreachable", FaultPolicy(repeats_request=True)
    PROVIDER_ERROR = "provider_error", FaultPolicy(repeats_request=True)
    PROVIDER_DOWN = "provider_down"  # as reported by a Python agent or a program
    REQUEST_REJECTED = "request_rejected"
    FORBIDDEN = "forbidden"  # HTTP 403, which may be about one request or about the key
    BAD_REPLY = "bad_reply"
    AGENT_DID_NOT_START = "agent_did_not_start", FaultPolicy(needs_person=True)

    # The agent itself, once it has begun.
    AGENT_CRASHED = "agent_crashed", FaultPolicy(agents_own=True)
    AGENT_STALLED = "agent_stalled", FaultPolicy(agents_own=True)
    CONTEXT_WINDOW = "context_window", FaultPolicy(agents_own=True)
    REFUSED = "refused", FaultPolicy(agents_own=True)


def policy_of(stored: str) -> FaultPolicy:
    """The policy for a fault's stored name. A name that this version does not know gets the default policy."""
    try:
        return FaultReason(stored).policy
    except ValueError:
        return FaultPolicy()


class Fault(Exception):
    """Something broke. Unless its policy says that the agent caused it, the attempt is an `error`, never a `fail`."""

    def __init__(self, reason: FaultReason, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}"


class RigFault(Fault):
    """The phone, its cable or WebDriverAgent broke."""


class Interrupted(BaseException):
    """The sweep was told to stop. Not an `Exception`, so an agent's `except Exception` cannot catch it."""


def plural(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def unknown_name_message(what: str, name: str, known: Iterable[str]) -> str:
    """The message for an unknown name. It suggests the nearest valid one."""
    choices = sorted(known)
    folded = {choice.casefold(): choice for choice in choices}
    begun = [key for key in folded if key.startswith(f"{name.casefold()}_")]  # `open` is as near to each `open_...`
    if nearest := begun[:_MOST_SUGGESTED] or get_close_matches(name.casefold(), folded, n=1):
        suggestions = " or ".join(f'"{folded[key]}"' for key in nearest)
        return f'unknown {what} "{name}"; did you mean {suggestions}?'
    if not choices:
        return f'unknown {what} "{name}"; there are none'
    if len(choices) > _MOST_LISTED:
        return f'unknown {what} "{name}"; none of the {len(choices)} known names is similar'
    return f'unknown {what} "{name}"; choose from {", ".join(choices)}'
