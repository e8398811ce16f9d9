"""The session with a phone, and the questions that one call to its driver answers. `Phone` adds screens and actions."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

from phoneshell_pipeline.device.config import Device
from phoneshell_pipeline.device.driver import DeviceInfo, Driver, NoSession, SessionLost
from phoneshell_pipeline.errors import RigFault

T = TypeVar("T")
DriverCall = Callable[[Driver], T]

_POLL_SECONDS = 0.1


class PhoneSession:
    """Opens a session when the driver first needs one, and another whenever that one is lost."""

    def __init__(self, device: Device, driver: Driver) -> None:
        self.device, self.driver = device, driver
        self.guard: Callable[[], None] = lambda: None
        """Runs before every action, and raises if this process may no longer drive the phone."""
        self.events: list[str] = []
        """Problems that were recovered from. They collect here until `take_events` moves them to a record."""
        self.last_screenshot = b""
        self.sessions_lost = 0
        """A loss can mean that another program drove the phone, since opening its session would end ours."""

    def take_events(self) -> tuple[str, ...]:
        events, self.events = tuple(self.events), []
        return events

    def open_session(self) -> None:
        """Ends whatever session is open, so only the phone's owner may call it."""
        self.guard()
        self.driver.open_session()

    def close_session(self) -> None:
        with suppress(RigFault):
            self.guard()
            self.driver.close_session()

    def ask(self, question: DriverCall[T]) -> T:
        """Read something from the driver. If the session was lost, ask once more in a new one."""
        with suppress(SessionLost):
            return self._in_session(question)
        return self._in_session(question)

    def info(self) -> DeviceInfo:
        return self.ask(lambda driver: driver.info())

    def locked(self) -> bool:
        return self.ask(lambda driver: driver.locked())

    def foreground(self) -> str:
        return self.ask(lambda driver: driver.foreground())

    def alert(self) -> str:
        return self.ask(lambda driver: driver.alert_text())

    def screenshot(self) -> bytes:
        self.last_screenshot = self.ask(lambda driver: driver.screenshot())
        return self.last_screenshot

    def run_state(self, app: str) -> str:
        return self.ask(lambda driver: driver.run_state(app))

    def until(self, seconds: float | None = None, at_least: int = 1) -> Iterator[None]:
        """Loop `at_least` times, and again until the time for an effect to show has passed."""
        deadline = time.monotonic() + (seconds or self.device.timeouts.effect_seconds)
        for _ in range(at_least):
            yield
        while time.monotonic() < deadline:
            self.guard()
            time.sleep(_POLL_SECONDS)
            yield

    def _in_session(self, call: DriverCall[T]) -> T:
        """Opens a session when the driver first needs one. Before `SessionLost` is raised, a new one is open."""
        try:
            with suppress(NoSession):
                return call(self.driver)
            self.open_session()
            return call(self.driver)
        except SessionLost:
            self.sessions_lost += 1
            self.open_session()
            self.events.append("the WebDriverAgent session was lost, and a new one opened")
            raise
