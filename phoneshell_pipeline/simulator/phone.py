"""The phone itself: its clock, lock, apps and screen, and what a finger does to them."""

import math
import threading
import time
import uuid
from collections import deque
from dataclasses import dataclass, field
from random import Random
from typing import Any

import orjson

from phoneshell_pipeline.base.hashing import built_in_identity
from phoneshell_pipeline.simulator.app import App, moment, time_of_day
from phoneshell_pipeline.simulator.apps import INSTALLED
from phoneshell_pipeline.simulator.apps.springboard import SPOTLIGHT, SpringBoard, lock_screen
from phoneshell_pipeline.simulator.caret import characters_after
from phoneshell_pipeline.simulator.costs import Call
from phoneshell_pipeline.simulator.faults import STANDING, Faults
from phoneshell_pipeline.simulator.node import HEIGHT, SCREEN, WIDTH, Drag, Mark, Node, window
from phoneshell_pipeline.simulator.overlays import BANNER, Dialog, banner, status_bar
from phoneshell_pipeline.simulator.owner import owners_data
from phoneshell_pipeline.simulator.spec import NEVER, FaultKind, FaultSpec, SimulatorSpec

CALLS_KEPT = 20_000
LONG_PRESS_SECONDS = 0.5
STEADY_SECONDS = 0.3  # a drag that rests this long first does not coast
TOUCH_SLOP = 10


@dataclass
class Session:
    id: str = field(default_factory=lambda: str(uuid.uuid4()).upper())
    app_to_terminate: str | None = None
    elements: dict[str, Any] = field(default_factory=dict)


@dataclass
class Display:
    """The screen as laid out, kept until something changes."""

    key: object
    tree: Node
    layers: list[Node]
    """What is painted, which can be more than the tree shows."""
    dark: bool
    sources: dict[object, orjson.Fragment] = field(default_factory=dict)

    def marks(self) -> tuple[Mark, ...]:
        return tuple(mark for layer in self.layers for mark in layer.marks())


class SimulatedPhone:
    """Tests and benchmarks use the first group of members. The rest serve the routes, which hold `guard`."""

    def __init__(self, spec: SimulatorSpec, name: str) -> None:
        self.spec, self.name = spec, name
        self.uuid = built_in_identity(name)
        self.data = owners_data(spec)
        self.calls: deque[Call] = deque(maxlen=CALLS_KEPT)
        self.cost_seconds = 0.0
        self.guard = threading.Condition()
        self.session: Session | None = None
        self.wda_run = 0  # counts restarts, which end the requests under way
        self._clock_zero = time.monotonic()
        self._touched_at = 0.0
        self._locked = False
        self._home_presses = 0
        self.lock_unnoticed = False
        """WebDriverAgent started after the phone had locked, so its flag is wrong."""
        self.detection_point = (WIDTH * 0.2, WIDTH * 0.2)
        self._inertia = Random(f"inertia {spec.seed} {name}")
        self._home = SpringBoard(self, INSTALLED)
        self._front: App = self._home
        self.running: dict[str, App] = {}
        self._version = 0
        self._display: Display | None = None
        self.faults = Faults(spec.faults, Random(f"faults {spec.seed} {name}"), self._fault_changed)
        with self.guard:
            self._start_wda()
            self.faults.start_unconditional()

    @property
    def locked(self) -> bool:
        with self.guard:
            self.catch_up()
            return self._locked

    @property
    def foreground(self) -> str:
        """The bundle id in front. The lock screen and system prompts belong to SpringBoard."""
        with self.guard:
            self.catch_up()
            return self.active_id

    def inject(self, kind: FaultKind | str, **keys: Any) -> None:
        """Start a fault now. The keys are those of a fault in a device file."""
        with self.guard:
            self.faults.start(FaultSpec.model_validate({"kind": kind, **keys}))

    def clear(self, kind: FaultKind | str) -> None:
        """End a fault now, as a person at the phone might."""
        with self.guard:
            self.faults.end(lambda fault: fault.kind is FaultKind(kind))

    def restart_wda(self) -> None:
        """End the session, the requests under way and WebDriverAgent's own faults. The phone stays as it is."""
        with self.guard:
            self.wda_run += 1
            self.session = None
            self.faults.end(lambda fault: fault.kind not in STANDING)
            self._start_wda()
            self.guard.notify_all()

    def advance(self, seconds: float) -> None:
        """Move the phone's clock on, as if it had lain untouched."""
        with self.guard:
            self._clock_zero -= seconds / self.spec.speed

    def now(self) -> float:
        """Seconds on the phone's clock."""
        return (time.monotonic() - self._clock_zero) * self.spec.speed

    def _start_wda(self) -> None:
        profile, settings = self.spec.profile, self.data.settings
        self.catch_up()
        self.lock_unnoticed = self._locked and profile.lock_flag_starts_false
        if profile.wda_turns_off_corrections:
            settings.auto_correction = settings.predictive_text = False

    # Time and faults

    def catch_up(self) -> None:
        """Apply what time has done since the last look. No thread runs while nobody asks."""
        self.faults.expire()
        now, settings = self.now(), self.data.settings
        limit = 30 if settings.low_power_mode else settings.auto_lock_seconds
        if limit != NEVER and now - self._touched_at >= limit:
            self._locked = True
        if any(timer.paused_at is None and timer.ends_at <= now for timer in self.data.timers):
            self.data.timers[:] = [t for t in self.data.timers if t.paused_at is not None or t.ends_at > now]

    def _fault_changed(self, fault: FaultSpec, started: bool) -> None:
        settings = self.data.settings
        if fault.kind is FaultKind.LOW_POWER_MODE:
            settings.low_power_mode = started
        elif started and fault.kind is FaultKind.LOCK:
            self._locked = True
        elif started and fault.kind in (FaultKind.LOST_SESSION, FaultKind.OUTAGE, FaultKind.CRASH):
            self.session = None
            self.wda_run += fault.kind is not FaultKind.LOST_SESSION
        elif started and fault.kind is FaultKind.NO_NEVER and settings.auto_lock_seconds == NEVER:
            settings.auto_lock_seconds = 300
        elif started and fault.app:
            self.terminate(fault.app)
        self._version += 1
        self.guard.notify_all()

    # The screen

    @property
    def active_app(self) -> App:
        return self._home if self._locked or self._prompt_shows() or self._banner_is_active() else self._front

    @property
    def active_id(self) -> str:
        searching = self._front is self._home and self._home.showing == "spotlight"
        if searching and self.spec.profile.spotlight_is_an_app and not (self._locked or self._prompt_shows()):
            return SPOTLIGHT
        return self.active_app.bundle_id

    def _banner_is_active(self) -> bool:
        return bool(self.faults.active(FaultKind.BANNER)) and BANNER.holds(*self.detection_point)

    def _prompt_shows(self) -> bool:
        fault = self.faults.active(FaultKind.SYSTEM_PROMPT)
        return fault is not None and not fault.hidden

    def _prompt(self) -> Dialog | None:
        if self._locked or not (fault := self.faults.active(FaultKind.SYSTEM_PROMPT)):
            return None
        title, _, message = fault.text.partition("\n")
        return Dialog("Alert", [(label, None) for label in fault.buttons], title, message)

    def _close_prompt(self) -> None:
        answered = self.faults.active(FaultKind.SYSTEM_PROMPT)
        self.faults.end(lambda fault: fault is answered)

    def display(self) -> Display:
        # Tests change `data` behind the phone's back, so its content is part of the key.
        when = moment(self.now())
        minute = when.replace(second=0, microsecond=0)
        key = (self._version, self._locked, minute, self._front.ticks(), self.detection_point)
        content = orjson.dumps(self.data)
        if self._display and self._display.key == (key, content):
            return self._display
        front, active = self._front, self.active_app
        dark = self.data.settings.dark_mode or front.always_dark
        windows = [lock_screen(when, self.data, front.hours, locked=True)] if self._locked else front.windows()
        layers = [*windows]
        if (prompt := self._prompt()) and self._prompt_shows():
            windows = [prompt.window(self._close_prompt, system=True)]
            layers += windows
        if self.faults.active(FaultKind.BANNER):
            layers.append(banner())
            if self._banner_is_active():
                windows = [*(windows if front is self._home else ()), layers[-1]]
        on_wallpaper = self._locked or front is self._home
        layers.append(window(status_bar(time_of_day(when, front.hours), "white" if on_wallpaper else "text")))
        if active is self._home:  # an app's own tree has no status bar
            windows = [*windows, layers[-1]]
        name = "Spotlight" if self.active_id == SPOTLIGHT else active.shown_name(self.spec.language)
        tree = Node("Application", SCREEN, name, children=windows)
        self._display = Display((key, content), tree, layers, dark)
        return self._display

    def alert(self) -> Dialog | None:
        dialog = self._prompt() or (None if self._locked else self._front.dialog)
        return dialog if dialog and dialog.kind != "Menu" else None

    def answer(self, dialog: Dialog, index: int) -> None:
        if not self.faults.active(FaultKind.DEAD_INPUT) and self._stir():
            (self._close_prompt if self._prompt() else self._front.close_dialog)()
            if action := dialog.buttons[index][1]:
                action()

    # Lock and apps

    def _stir(self) -> bool:
        """Note activity, unless the phone is locked."""
        if not self._locked:
            self._touched_at = self.now()
            self._version += 1
        return not self._locked

    def lock(self) -> None:
        self._locked = True

    def unlock(self) -> bool:
        if self._locked and not self.faults.active(FaultKind.PASSCODE):
            self._locked = self.lock_unnoticed = False
            self._stir()
        return not self._locked

    def installed(self, bundle_id: str) -> bool:
        return bundle_id == SpringBoard.bundle_id or (bundle_id in INSTALLED and not self.faults.offloaded(bundle_id))

    def launch(self, bundle_id: str) -> bool:
        """Bring an app to the front, and say whether it is there to be launched."""
        if not self.installed(bundle_id):
            return False
        if self._stir():
            self._home.reset()
            if bundle_id in INSTALLED and bundle_id not in self.running:
                self.running[bundle_id] = INSTALLED[bundle_id](self)
            self._front = self.running.get(bundle_id, self._home)
        return True

    def terminate(self, bundle_id: str) -> bool:
        if not (app := self.running.pop(bundle_id, None)):
            return False
        app.quit()
        self._version += 1
        if self._front is app:
            self._front = self._home
        return True

    def go_home(self) -> None:
        self.launch(SpringBoard.bundle_id)

    def activate_springboard(self) -> None:
        stays = self._front is self._home and self.spec.profile.homescreen_leaves_overlays
        if not (stays or self.faults.active(FaultKind.IGNORED_HOMESCREEN)):
            self.go_home()

    def press_home(self) -> None:
        if self.lock_unnoticed:  # the first press wakes the screen, and the second unlocks it
            self._home_presses += 1
            if self._home_presses % 2 == 0:
                self.unlock()
        elif self.takes_input():
            self.go_home()

    # Touch and keys

    def takes_input(self) -> bool:
        """Whether input reaches the app. If it does, that counts as activity."""
        return not self.faults.active(FaultKind.DEAD_INPUT) and not self._prompt() and self._stir()

    def _touch(self, x: float, y: float) -> list[Node]:
        path = self.display().tree.under(x, y)
        if self.faults.active(FaultKind.DEAD_INPUT) or not self._stir():
            return []
        return [] if self._prompt() and not self._prompt_shows() else path

    def press(self, x: float, y: float, seconds: float = 0) -> None:
        path, app = self._touch(x, y), self._front
        view, long = app.view, seconds >= LONG_PRESS_SECONDS
        for node in path:
            if long and node.hold:
                node.hold()
            elif node.input:
                (app.edit_menu if long else app.focus)(node.input)
                if self.spec.profile.tap_places_caret and not (long or app.all_selected):
                    app.after_caret = characters_after(node, node.input.ref.get(), x, y)
            elif node.tap_at:
                node.tap_at(x, y)
            elif node.tap:
                node.tap()
            elif node.enabled:
                continue
            view.swiped = None
            return

    def drag(self, x: float, y: float, to_x: float, to_y: float, hold_seconds: float) -> None:
        dx, dy = to_x - x, to_y - y
        if math.hypot(dx, dy) < TOUCH_SLOP:
            self.press(x, y, hold_seconds)
            return
        path = self._touch(x, y)
        if not self.takes_input():
            return
        edge, coasts = self.spec.profile.edge_points, hold_seconds < STEADY_SECONDS and self.spec.profile.drags_coast
        finger = Drag(x, y, dx, dy, dy * self._inertia.uniform(0.05, 0.25) if coasts else 0)
        if finger.vertical and y <= edge and dy > 40:
            self._home.pull_down(controls=x > WIDTH * 2 / 3, over=self._front)
            self._front = self._home
        elif finger.vertical and y >= HEIGHT - 20 and dy < -40:
            self.launch(self._home.covers or SpringBoard.bundle_id)
        elif not finger.vertical and x <= edge and dx > 80:
            self._front.swipe_back()
        else:
            any(node.drag(finger) for node in path if node.drag)

    def type(self, characters: str) -> None:
        if self.takes_input():
            self._front.type(characters)
