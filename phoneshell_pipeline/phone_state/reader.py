"""Going to a probe's page and capturing it."""

from contextlib import suppress
from dataclasses import dataclass

from phoneshell_pipeline.device import ActionFailed, LiveFrame, Phone, perform, verbs
from phoneshell_pipeline.device.apps import SPRINGBOARD
from phoneshell_pipeline.device.frames import appearance
from phoneshell_pipeline.device.phone import NotInstalled
from phoneshell_pipeline.probes import Probe, ProbePage, Reading, Row, is_at, key_of, read_page
from phoneshell_pipeline.probes.pages import Window, window
from phoneshell_pipeline.probes.rows import shows
from phoneshell_pipeline.screen import Match, Screen, search, tidy

_MAX_BACK_TAPS = 8
_DRAGS_PER_SCREEN = 3
_SHORT_STRIDE = 0.5
_EXACT_SCREENS = 5  # in a longer list, a scroll bar that rounds to 100% may still be a row from the end


@dataclass(frozen=True)
class PageRead:
    """One page at one moment."""

    frames: tuple[LiveFrame, ...]
    rows: list[Row]
    problem: str = ""
    """Why it is incomplete; empty if it is complete."""
    missing_app: bool = False
    upward: bool = False
    """It was read from the foot of the list, so the phone was left at the top."""


NOT_HERE = PageRead((), [])
"""For a `fallback` page whose rows this phone shows on another."""


class PageReader:
    """Reads probes' pages. It keeps an app open between pages, so call `leave` before anything else uses the phone."""

    def __init__(self, phone: Phone, probes: list[Probe]) -> None:
        self._phone = phone
        self._resting_places = {probe.app: probe for probe in probes if probe.rest}
        self.app = ""
        """The app that it has open."""
        self._paused_on: Screen | None = None
        self._page: ProbePage | None = None
        self._probe: Probe | None = None
        self._shown_on: dict[tuple[str, str], ProbePage] = {}
        """By probe and key, the first page on which each fixed row was read."""
        self._to_hide: dict[str, Probe] = {}
        """By app, the probe whose hidden rows we have shown."""

    def take(self, probe: Probe, page: ProbePage) -> PageRead:
        """Read a page. If a restart does not help, the result has a `problem`. Never raises `ActionFailed`."""
        if page.fallback and all(self._shown_on.get((probe.name, key), page) is not page for key in page.expect):
            return NOT_HERE
        capture = self._take_upward(probe, page) or self._take(probe, page)
        if capture.problem and not capture.missing_app:
            self.lose_place()
            capture = self._take(probe, page)
        for row in capture.rows if page.expect else ():
            self._shown_on.setdefault((probe.name, key_of(probe, row)[0]), page)
        return capture

    def go(self, probe: Probe, page: ProbePage) -> None:
        """Go to the top of a page, and show any hidden rows. Raises `ActionFailed`."""
        self._reach(probe, page)
        if page is probe:
            self._show_hidden_rows(probe)

    def _show_hidden_rows(self, probe: Probe) -> None:
        if not (hidden := probe.hidden_rows):
            return
        screen = self._phone.screen()
        hides = is_at(probe, screen) and any(search(hidden.where, tidy(element.name)) for element in screen.content)
        if not hides or shows(screen, hidden.shown):
            return
        for step in hidden.show:
            if shows(self._phone.screen(), hidden.shown):  # the menu says so, and a restart closes it
                self.lose_place()
                self._reach(probe, probe)
                return
            if step is hidden.show[-1]:  # noted first, since a tap can land although its reply is lost
                self._to_hide[probe.app] = probe
            perform(self._phone, [step])

    def _hide_rows_again(self, probe: Probe) -> None:
        assert probe.hidden_rows
        try:
            if not self.is_on(probe) or self._phone.screen().of_type("Keyboard", "Alert", "Sheet"):
                self._reach(probe, probe)
            perform(self._phone, probe.hidden_rows.hide)
        except ActionFailed as failure:
            self._phone.events.append(f"{probe.name} may still show the rows that it hid before: {failure}")
        del self._to_hide[probe.app]

    def _reach(self, probe: Probe, page: ProbePage) -> None:
        if self.app != probe.app:
            self.leave()
        here, self._page = self._page, None
        steps = page.reach
        screen = self._phone.screen() if here else None
        if not (here and screen and is_at(here, screen)) or screen.of_type("Keyboard", "Alert", "Sheet"):
            self._restart(probe, page)
        elif here is page:
            if screen.scrolled_share:
                self._restart(probe, page)
        elif steps[: len(here.reach)] == here.reach:
            steps = steps[len(here.reach) :]
        elif not (steps and any(screen.within(tab, "TabBar") for tab in screen.find(steps[0].value))):
            self._restart(probe, page)
        for step in steps:
            # Versions of iOS differ in how deep a page lies, and some apps reopen on it.
            if self._has_arrived(probe, page):
                break
            perform(self._phone, [step])
        self._probe, self._page = probe, page

    def is_on(self, page: ProbePage) -> bool:
        return self._page is page

    def lose_place(self) -> None:
        """The app is in a state that only a restart clears."""
        self._page = None

    def forget(self) -> None:
        """After a fault, nothing is known about what is in front."""
        self.app, self._page, self._paused_on = "", None, None

    def pause(self) -> None:
        """In place of `leave`, when work in the open app is soon to go on."""
        self._paused_on = self._phone.glance() if self._page else None

    def resume(self) -> None:
        """Go on from the same page only if the phone still shows exactly what it did."""
        phone, then, self._paused_on = self._phone, self._paused_on, None
        phone.invalidate_screen()
        if not then or phone.foreground() != self.app or appearance(phone.glance()) != appearance(then):
            self.lose_place()

    def leave(self) -> None:
        """End the app, on the home screen."""
        if app := self.app:
            if app in self._to_hide:
                self._hide_rows_again(self._to_hide[app])
            with suppress(ActionFailed):
                if (last := self._probe) and last.app == app and last.leave and is_at(last, self._phone.screen()):
                    perform(self._phone, last.leave)
                    self.lose_place()
                if (rest := self._resting_places.get(app)) and self._page is not rest:
                    self.go(rest, rest)
            self.forget()
            with suppress(ActionFailed):
                self._phone.terminate(app)
                if self._phone.foreground() != SPRINGBOARD:
                    self._phone.home()

    def _restart(self, probe: Probe, page: ProbePage) -> None:
        phone = self._phone
        phone.terminate(probe.app)
        phone.launch(probe.app)
        self.app = probe.app
        for _ in range(_MAX_BACK_TAPS):  # it may reopen where it was left
            screen = phone.screen()
            # Outside a navigation bar, as in Safari, Back rewinds the owner's history.
            backs = (e for e in screen.find("BackButton", Match.EXACT) if screen.within(e, "NavigationBar"))
            if is_at(page, screen) or not any(backs):
                break
            verbs.press(phone, "back")

    def _has_arrived(self, probe: Probe, page: ProbePage) -> bool:
        screen = self._phone.screen()
        return is_at(page, screen) and not (page.expect and read_page(probe, page, [screen]).problem)

    def _take(self, probe: Probe, page: ProbePage) -> PageRead:
        screens: list[Screen] = []
        try:
            stood_on = self._phone.screen() if self.is_on(page) else None
            self.go(probe, page)
            if self._phone.screen() is not stood_on:  # a page that has just opened may show its old rows for a moment
                self._phone.require_two_reads()
            self._page_through(probe, page, screens)
            reading = read_page(probe, page, screens)
        except NotInstalled as failure:
            return PageRead((), [], str(failure), missing_app=True)
        except (ActionFailed, TimeoutError) as failure:
            reading = Reading([], str(failure))
        return PageRead(tuple(LiveFrame(screen, probe.app) for screen in screens), *reading)

    def _take_upward(self, probe: Probe, page: ProbePage) -> PageRead | None:
        """After a row was deleted at the foot of a list, reading on the way back up spares a restart."""
        if not self.is_on(page) or page.expect:
            return None
        phone = self._phone
        with suppress(ActionFailed, TimeoutError):
            screens = [screen := phone.screen()]
            shown = window(page, screen)
            if shown.problem or screen.of_type("Keyboard") or not (screen.scrolled_share and _is_at_end(shown, screen)):
                return None
            for _ in range(_DRAGS_PER_SCREEN * page.max_pages):
                if not verbs.scroll(phone, "up", _SHORT_STRIDE):
                    break
                screens.insert(0, phone.screen())
            if not (reading := read_page(probe, page, screens)).problem:
                return PageRead(tuple(LiveFrame(screen, probe.app) for screen in screens), reading.rows, upward=True)
        self.lose_place()
        return None

    def _page_through(self, probe: Probe, page: ProbePage, screens: list[Screen]) -> None:
        phone, drags = self._phone, _DRAGS_PER_SCREEN * page.max_pages
        for _ in range(drags):
            if not (phone.screen().scrolled_share and verbs.scroll(phone, "up")):
                break
        for _ in range(drags):
            screens.append(screen := phone.screen())
            shown = window(page, screen)
            if shown.screens > page.max_pages:
                break
            if (
                shown.problem
                or shown.whole
                or _is_at_end(shown, screen)
                or (page.expect and not read_page(probe, page, screens).problem)
            ):
                return
            if not verbs.scroll(phone, "down", _stride(shown, screen)):
                return
        raise ActionFailed(f"the list is longer than the probe's `max_pages` of {page.max_pages}")


def _is_at_end(shown: Window, screen: Screen) -> bool:
    by_its_bar = screen.scrolled_share == 1 and 0 < shown.screens <= _EXACT_SCREENS
    return by_its_bar or (screen.overhang is not None and not screen.overhang[1])


def _stride(shown: Window, screen: Screen) -> float:
    """How far to drag. The next tree must share a row with this one, even if the list scrolls on by inertia."""
    return 0.85 if shown.seen and shown.seen[-1].element.rect.y > 2 * screen.bounds.height else _SHORT_STRIDE
