"""The steps of `setup`, `teardown` and `solution`, in their bare, short and long spellings."""

import re
from collections.abc import Callable
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

import pydantic

from phoneshell_pipeline.base.yaml import Keyword, Model, keyword
from phoneshell_pipeline.errors import unknown_name_message

DIRECTIONS = ("down", "up", "left", "right")
BUTTONS = ("home", "back", "volume_up", "volume_down")
GESTURES = (
    "long_press", "double_tap", "triple_tap", "force_touch", "control_centre", "notification_centre", "app_switcher",
    "spotlight", "swipe_row_left", "swipe_row_right", "pull_to_refresh", "page_left", "page_right", "pinch_in",
    "pinch_out", "flick", "edge_back", "two_finger_tap", "lock",
)  # fmt: skip


class Action(StrEnum):
    HOME = "home"
    TERMINATE = "terminate"
    OPEN_APP = "open_app"
    OPEN_URL = "open_url"
    TAP = "tap"
    TYPE = "type"
    SWIPE = "swipe"
    WAIT = "wait"
    CLEAN_ALARMS = "clean_alarms"
    SCROLL_TO = "scroll_to"
    SET_PICKER = "set_picker"
    SET_TIME = "set_time"
    GESTURE = "gesture"
    PRESS = "press"
    ALERT = "alert"
    WAIT_FOR = "wait_for"
    ANSWER = "answer"


BARE = {Action.HOME, Action.CLEAN_ALARMS, Action.SWIPE, Action.WAIT}
_CHOICES = {Action.SWIPE: DIRECTIONS, Action.PRESS: BUTTONS, Action.GESTURE: GESTURES}
_OPTIONS = {
    Action.TAP: {"or", "within", "element", "nth", "match"},
    Action.TYPE: {"into", "or", "within", "submit", "clear"},
    Action.SCROLL_TO: {"or"},
    Action.WAIT: {"seconds"},
    Action.WAIT_FOR: {"seconds"},
    Action.SET_PICKER: {"wheel"},
    Action.GESTURE: {"on", "or", "within", "element", "nth", "match"},
}
_TARGET_KEYS = {Action.TYPE: "into", Action.GESTURE: "on"}
_TIME = re.compile(r"(\d{1,2})[:.]([0-5]\d)\s?(?:([ap])\.?m\.?)?", re.I)


def hour_and_minute(text: str) -> tuple[int, int]:
    """(16, 25) for `4:25 PM` and for `16:25`. Raises `ValueError` for anything but a time of day."""
    found = _TIME.fullmatch(text.strip())
    if not found or int(found[1]) not in (range(1, 13) if found[3] else range(24)):
        raise ValueError(f'"{text}" is not a time of day; write it as 4:25 PM or 16:25')
    hour = int(found[1]) % 12 + 12 * (found[3].lower() == "p") if found[3] else int(found[1])
    return hour, int(found[2])


def inner_keys(action: Action) -> set[str]:
    """The keys that an action's long form takes."""
    return _OPTIONS.get(action, set()) | (set() if action in BARE - {Action.SWIPE} else {"value", "text"})


class TaskStep(Model):
    """One thing to do on the phone."""

    action: Action
    value: str = ""
    seconds: Annotated[float, pydantic.Field(ge=0, le=3600)] | None = None
    element: str = ""
    """Only elements of this type, such as `Switch`."""
    nth: pydantic.PositiveInt = 1
    """Which of several equal matches, from the top."""
    match: Annotated[Literal["contains", "word", "exact"], Keyword] = "contains"
    """The loosest match that is accepted. A closer match always wins."""
    on: str = ""
    """The text of the element that a gesture acts on."""
    into: str = ""
    """The text of the field to tap before typing."""
    alternatives: tuple[Annotated[str, pydantic.Field(min_length=1)], ...] = pydantic.Field((), alias="or")
    """Other texts that the target may have, as on another version of iOS."""
    within: str = ""
    """The text of the row that holds the target."""
    submit: bool = True
    """Press Return after typing."""
    clear: bool = False
    """Empty the field before typing."""
    wheel: pydantic.NonNegativeInt = 0
    """Which picker wheel to turn. The leftmost is 0."""

    @pydantic.model_validator(mode="before")
    @classmethod
    def _read_spelling(cls, data: Any) -> Any:
        if isinstance(data, str):
            data = {data: None}
        if isinstance(data, dict) and isinstance(data.get("action"), Action):  # built in code
            return data
        if not isinstance(data, dict) or len(data) != 1:
            raise ValueError('a step has exactly one action, such as "- home" or "- tap: General"')
        ((name, given),) = data.items()
        if (name := keyword(name)) not in set(Action):
            raise ValueError(unknown_name_message("action", name, Action))
        action = Action(name)
        if isinstance(given, dict):
            inner = {keyword(key): value for key, value in given.items()}
        else:
            inner = {"seconds" if action is Action.WAIT else "value": given}
        if (text := inner.pop("text", None)) and (action is Action.TYPE or not inner.get("value")):
            inner["value"] = text
        # phoneshell's long form may spell out any of its keys at their defaults.
        inner = {key: value for key, value in inner.items() if value not in (None, "")}
        if action is not Action.WAIT and inner.get("seconds") in ("0", "0.0"):
            del inner["seconds"]
        for key in inner.keys() - inner_keys(action):
            raise ValueError(unknown_name_message(f'"{action}" option', key, inner_keys(action)))
        if isinstance(inner.get("or"), str):
            inner["or"] = [inner["or"]]
        if action in _CHOICES:
            inner["value"] = keyword(inner.get("value", "down" if action is Action.SWIPE else ""))
        return {"action": action, **inner}

    @pydantic.model_validator(mode="after")
    def _check_value(self) -> Self:
        if not self.value and self.action not in BARE:
            raise ValueError(f'"{self.action}" needs a value, as in "- {self.action}: ..."')
        if self.value not in (choices := _CHOICES.get(self.action, (self.value,))):
            raise ValueError(unknown_name_message(f'"{self.action}" value', self.value, choices))
        if (self.alternatives or self.within) and not self.target:
            raise ValueError(f'"or" and "within" describe a target; name it with "{_TARGET_KEYS[self.action]}"')
        if self.action is Action.SET_TIME and "{" not in self.value:  # a placeholder is filled later
            hour_and_minute(self.value)
        return self

    @property
    def target(self) -> str:
        """The text of the element that the step acts on, for the actions that have one."""
        return str(getattr(self, _TARGET_KEYS.get(self.action, "value")))

    @property
    def texts(self) -> tuple[str, ...]:
        """Every text of the step that may hold a placeholder."""
        return (self.value, self.on, self.into, self.within, *self.alternatives)

    def filled(self, fill: Callable[[str], str]) -> Self:
        """A copy with `fill` applied to each of its `texts`."""
        single = {key: fill(getattr(self, key)) for key in ("value", "on", "into", "within")}
        return self.model_copy(update={**single, "alternatives": tuple(filter(None, map(fill, self.alternatives)))})

    @pydantic.model_serializer
    def _write_long_form(self) -> dict[str, dict[str, Any]]:
        fields = type(self).model_fields
        given = {key: value for key, value in self if key != "action" and value != fields[key].default}
        return {self.action.value: {fields[key].alias or key: value for key, value in given.items()}}

    def __str__(self) -> str:
        return f"{self.action}: {self.value}" if self.value else str(self.action)
