"""Reading a phone, and the basic actions on it. WebDriverAgent answers 200 to a tap that did nothing, so every
action reads its effect back."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, cast

from phoneshell_pipeline.device.apps import SPRINGBOARD, SYSTEM_APPS
from phoneshell_pipeline.device.config import Device
from phoneshell_pipeline.device.driver import Driver, NoReply, NotPossible, Refused
from phoneshell_pipeline.device.frames import LiveFrame, appearance, went_elsewhere
from phoneshell_pipeline.device.overhead import OverheadMeter
from phoneshell_pipeline.device.sent import NotingDriver, Sent
from phoneshell_pipeline.device.session import DriverCall, PhoneSession
from phoneshell_pipeline.device.settling import Settled, Settler
from phoneshell_pipeline.device.targets import Point, under
from phoneshell_pipeline.errors import FaultReason, RigFault
from phoneshell_pipeline.screen import Element, Screen
from phoneshell_pipeline.screen.apps import shows_an_overlay, shows_only_a_banner, shows_the_padlock

_LATE_EFFECT_SHARE = 0.2
_BANNER_SHARE = 2  # a banner stays for longer than an effect takes
_STILL_MOVING = "a screen was still moving when it was read"


class ActionFailed(Exception):
    """The phone works, but what was asked cannot be done on this screen."""


class NotInstalled(ActionFailed):
    """The system refused to launch an app."""


@dataclass(frozen=True)
class ActionResult:
    """What an action did."""

    changed: bool
    note: str = ""
    target: Element | None = None
    point: Point | None = None
    confirmed: bool = True
    """False when the reply was lost, and only the screen shows that the action landed."""


class Phone(PhoneSession):
    """It remembers the last screen that stood still, until an action or `invalidate_screen` makes it stale."""

    def __init__(self, device: Device, driver: Driver) -> None:
        super().__init__(device, driver)
        self.overhead = OverheadMeter()
        self.on_screen: Callable[[Screen], object] = lambda screen: None
        """Called with each screen that has stopped moving."""
        self.touch_worked = False
        """The latest tap or drag opened another page or moved a list, which proves that input is not dead."""
        self.input_ignored = False
        """An action changed nothing, and no tap, drag or key has changed anything since. Input may be dead."""
        self._settler = Settler(self._source)
        self._settled: Settled | None = None
        self._on_routine = False
        self._sent: list[Sent] | None = None

    @contextmanager
    def noting(self, sent: list[Sent]) -> Iterator[None]:
        """Add to `sent` each action that reaches the driver inside the block."""
        self._sent = sent
        try:
            yield
        finally:
            self._sent = None

    @contextmanager
    def routine(self) -> Iterator[None]:
        """For the pipeline's own repeated steps. In this block, one read is enough after a touch to a known screen."""
        self._on_routine = True
        try:
            yield
        finally:
            self._on_routine = False
            self.require_two_reads()

    def read(self, visibility: bool = False) -> Screen:
        """One read of the tree, as it is this instant. Visibility attributes make it about six times slower."""
        return self._settler.read(visibility)

    def screen(self, visibility: bool = False) -> Screen:
        """The screen once it has stopped moving. It is read again only after an action, or `invalidate_screen`."""
        if (known := self._settled) and (known.has_visibility or not (visibility or known.has_layers)):
            return known.screen
        return self._read_until_still(visibility or self.device.always_read_visibility, uncover=True)

    def glance(self) -> Screen:
        """A faster `screen`, in which covered elements may count as shown. Use it to see a change, never to aim a tap.

        During an agent's action it returns the full `screen`, which the step and the next frame need anyway.
        """
        if self._sent is not None or self.device.always_read_visibility:
            return self.screen()
        return self._settled.screen if self._settled else self._read_until_still(visibility=False, uncover=False)

    def invalidate_screen(self) -> None:
        """Time has passed, so the screen must be read again."""
        self._settled = None

    def require_two_reads(self) -> None:
        """The next `screen` is evidence, so a single read is not enough for it."""
        if self._settled and self._settled.read_once:
            self.invalidate_screen()

    def frame(self, visibility: bool = False, apps: Iterable[str] = ()) -> LiveFrame:
        """A frame's parts are read in turn, so it is taken again until they agree. If they never do, it is a fault."""
        apps, waits = list(apps), self.until(self.device.timeouts.effect_seconds * _BANNER_SHARE, at_least=2)
        for _ in waits:
            screen = self.screen(visibility)
            states = {app: self.run_state(app) for app in apps}
            frame = LiveFrame(screen, self.foreground(), self.screenshot(), self.alert(), app_states=states)
            if not (frame.contradiction or shows_only_a_banner(screen)):
                return frame
            self.invalidate_screen()
        problem = frame.contradiction or "a notification's banner hides the app in front; turn on Do Not Disturb"
        raise RigFault(FaultReason.UNREADABLE_SCREEN, problem)

    def partial_frame(self) -> LiveFrame:
        """Whatever can still be seen of a phone in trouble. It gives up at the first call that fails."""
        seen: dict[str, Any] = {"screen": Screen("")}
        with suppress(RigFault):
            seen["png"] = self.screenshot()
            seen["locked"] = self.locked()
            seen["app"], seen["alert"] = self.foreground(), self.alert()
            seen["screen"] = self.read(visibility=True)
        return LiveFrame(**seen)

    def act(self, action: DriverCall[None], point: Point | None = None) -> ActionResult:
        """Send one action and see what it did. `point` is where the finger lands."""
        before = self.glance()
        return self.effect_of(before, self.send(action), point)

    def send(self, action: DriverCall[None]) -> NoReply | None:
        """The first half of `act`. If the reply was lost, it returns the fault, which `effect_of` must be given."""
        try:
            return self._send(action)
        except Refused as refusal:
            self._require_unlocked()
            if not isinstance(refusal, NotPossible):
                raise
            raise ActionFailed(f"the phone refused that ({refusal.detail})") from None

    def effect_of(self, before: Screen, lost: NoReply | None, point: Point | None = None) -> ActionResult:
        """The second half of `act`: what has changed since the action was sent."""
        # A busy app can stand still for a moment before it answers a touch.
        for _ in self.until(self.device.timeouts.effect_seconds * _LATE_EFFECT_SHARE):
            if (changed := appearance(self.glance()) != appearance(before)) or not point:
                break
            self.invalidate_screen()
        if lost and not changed:  # it may have been dropped, or may land later
            raise lost
        self.input_ignored |= not changed
        return ActionResult(changed, target=under(before, point) if point else None, point=point, confirmed=not lost)

    def tap(self, point: Point) -> ActionResult:
        return self._touch(lambda driver: driver.tap(point), point)

    def drag(self, start: Point, end: Point, hold_seconds: float = 0.05) -> ActionResult:
        return self._touch(lambda driver: driver.drag(start, end, hold_seconds))

    def keys(self, text: str) -> ActionResult:
        result = self.act(lambda driver: driver.keys(text))
        self.input_ignored = not result.changed
        return result

    def home(self) -> None:
        """Each way of going home can be accepted and do nothing, or leave an overlay up, so the next is tried."""
        ways: list[DriverCall[None]] = [
            lambda driver: driver.home(),
            lambda driver: driver.press("home"),
            lambda driver: driver.press("home_key"),
        ]
        for way in ways:
            try:
                return self._bring_about("", self._is_home, way, _LATE_EFFECT_SHARE)
            except (ActionFailed, Refused):
                self._require_unlocked()
        _, _, width, height = self.screen().bounds
        up = (width / 2, height - 1), (width / 2, height * 0.3), 0.05
        return self._bring_about("the home screen did not appear", self._is_home, lambda driver: driver.drag(*up))

    def press_home(self) -> None:
        """The button also closes overlays that `home` does not know, and turns the home screen to its first page."""
        self.send(lambda driver: driver.press("home"))
        if not self._is_home():
            self.home()
        if (screen := self._settler.last_read) and screen.problem:
            self.glance()  # raises, unless the tree can be read again

    def launch(self, app: str) -> None:
        """Bring an app to the front. One that is running stays where it was."""
        if app == SPRINGBOARD:
            return self.home()

        def arrived() -> bool:  # a permission prompt puts SpringBoard in front of the app
            return self.foreground() == app or (self.run_state(app) == "foreground" and bool(self.alert()))

        # WebDriverAgent reports every refused launch as it does a missing app, so only a repeated refusal counts.
        for pause in (0, self.device.timeouts.effect_seconds * _LATE_EFFECT_SHARE):
            time.sleep(pause)
            try:
                return self._bring_about(f"{app} did not come to the front", arrived, lambda d: d.launch(app))
            except Refused as refusal:
                self._require_unlocked()
                if not isinstance(refusal, NotPossible):
                    raise
                said = refusal.detail
        raise NotInstalled(f"{app} is not installed, or has been offloaded ({said})")

    def terminate(self, app: str) -> None:
        if app in SYSTEM_APPS:  # killing SpringBoard would lock the phone
            return self.home()
        if self.run_state(app) == "not running":
            return self.invalidate_screen()

        def gone() -> bool:
            return self.run_state(app) in ("not running", "unknown")

        return self._bring_about(f"{app} is still running", gone, lambda driver: driver.terminate(app))

    def lock(self) -> None:
        self.screen()  # a phone that had locked itself is the rig's fault
        self._bring_about("the phone did not lock", self.locked, lambda driver: driver.lock())

    def unlock(self) -> None:
        """WebDriverAgent cannot enter a passcode, and we never guess one."""
        if self.locked():
            with suppress(Refused):
                self._send(lambda driver: driver.unlock())
            if self.locked():
                raise RigFault(FaultReason.PASSCODE_NEEDED, "the phone stays locked")

    def _touch(self, action: DriverCall[None], point: Point | None = None) -> ActionResult:
        before, self.touch_worked = self.glance(), False
        lost = self.send(action)
        if self._on_routine and not self.device.always_read_visibility:
            self._read_until_still(visibility=False, uncover=False, touched=before)
        result = self.effect_of(before, lost, point)
        self.input_ignored = not result.changed
        self.touch_worked = result.changed and went_elsewhere(before, self.glance())
        return result

    def _is_home(self) -> bool:
        if self.foreground() != SPRINGBOARD:
            return False
        if not shows_an_overlay(screen := self.read()) and not shows_the_padlock(screen):
            return True
        return not shows_an_overlay(self._fresh_screen())  # one that was put away may stay in the tree, invisible

    def _fresh_screen(self) -> Screen:
        self.invalidate_screen()
        return self.screen(visibility=True)

    def _source(self, visibility: bool) -> Screen:
        return Screen(self.ask(lambda driver: driver.source(visibility)), self.device.max_depth)

    def _read_until_still(self, visibility: bool, uncover: bool, touched: Screen | None = None) -> Screen:
        """Inside `routine`, `touched` is the screen before the last touch, which may have led to a known screen."""
        self.invalidate_screen()
        try:
            known = touched and self._settler.recognise(touched)
            settled = known or self._settler.settle(visibility, uncover, self.until(at_least=2))
        except Refused:  # reads can fail on a locked phone
            self._require_unlocked()
            raise
        self._require_unlocked()
        if shows_the_padlock(screen := settled.screen):
            if not (uncover or settled.has_visibility):  # it may stay in the tree, invisible
                return self.screen(visibility=True)
            self._unlock_by_button()
            return self.screen(visibility)
        if screen.problem:
            raise RigFault(FaultReason.UNREADABLE_SCREEN, screen.problem)
        if settled.still_moving and _STILL_MOVING not in self.events:
            self.events.append(_STILL_MOVING)
        self._settled = settled
        self.on_screen(screen)
        return screen

    def _require_unlocked(self) -> None:
        if self.locked():
            raise RigFault(FaultReason.SCREEN_LOCKED, "the phone is locked")

    def _unlock_by_button(self) -> None:
        """A WebDriverAgent that started on a locked phone will not unlock it, so press Home twice as it would."""
        started_locked = "WebDriverAgent started on a locked phone"
        for _ in range(2):
            try:
                self._send(lambda driver: driver.press("home"))
            except RigFault as fault:
                if fault.reason is FaultReason.NOT_THE_OWNER:
                    raise RigFault(FaultReason.SCREEN_LOCKED, "the phone is locked") from None
                raise
            time.sleep(self.device.timeouts.effect_seconds * _LATE_EFFECT_SHARE)
        if shows_the_padlock(self.read(visibility=True)):
            raise RigFault(FaultReason.PASSCODE_NEEDED, f"{started_locked}, and the Home button does not unlock it")
        self.events.append(f"{started_locked}, which was unlocked with the Home button")

    def _send(self, action: DriverCall[None]) -> NoReply | None:
        """Returns the fault if the reply was lost, for the caller to raise unless it can see the effect."""
        sent, screen = [] if self._sent is None else self._sent, self._settled and self._settled.screen
        self._settled = self._settler.last_read = None
        try:
            self.guard()
            self._in_session(lambda driver: action(cast(Driver, NotingDriver(driver, sent, screen))))
        except NoReply as fault:
            self.events.append(f"{fault.detail}; it was not sent again")
            return fault
        return None

    def _bring_about(self, failure: str, done: Callable[[], bool], action: DriverCall[None], share: float = 1) -> None:
        """Send an action, and wait until `done`: for a `share` of `effect_seconds`, or all if the reply was lost."""
        lost = self._send(action)
        if not any(done() for _ in self.until(self.device.timeouts.effect_seconds * (1 if lost else share))):
            self._require_unlocked()
            raise lost or ActionFailed(failure)
