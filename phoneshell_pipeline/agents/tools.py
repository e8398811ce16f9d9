"""The tools that every agent gets, one class each.

Models are sent the docstrings of these classes and of their fields, so an edit to one changes what is measured.
"""

from dataclasses import replace
from functools import cache
from typing import Annotated, ClassVar, Literal

import pydantic
from pydantic.json_schema import SkipJsonSchema

from phoneshell_pipeline.agents.listing import named
from phoneshell_pipeline.agents.tool_context import ToolContext
from phoneshell_pipeline.agents.tool_schema import Schema
from phoneshell_pipeline.base.yaml import Keyword, Model
from phoneshell_pipeline.device import ActionFailed, ActionResult, Target, verbs
from phoneshell_pipeline.device.gestures import gesture
from phoneshell_pipeline.device.targets import Point
from phoneshell_pipeline.screen import Element, Match
from phoneshell_pipeline.tasks import GESTURES

MAX_HOLD_SECONDS = 10
MAX_WAIT_SECONDS = 60


class Tool(Model):
    name_: ClassVar[str]
    acts: ClassVar[bool] = True
    """Whether the tool is meant to change the screen."""

    @property
    def asked_seconds(self) -> float:
        """Time that the agent asked to spend, as in a wait. All of it counts against the budget."""
        return 0

    def run(self, context: ToolContext) -> ActionResult | None:
        """Carry out the call. None means that the caller must compare the screens to learn what happened."""
        return None


_Alternatives = SkipJsonSchema[tuple[str, ...]]
"""Other texts that a target may have. A script needs them; a model sees the screen, so it is not told of them."""


class _Aimed(Tool):
    id: int | None = None
    """The element's number in the latest screen list."""
    text: str = ""
    """Instead of an id: the element's text. The page is scrolled to find it."""
    element: str = ""
    """With `text`: only elements of this type, such as Switch."""
    nth: pydantic.PositiveInt = 1
    """With `text`: which of several equal matches, from the top."""
    match: Literal["contains", "word", "exact"] = "contains"
    """With `text`: the loosest match that will do."""
    within: str = ""
    """With `text`: the text of the row that holds the element."""
    alternatives: _Alternatives = ()
    x: float | None = None
    """Instead of an id: how far from the left edge."""
    y: float | None = None
    """Instead of an id: how far from the top edge."""

    def aimed_at(self, context: ToolContext) -> tuple[Element | None, Point | None]:
        # Some models fill every argument, with 0 for those they do not mean.
        if self.id or (self.id == 0 and not (self.text or self.x or self.y)):
            return context.reach(self.id)
        if self.text:
            target = Target(self.text, self.element, self.nth, Match(self.match), self.alternatives, self.within)
            return verbs.locate(context.phone, target)
        if self.x is None or self.y is None:
            return None, None
        return None, context.point(self.x, self.y)

    def on(self, element: Element | None, effect: ActionResult) -> ActionResult:
        """Record the target. A text may match an element that the agent did not mean, so say which one was hit."""
        if not (element and element.text):
            return effect
        return replace(effect, target=element, note=effect.note if self.id else f"it hit {named(element)}")


_HoldSeconds = Annotated[float, pydantic.Field(ge=0, le=MAX_HOLD_SECONDS)]


class Observe(Tool):
    """Look at the screen again. Every other tool also returns the screen."""

    name_, acts = "observe", False


class Tap(_Aimed):
    """Tap an element by id or by text, or a point."""

    name_ = "tap"
    hold_seconds: _HoldSeconds = 0
    """For a long press: how long the finger stays down."""

    @property
    def asked_seconds(self) -> float:
        return self.hold_seconds

    def run(self, context: ToolContext) -> ActionResult:
        element, point = self.aimed_at(context)
        if not point:
            raise ActionFailed("give an id, a text, or both x and y")
        if seconds := self.hold_seconds:
            return self.on(element, context.phone.act(lambda driver: driver.long_press(point, seconds), point))
        return self.on(element, context.phone.tap(point))


class DragBetween(Tool):
    """Put a finger down at x and y, move it to to_x and to_y, and lift it."""

    name_ = "drag"
    x: float
    y: float
    to_x: float
    to_y: float
    hold_seconds: _HoldSeconds = 0
    """How long the finger rests before it moves. About 1 picks up an icon or a row."""

    @property
    def asked_seconds(self) -> float:
        return self.hold_seconds

    def run(self, context: ToolContext) -> ActionResult:
        path = context.point(self.x, self.y), context.point(self.to_x, self.to_y)
        return context.phone.drag(*path, self.hold_seconds) if self.hold_seconds else context.phone.drag(*path)


class Type(Tool):
    """Type into the focused field, or into the field given."""

    name_ = "type"
    text: Annotated[str, pydantic.Field(max_length=2000)]
    id: int | None = None
    """A field to tap first."""
    into: str = ""
    """Instead of an id: that field's text."""
    within: str = ""
    """With `into`: the text of the row that holds the field."""
    alternatives: _Alternatives = ()
    submit: bool = False
    """Press Return afterwards."""
    clear: bool = False
    """Empty the field first."""

    def run(self, context: ToolContext) -> ActionResult:
        field = context.reach(self.id) if self.id else None
        if self.into and not field:
            target = Target(self.into, alternatives=self.alternatives, within=self.within)
            field = verbs.locate_field(context.phone, target)
        return verbs.type_text(context.phone, self.text, field, self.submit, self.clear)


class Swipe(Tool):
    """Scroll. `down` reveals what is below and `up` what is above; `left` and `right` are the way the finger moves."""

    name_ = "swipe"
    direction: Annotated[Literal["down", "up", "left", "right"], Keyword]
    distance: Annotated[float, pydantic.Field(ge=0.1, le=0.9)] = 0.6
    """As a share of the list or screen."""
    x: float | None = None
    """With `y`: where the finger starts, if that matters."""
    y: float | None = None

    def run(self, context: ToolContext) -> ActionResult:
        start = context.point(self.x, self.y) if self.x and self.y else None  # some models send 0 for "not given"
        return verbs.swipe(context.phone, self.direction, self.distance, start)


class ScrollTo(Tool):
    """Scroll until a text is on screen."""

    name_, acts = "scroll_to", False
    text: str
    direction: Annotated[Literal["down", "up"], Keyword] = "down"
    """The way to try first."""
    alternatives: _Alternatives = ()

    def run(self, context: ToolContext) -> None:
        verbs.locate(context.phone, Target(self.text, alternatives=self.alternatives), direction=self.direction)


class OpenApp(Tool):
    """Bring an app to the front."""

    name_ = "open_app"
    name: Annotated[str, pydantic.Field(min_length=1, max_length=200)]
    """Its display name or bundle id."""

    def run(self, context: ToolContext) -> None:
        verbs.open_app(context.phone, self.name)


class OpenUrl(Tool):
    """Open a web address or a deep link."""

    name_ = "open_url"
    url: Annotated[str, pydantic.Field(min_length=1, max_length=2000)]

    def run(self, context: ToolContext) -> ActionResult:
        return verbs.open_url(context.phone, self.url)


class Press(Tool):
    """Go to the home screen, go back a page, or press Return or a volume button."""

    name_ = "press"
    button: Annotated[Literal["home", "back", "return", "volume_up", "volume_down"], Keyword]

    def run(self, context: ToolContext) -> ActionResult:
        return verbs.press(context.phone, self.button)


class SetPicker(Tool):
    """Turn a picker wheel to a value. Swiping a wheel overshoots; this does not."""

    name_ = "set_picker"
    value: Annotated[str, pydantic.Field(min_length=1, coerce_numbers_to_str=True)]
    """Such as 7, 30 or PM."""
    wheel: pydantic.NonNegativeInt = 0
    """Which wheel; the leftmost is 0."""

    def run(self, context: ToolContext) -> ActionResult:
        return verbs.set_picker(context.phone, self.value, self.wheel)


class Gesture(_Aimed):
    """Perform a named gesture. Presses, taps and row swipes need an element or a point. `lock` ends the attempt."""

    name_ = "gesture"
    name: Annotated[Literal[GESTURES], Keyword]  # type: ignore[valid-type]

    def run(self, context: ToolContext) -> ActionResult:
        element, point = self.aimed_at(context)
        return self.on(element if point else None, gesture(context.phone, self.name, point))


class Alert(Tool):
    """Answer the alert that is showing."""

    name_ = "alert"
    button: str
    """A button's label, or `accept` or `dismiss`."""

    def run(self, context: ToolContext) -> ActionResult:
        return verbs.answer_alert(context.phone, self.button)


class Wait(Tool):
    """Let time pass."""

    name_, acts = "wait", False
    seconds: Annotated[float, pydantic.Field(gt=0, le=MAX_WAIT_SECONDS)] = 1

    @property
    def asked_seconds(self) -> float:
        return self.seconds

    def run(self, context: ToolContext) -> None:
        verbs.wait(context.phone, self.seconds)


class WaitFor(Wait):
    """Wait until a text appears."""

    name_ = "wait_for"
    text: str
    seconds: Annotated[float, pydantic.Field(gt=0, le=MAX_WAIT_SECONDS)] = 15

    def run(self, context: ToolContext) -> None:
        verbs.wait_for(context.phone, self.text, self.seconds)


class Done(Tool):
    """End the attempt. Leave the phone showing the result."""

    name_, acts = "done", False
    answer: Annotated[str, pydantic.Field(coerce_numbers_to_str=True)] = ""
    """Just the answer, if the task asks a question; else a short account."""
    success: bool = True
    """Whether you believe that the task is done."""


TOOLS: dict[str, type[Tool]] = {
    tool.name_: tool
    for tool in (
        Observe, Tap, Type, Swipe, DragBetween, ScrollTo, OpenApp, OpenUrl, Press, SetPicker, Gesture, Alert, Wait,
        WaitFor, Done,
    )
}  # fmt: skip


@cache
def schemas() -> tuple[Schema, ...]:
    """The one tool set, which every kind of agent gets."""
    return tuple(Schema.of(name, tool) for name, tool in TOOLS.items())
