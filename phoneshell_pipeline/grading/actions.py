"""The action log, read for what it could have done to the phone."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

import orjson

from phoneshell_pipeline.evidence import Evidence, Frame, Phase, Step
from phoneshell_pipeline.screen import fold

SYSTEM = "com.apple.springboard"
_SYSTEM_APPS = ("", SYSTEM, "com.apple.Spotlight")
_AGENT_PHASES = (Phase.FIRST, Phase.STEP, Phase.FINAL)
_TAPS = ("double_tap", "triple_tap", "two_finger_tap")
_ROW_SWIPES = ("swipe_row_left", "swipe_row_right", "page_left", "page_right")
_HARMLESS_TARGETS = ("Icon", "SearchField", "TextField", "Key", "PageIndicator")
_KEYS = {"space": " ", "delete": "\b"}


def arguments(step: Step) -> dict[str, Any]:
    with suppress(orjson.JSONDecodeError):
        if isinstance(given := orjson.loads(step.arguments), dict):
            return given
    return {}


def tapped(step: Step) -> str:
    """The text of the control that a step pressed; empty if it pressed none."""
    if step.tool not in ("tap", "alert", "gesture") or (step.ok is False and not step.target):
        return ""
    if step.tool == "gesture" and arguments(step).get("name") not in _TAPS:
        return ""
    if step.target or step.ok:
        return step.target
    return str(arguments(step).get("text") or "")  # a fault came before the target was noted


def is_sideways(step: Step) -> bool:
    """A swipe that can delete a row, or move a switch or a slider."""
    if step.tool == "swipe":
        return arguments(step).get("direction") in ("left", "right")
    return step.tool == "gesture" and arguments(step).get("name") in _ROW_SWIPES


def is_typing(step: Step) -> bool:
    return step.tool == "type" or (step.tool == "tap" and step.target_type == "Key")


def _touches(step: Step) -> bool:
    if step.ok is False and not step.changed:
        return False
    if step.tool == "gesture" and arguments(step).get("name") in _TAPS:
        return True
    return step.tool in ("tap", "type", "alert", "set_picker") or is_sideways(step)


def typed_lines(steps: Iterable[Step]) -> list[list[str]]:
    """The words of each line that was typed, other than into a search field."""
    letters: list[str] = []
    searching = False
    for step in steps:
        if step.target_type and step.target_type != "Key":
            searching = step.target_type == "SearchField"
            letters.append("\n")
        if searching or not is_typing(step):
            continue
        given = arguments(step)
        if step.tool == "tap":
            text = _KEYS.get(step.target, step.target if len(step.target) == 1 else "")
        else:
            text = "\n" * bool(given.get("clear")) + str(given.get("text", "")) + "\n" * bool(given.get("submit"))
        for letter in text:
            letters[-1:] = [] if letter == "\b" else [*letters[-1:], letter]
    return [words for line in "".join(letters).splitlines() if (words := fold(line).split())]


class Actions:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence

    @cached_property
    def frames(self) -> list[Frame]:
        """What the agent had before it."""
        return [frame for frame in self.evidence.frames if frame.phase in _AGENT_PHASES]

    @cached_property
    def apps(self) -> list[str]:
        """Those that were in front at any step."""
        return list(dict.fromkeys(frame.app for frame in self.frames if frame.app not in _SYSTEM_APPS))

    @cached_property
    def touches(self) -> list[Step]:
        """The steps that could change something."""
        return list(filter(_touches, self.evidence.steps))

    @cached_property
    def in_overlays(self) -> list[Step]:
        """Touches in a system overlay or a share sheet, which can change anything."""
        found, sharing = [], ""
        for step in self.touches:
            if step.app == sharing != "" or (step.app in _SYSTEM_APPS and not self._only_launches(step)):
                found.append(step)
            elif step.target == "Share":
                sharing = step.app
        return found

    def reaching(self, app: str) -> list[Step]:
        """The touches that could change this app's data."""
        return [step for step in self.touches if step.app == app or step in self.in_overlays]

    def only_navigates(self, step: Step) -> bool:
        """A tap on a row or a button that led to another page of the app."""
        if step.tool != "tap" or step.target_type not in ("Cell", "Button") or step.frame_after is None:
            return False
        before, after = (self.evidence.frames[number] for number in (step.frame_before or 0, step.frame_after))
        titles = {self.evidence.screen(frame).title for frame in (before, after)}
        return not before.alert and step not in self.in_overlays and len(titles - {""}) == 2

    def _only_launches(self, step: Step) -> bool:
        """A touch on the home screen or in Spotlight."""
        if step.target_type in _HARMLESS_TARGETS or step.target == "Search" or (step.ok and not step.changed):
            return True
        frame = self.evidence.frames[step.frame_before or 0]
        names = {element.name for element in self.evidence.screen(frame).shown}
        if frame.alert or names & {"SBCoverSheetWindow", "ControlCenterView"}:
            return False
        return "SpotlightSearchField" in names or (is_sideways(step) and "Home screen icons" in names)
