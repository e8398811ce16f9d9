"""What a back end must do for `Phone`. Routes, sessions and the shapes of errors stay behind this interface."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from phoneshell_pipeline.base.hashing import built_in_identity
from phoneshell_pipeline.device.targets import Point
from phoneshell_pipeline.errors import FaultReason, RigFault
from phoneshell_pipeline.evidence.device_kind import DeviceKind
from phoneshell_pipeline.screen import Element


class Refused(RigFault):
    """The back end answered with an error."""

    def __init__(self, detail: str) -> None:
        super().__init__(FaultReason.WDA_ERROR, detail)


class NotPossible(Refused):
    """The back end works, but this action cannot be done on this screen or with these values."""


class NoReply(RigFault):
    """No answer came. If the call was an action, it may still have landed."""


class SessionLost(RigFault):
    """The call was turned away because the session had ended."""


class NoSession(Exception):
    """The call needs a session and none has been opened, so nothing was sent."""


NO_IDENTITY = "unknown"  # any phone may report this, so it identifies none


@dataclass(frozen=True)
class DeviceInfo:
    """What a phone says of itself."""

    identity: str
    name: str
    ios_version: str
    wda_version: str
    locale: str
    time_zone: str
    simulated: bool
    thermal_state: int | None
    scale: float
    status_bar_height: float
    udid: str = ""
    """Only Appium gives it. Unlike `identity`, it stays the same when WebDriverAgent is installed anew."""
    unavailable: str = ""
    """A message that says which facts the back end could not get, and why. Those fields are empty or None."""

    @property
    def kind(self) -> DeviceKind:
        """Both kinds of simulator say that they are simulated. Only ours has an identity made from its name."""
        if self.identity == built_in_identity(self.name):
            return DeviceKind.BUILT_IN
        return DeviceKind.XCODE_SIMULATOR if self.simulated else DeviceKind.IPHONE


class Battery(NamedTuple):
    level: float | None
    """From 0 to 1, if the phone knows it."""
    unplugged: bool


class Stroke(NamedTuple):
    """A finger goes down at `start`, moves to `end` if there is one, rests, and lifts."""

    start: Point
    end: Point | None = None
    rest_seconds: float = 0.04


class Driver(Protocol):
    """The way to one phone. Call it through `Phone`, which guards each action, opens sessions and reads effects back.

    A driver may repeat a read, but sends an action once, and never opens a session by itself. An action that returns
    was accepted, and may still have done nothing. Any call may raise the errors above.
    """

    url: str
    settings: Mapping[str, object]
    """What each session is set up with. It is stored with every attempt."""

    def open_session(self) -> None:
        """Ends any other session on the phone, and no app. Appium keeps a session of ours that still works."""

    def close_session(self) -> None:
        """Does nothing if none is open."""

    def version(self) -> str:
        """The server's version, even if it is too old for `info`. Empty if it does not say. Needs no session."""

    def info(self) -> DeviceInfo:
        """It also serves as the health check, so it must fail on a phone that hangs."""

    def foreground(self) -> str:
        """The bundle id of the app in front. It is a fault if the phone names none."""

    def run_state(self, app: str) -> str:
        """`foreground`, `background`, `not running` or `unknown`."""

    def source(self, visibility: bool, xml: bool = False) -> str:
        """The accessibility tree, in a form that `Screen` reads. With `xml`, XML is preferred."""

    def focused_text(self) -> str | None:
        """The whole text of the field that has the keyboard; None if none has."""

    def is_upright(self) -> bool:
        """Whether the screen is in portrait."""

    def alert_text(self) -> str:
        """Empty if there is no alert."""

    def alert_buttons(self) -> list[str] | None:
        """None if there is no alert."""

    def handle_of(self, element: Element) -> str | None:
        """The back end's own name for an element of the tree, which `set_value` takes."""

    def battery(self) -> Battery: ...
    def locked(self) -> bool: ...
    def screenshot(self) -> bytes: ...

    def launch(self, app: str) -> None:
        """Raises `NotPossible` if the system refuses, as it does for an app that is not installed."""

    def press(self, button: str) -> None:
        """`home`, `volume_up`, `volume_down`, or `home_key`, which is Home as a hardware key's event."""

    def touch(self, fingers: Sequence[Sequence[Stroke]]) -> None:
        """The fingers move at the same time. It can take 19 s on a phone, so prefer any other verb."""

    def relay(self, method: str, path: str, body: dict[str, Any] | None, in_session: bool) -> object:
        """Send, once, a WebDriverAgent request that no verb stands for, and return the value of its reply.

        The detail of a `Refused` starts with WebDriver's error code and a colon.
        """

    def tap(self, point: Point) -> None: ...
    def double_tap(self, point: Point) -> None: ...
    def long_press(self, point: Point, seconds: float) -> None: ...
    def drag(self, start: Point, end: Point, hold_seconds: float) -> None: ...
    def flick(self, direction: str) -> None: ...
    def keys(self, text: str) -> None: ...
    def clear_field(self) -> None: ...
    def set_value(self, handle: str, value: str) -> None: ...
    def answer_alert(self, button: str) -> None: ...
    def open_url(self, url: str) -> None: ...
    def terminate(self, app: str) -> None: ...
    def home(self) -> None: ...
    def lock(self) -> None: ...
    def unlock(self) -> None: ...
