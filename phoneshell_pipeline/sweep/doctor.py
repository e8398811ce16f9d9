"""Trying each phone as a sweep would, and naming the next step for whatever is wrong."""

import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from phoneshell_pipeline.claims import Claim, Key
from phoneshell_pipeline.device import Device, Facts, KeepAwake, Miss, Phone, health
from phoneshell_pipeline.device.holds import held_by
from phoneshell_pipeline.device.phone import NotInstalled
from phoneshell_pipeline.errors import Interrupted, RigFault
from phoneshell_pipeline.probes import Probe
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.screen import tidy
from phoneshell_pipeline.sweep.custody import custody, debts, reaching
from phoneshell_pipeline.sweep.lease import Lease
from phoneshell_pipeline.sweep.snapshots import read_probe
from phoneshell_pipeline.sweep.worker import Connect

MIN_WDA_VERSION = (8, 11)  # the first that can leave the slow attributes out of a tree
_LOW_BATTERY = 0.2  # iOS then raises a prompt, and offers Low Power Mode
_UNPLUGGED = 1
_HEAT = ("nominal", "fair", "serious", "critical")
_FIX = "run `phoneshell-pipeline devices doctor --fix`"


class Status(StrEnum):
    OK = "ok"
    WARNING = "warning"
    PROBLEM = "problem"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Finding:
    """The result of one check."""

    subject: str
    """A phone's name, or whatever else was checked."""
    check: str
    status: Status
    found: str
    next_step: str = ""


def examine(
    project: Project,
    devices: Sequence[Device],
    connect: Connect,
    fix: bool = False,
    progress: Callable[[Finding], object] = lambda _: None,
) -> list[Finding]:
    """Check the phones side by side. After Ctrl-C each still gets its Auto-Lock back before this raises."""
    stop = threading.Event()
    visits = [_Visit(project, device, project.checker.probes, fix, stop, progress) for device in devices]
    with ThreadPoolExecutor(len(visits) or 1, "doctor") as threads:
        try:
            return [finding for found in threads.map(lambda visit: visit.run(connect), visits) for finding in found]
        finally:
            stop.set()


def next_step(fault: RigFault) -> str:
    """Empty where the fault's own words already say it."""
    if fault.reason == "forward_failed":
        return ""
    return health.ADVICE.get(fault.reason, "start WebDriverAgent again, and the phone if that does not help")


class _Visit:
    """One phone's checks, in order. A fault of the rig ends them, since all that follow would only repeat it."""

    _phone: Phone
    _folder: Path

    def __init__(
        self,
        project: Project,
        device: Device,
        probes: Mapping[str, Probe],
        fix: bool,
        stop: threading.Event,
        progress: Callable[[Finding], object],
    ) -> None:
        self._project, self._device, self._probes, self._fix = project, device, probes, fix
        self._stop, self._progress = stop, progress
        self._findings: list[Finding] = []
        self._claim: Claim | None = None
        self._check = "connection"
        self._must_finish = False

    def run(self, connect: Connect) -> list[Finding]:
        project, device = self._project, self._device
        if not held_by(project.device_folder(device.name)):
            self._claim = project.claims.take(Key.DEVICE.of(device.name), "devices doctor")
        try:
            with self._faults_noted(), reaching(project, device, connect, bool(self._claim)) as reached:
                self._phone, self._folder = reached
                self._run_checks()
            self._check_debts()
        finally:
            if self._claim:
                self._claim.release()
        return self._findings

    def _run_checks(self) -> None:
        facts = self._check_connection()
        if not facts:
            return
        self._check = "identity"  # before any session, which would end that of another phone's owner
        health.verify_identity(self._device.name, facts, self._folder)
        self._note(Status.OK, f'"{facts.name}", pinned as {facts.identity}')
        self._check_heat(facts)
        self._check_locale(facts)
        if not self._claim:
            self._look_on()
            return
        self._phone.wda.guard = self._guard
        try:
            for check in (self._check_battery, self._check_lock, self._check_alerts, self._check_tree):
                check()
            self._check = "input"
            health.prove_input(self._phone)
            self._note(Status.OK, "a swipe on the home screen had its effect")
            if self._fix:
                self._pay_debts()
            self._check_keep_awake()
            self._check_probes()
        finally:
            self._phone.wda.close_session()

    def _check_connection(self) -> Facts | None:
        status = self._phone.wda.read("/status")
        version = str((status.get("build") or {}).get("version", "")) if isinstance(status, dict) else ""
        # An old WebDriverAgent lacks some of the routes behind the facts.
        recent = tuple(map(int, re.findall(r"\d+", version))) >= MIN_WDA_VERSION
        facts = self._phone.facts() if recent else None
        kind = f", iOS {facts.ios_version}{' (simulated)' if facts.simulated else ''}" if facts else ""
        self._note(Status.OK, f"{self._phone.wda.url} answers{kind}")
        self._check = "WDA version"
        if recent:
            self._note(Status.OK, version)
        else:
            wanted = "build and install Appium's WebDriverAgent {}.{} or later".format(*MIN_WDA_VERSION)
            self._note(Status.PROBLEM, version or "it does not say, so it is old, or not WebDriverAgent", wanted)
        return facts

    def _check_heat(self, facts: Facts) -> None:
        self._check = "heat"
        heat = _HEAT[min(facts.thermal_state, len(_HEAT) - 1)]
        status = {"serious": Status.WARNING, "critical": Status.PROBLEM}.get(heat, Status.OK)
        self._note(status, heat, "iOS slows a hot phone down; take it out of its case, dim the screen, and let it cool")

    def _check_locale(self, facts: Facts) -> None:
        self._check = "locale"
        self._note(
            Status.OK if re.match(r"en\b", facts.locale.replace("_", "-")) else Status.WARNING,
            f"{facts.locale}, {facts.time_zone}",
            "the built-in tasks and probes use English labels; set the phone to English, or bring your own",
        )

    def _look_on(self) -> None:
        """A lock or an alert may be the holder's own doing, so neither is a problem here."""
        self._check = "lock"
        locked = self._phone.locked()
        self._note(Status.WARNING if locked else Status.OK, "locked" if locked else "unlocked", "unlock it by hand")
        self._check = "alerts"
        alert = tidy(self._phone.alert())
        self._note(Status.WARNING if alert else Status.OK, alert or "none", "if it stays, answer it by hand")
        if not locked:
            self._check_tree()
        self._check = "in use"
        now = custody(self._project, self._device)
        self._note(
            Status.SKIPPED,
            f"{now.holder or 'another process'} has the phone, so it was only read, with no session: battery, input, "
            f"keep-awake and probes were not tried{', and nothing was fixed' if self._fix else ''}",
            f"`phoneshell-pipeline devices release {self._device.name}` ends the hold"
            if now.held_by
            else "run this again when the phone is free",
        )

    def _check_battery(self) -> None:
        self._check = "battery"
        battery = self._phone.wda.ask("/wda/batteryInfo")
        level, unplugged = battery["level"], battery["state"] == _UNPLUGGED
        low = 0 <= level < _LOW_BATTERY
        self._note(
            Status.PROBLEM if low and unplugged else Status.WARNING if low or unplugged else Status.OK,
            (f"{level:.0%}" if level >= 0 else "level unknown") + (", not charging" if unplugged else ""),
            "a lit screen drains it in a night; charge it, and use a port or hub that gives enough power",
        )

    def _check_lock(self) -> None:
        self._check = "lock"
        was_locked = self._phone.locked()
        self._phone.unlock()
        try:
            self._phone.screen()
        except RigFault as fault:
            if fault.reason != "screen_locked":
                self._check = "tree read"
                raise
            raise RigFault("passcode_needed", "the lock screen shows, though WebDriverAgent says unlocked") from None
        self._note(Status.OK, "was locked, and unlocked with no passcode" if was_locked else "unlocked")

    def _check_alerts(self) -> None:
        self._check = "alerts"
        health.clear_prompts(self._phone)
        self._note(Status.OK, self._events() or "none")

    def _check_tree(self) -> None:
        self._check = "tree read"
        seconds = []
        for visibility in (False, True):
            began = time.monotonic()
            screen = self._phone.read(visibility)
            seconds.append(time.monotonic() - began)
        if screen.problem:
            raise RigFault("unreadable_screen", screen.problem)
        limit = self._device.timeouts.read_seconds
        self._note(
            Status.WARNING if max(seconds) > limit / 3 else Status.OK,
            f"{len(screen.elements)} elements in {seconds[0]:.1f} s, and in {seconds[1]:.1f} s with visibility",
            f"a long list may pass the limit of {limit:g} s; restart WebDriverAgent, or raise `timeouts.read_seconds`",
        )

    def _pay_debts(self) -> None:
        """Also strikes off the leftovers that a person has seen to."""
        self._check = "fix"
        owed, left = debts(self._device, self._folder)
        if not (owed or left):
            return
        lease = Lease(self._phone, dict(self._probes), self._folder)
        with self._uninterrupted():
            lease.connect()
            failures = lease.close()
        still_owed, still_left = debts(self._device, self._folder)
        if settled := [debt for debt in (*owed, *left) if debt not in (*still_owed, *still_left)]:
            self._note(Status.OK, f"no longer so: {'; '.join(settled)}")
        if still_owed:
            self._note(Status.PROBLEM, failures[0], "if that fails again, put it right by hand first")

    def _check_keep_awake(self) -> None:
        self._check = "keep-awake"
        keep_awake = KeepAwake(self._phone, self._folder)
        if not self._device.keep_awake:
            self._note(Status.SKIPPED, "the device file turns it off", "set Auto-Lock to Never by hand")
            return
        if keep_awake.owed:
            self._note(Status.SKIPPED, "trying it would change the Auto-Lock that is owed", _FIX)
            return
        try:
            try:
                keep_awake.hold()
                owners = keep_awake.owed
            finally:
                with self._uninterrupted():
                    keep_awake.restore()
        except Miss as miss:
            self._note(Status.PROBLEM, str(miss), "mend that, or set `keep_awake: false` and keep it awake yourself")
        else:
            self._note(Status.OK, f"Auto-Lock went to Never, and back to {owners}" if owners else "Auto-Lock is Never")

    def _check_probes(self) -> None:
        for name, probe in self._probes.items():
            self._check = f"probe {name}"
            try:
                self._phone.launch(probe.app)  # only a launch tells whether it is installed
                rows = read_probe(self._phone, probe)
            except NotInstalled as missing:
                self._note(Status.WARNING, str(missing), "install it, or tasks that use it are skipped on this phone")
            except Miss as miss:
                self._note(
                    Status.PROBLEM,
                    str(miss),
                    "open the app once by hand, past any welcome screen. If its labels differ from the probe's "
                    f'(`devices inspect` shows them), put a mended probe named "{name}" in the project\'s probes/',
                )
            else:
                self._note(Status.OK, f"rows read: {len(rows)}")

    def _check_debts(self) -> None:
        """These are on the host's disk, so they are known even of a phone that does not answer."""
        self._check = "earlier runs"
        if self._device.simulated:
            return
        if self._claim:
            owed, left = debts(self._device, self._project.device_folder(self._device.name))
        else:
            now = custody(self._project, self._device)
            owed, left = now.owed, now.left
        for debt in owed:
            self._note(Status.PROBLEM, debt, f"once the phone is free and answers, {_FIX}")
        for leftover in left:
            self._note(Status.PROBLEM, f"left on the phone: {leftover}", f"undo it by hand, then {_FIX}")
        if not (owed or left):
            self._note(Status.OK, "nothing is owed or left")

    def _note(self, status: Status, found: str, remedy: str = "") -> None:
        finding = Finding(self._device.name, self._check, status, found, "" if status is Status.OK else remedy)
        self._findings.append(finding)
        self._progress(finding)

    def _events(self) -> str:
        events, self._phone.wda.events = self._phone.wda.events, []
        return "; ".join(events)

    @contextmanager
    def _faults_noted(self) -> Iterator[None]:
        try:
            yield
        except (RigFault, Miss) as error:
            fault = error if isinstance(error, RigFault) else RigFault("dead_input", str(error))
            self._note(Status.PROBLEM, fault.detail, next_step(fault))
            self._check = "the rest"
            self._note(Status.SKIPPED, "not tried until that is mended")

    @contextmanager
    def _uninterrupted(self) -> Iterator[None]:
        self._must_finish = True
        try:
            yield
        finally:
            self._must_finish = False

    def _guard(self) -> None:
        if self._claim:
            self._claim.check()
        if self._stop.is_set() and not self._must_finish:
            raise Interrupted
