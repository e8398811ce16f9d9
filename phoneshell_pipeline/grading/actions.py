"""What the logged steps could have done to the phone. Only their effects count, never the names of tools."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property

from phoneshell_pipeline.evidence import Effect, Evidence, Frame, Phase, Step
from phoneshell_pipeline.screen import Element, Screen, fold
from phoneshell_pipeline.screen.apps import SYSTEM_APPS

SYSTEM = "com.apple.springboard"
_SYSTEM_APPS = ("", *SYSTEM_APPS)
_AGENT_PHASES = (Phase.FIRST, Phase.STEP, Phase.FINAL)
_UNDERSTOOD = (Effect.TAP, Effect.TYPE, Effect.DRAG, Effect.OPEN, Effect.PRESS, Effect.READ)
_HARMLESS_TARGETS = ("Icon", "SearchField", "TextField", "Key", "PageIndicator")
_KEYS = {"space": " ", "delete": "\b"}


def tapped(step: Step) -> str:
    """The text of the control that a step pressed; empty if it pressed none."""
    return step.target if step.effect in (Effect.TAP, Effect.TYPE) and step.target_type != "PickerWheel" else ""


def is_typing(step: Step) -> bool:
    return step.effect is Effect.TYPE or (step.effect is Effect.TAP and step.target_type == "Key")


def is_opaque(step: Step) -> bool:
    """Whether the log cannot show what a step did. That is so for a link, and for an unknown effect."""
    return bool(step.link) or step.effect not in _UNDERSTOOD


def _touches(step: Step) -> bool:
    if step.ok is False and not (step.changed or step.target) and step.effect in _UNDERSTOOD:
        return False
    if step.effect is Effect.DRAG:  # a sideways one can delete a row, or move a switch or a slider
        return step.sideways or step.target_type == "PickerWheel"
    return step.effect in (Effect.TAP, Effect.TYPE) or is_opaque(step)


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
        key = _KEYS.get(step.target, step.target if len(step.target) == 1 else "")
        for letter in key if step.effect is Effect.TAP else step.typed:
            if letter != "\b":
                letters.append(letter)
            elif letters[-1:] != ["\n"]:  # emptying a field takes nothing from the field before it
                del letters[-1:]
    return [words for line in "".join(letters).splitlines() if (words := fold(line).split())]


class Actions:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.disturbed = evidence.attempt.disturbed

    @cached_property
    def frames(self) -> list[Frame]:
        """The frames that the agent saw."""
        return [frame for frame in self.evidence.frames if frame.phase in _AGENT_PHASES]

    @cached_property
    def apps(self) -> list[str]:
        """The apps that were in front at any step."""
        return list(dict.fromkeys(frame.app for frame in self.frames if frame.app not in _SYSTEM_APPS))

    @cached_property
    def touches(self) -> list[Step]:
        """The steps that could change something."""
        return [step for step in self.evidence.steps if _touches(step) and not self.only_scrolled(step)]

    @cached_property
    def in_overlays(self) -> list[Step]:
        """Touches that can change anything: those in a system overlay or a share sheet, and unknown effects."""
        found, sharing = [], ""
        for step in self.touches:
            if is_opaque(step):
                if not step.link or self._app_touched(step) in _SYSTEM_APPS:
                    found.append(step)
            elif step.app == sharing != "" or (step.app in _SYSTEM_APPS and not self._only_launches(step)):
                found.append(step)
            elif step.target == "Share":
                sharing = step.app
        return found

    @property
    def anywhere(self) -> bool:
        """Whether any app may have been changed, and not only those that were in front."""
        return self.disturbed or bool(self.in_overlays)

    def reaching(self, app: str) -> list[Step]:
        """The touches that could change this app's data."""
        return [step for step in self.touches if self._app_touched(step) == app or step in self.in_overlays]

    @cached_property
    def searches(self) -> list[Step]:
        """The steps that tapped a search field or typed into one."""
        found: list[Step] = []
        searching: dict[str, bool] = {}  # each app keeps its own cursor
        for step in self.touches:
            if step.target_type and step.target_type != "Key":
                searching[step.app] = step.target_type == "SearchField"
            if step.target_type == "SearchField" or (searching.get(step.app) and is_typing(step)):
                found.append(step)
        return found

    def screens_of(self, step: Step) -> tuple[Screen, Screen]:
        """The screens before and after a step. If a fault cut the step short, both are the screen before it."""
        before = step.frame_before or 0
        frames = self.evidence.frames[before], self.evidence.frames[step.frame_after or before]
        return self.evidence.screen(frames[0]), self.evidence.screen(frames[1])

    def standing_before(self, step: Step) -> Step:
        """A step that does nothing, on the screen that this one began on."""
        title = self.screens_of(step)[0].title
        return replace(step, effect=Effect.READ, target=title, target_type="", frame_after=step.frame_before)

    def control(self, step: Step) -> Element | None:
        """What a step tapped, if it was on screen when the step began."""
        shown = self.screens_of(step)[0].of_type(step.target_type)
        return next((e for e in shown if e.text == step.target and e.rect.holds(step.x or 0, step.y or 0)), None)

    def may_have_pressed(self, step: Step, labels: Collection[str]) -> bool:
        """Whether a drag may have pressed a control with one of these folded labels, other than its target."""
        if not (labels and step.path and step.changed):
            return False
        before, start, end = self.screens_of(step)[0], step.path[:2], step.path[2:]
        if step.sideways and any(fold(e.text) in labels and e.rect.holds(*start) for e in before.of_type("Switch")):
            return True
        if not tapped(step) or step.target_type == "Slider":
            return False
        # A finger that rests can open a menu, slide to an item and lift, and no frame shows that menu.
        return not ((control := self.control(step)) and control.rect.holds(*end))

    def only_navigates(self, step: Step) -> bool:
        """A tap on a row or a button that led to another page of the app."""
        if step.effect is not Effect.TAP or step.target_type not in ("Cell", "Button") or step.frame_after is None:
            return False
        titles = {screen.title for screen in self.screens_of(step)}
        return (
            not self.evidence.frames[step.frame_before or 0].alert
            and step not in self.in_overlays
            and len(titles - {""}) == 2
        )

    def only_scrolled(self, step: Step) -> bool:
        """Whether a drag only scrolled the list. Some clients rest a finger first, which looks like a press."""
        if step.effect is not Effect.TAP or not step.path or step.sideways or step.target_type == "Slider":
            return False
        before, after = self.screens_of(step)
        if before.title != after.title or before.scrolled_share is None or after.scrolled_share is None:
            return False
        rows = [
            {(e.label, e.rect) for e in screen.shown if e.label and screen.within(e, "Cell")}
            for screen in (before, after)
        ]
        followed = (after.scrolled_share - before.scrolled_share) * (step.path[1] - step.path[3]) > 0
        return followed and not rows[0] & rows[1]

    def _app_touched(self, step: Step) -> str:
        """The app that a step acted in. For a link, that is the app that it opened, or empty if that was never seen."""
        if not step.link:
            return step.app
        return self.evidence.frames[step.frame_after].app if step.frame_after is not None and step.ok else ""

    def _only_launches(self, step: Step) -> bool:
        """A touch on the home screen or in Spotlight."""
        if step.target_type == "Switch":  # Spotlight offers some settings among its results
            return False
        if step.target_type in _HARMLESS_TARGETS or step.target == "Search" or (step.ok and not step.changed):
            return True
        frame = self.evidence.frames[step.frame_before or 0]
        names = {element.name for element in self.evidence.screen(frame).shown}
        if frame.alert or names & {"SBCoverSheetWindow", "ControlCenterView"}:
            return False
        return "SpotlightSearchField" in names or (step.sideways and "Home screen icons" in names)
