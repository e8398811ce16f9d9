"""Using each phone as a sweep would, and naming the next step for whatever is wrong."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from phoneshell_pipeline.base.text import shown_path
from phoneshell_pipeline.claims import Claim, Key
from phoneshell_pipeline.device import ActionFailed, Device, DeviceInfo, KeepAwake, Phone, health
from phoneshell_pipeline.device.holds import held_by
from phoneshell_pipeline.errors import FaultReason, InputError, RigFault
from phoneshell_pipeline.evidence.device_kind import DeviceKind
from phoneshell_pipeline.farm import fact_checks
from phoneshell_pipeline.farm.context import Farm
from phoneshell_pipeline.farm.diagnosis import Diagnosis, Severity
from phoneshell_pipeline.farm.lease import Lease
from phoneshell_pipeline.farm.probe_checks import ProbeChecks
from phoneshell_pipeline.farm.proofs import ProofFile
from phoneshell_pipeline.farm.status import ONE_SESSION, device_state, open_phone, pending_restores
from phoneshell_pipeline.farm.stop import Stop
from phoneshell_pipeline.phone_state.tracker import StateTracker, needs_cleanup
from phoneshell_pipeline.probes import Probe
from phoneshell_pipeline.screen import tidy
from phoneshell_pipeline.tasks import Task

_LOW_BATTERY = 0.2  # iOS then raises a prompt, and offers Low Power Mode
_FIX = "run `phoneshell-pipeline devices doctor --fix`"


def examine(
    farm: Farm,
    devices: Sequence[Device],
    probes: Mapping[str, Probe],
    tasks: Sequence[Task] = (),
    fix: bool = False,
    progress: Callable[[Diagnosis], object] = lambda _: None,
) -> list[Diagnosis]:
    """Check the phones side by side. After Ctrl-C each still gets its Auto-Lock back before this raises."""
    stop = threading.Event()
    visits = [_DeviceChecks(farm, device, probes, tasks, fix, Stop(stop), progress) for device in devices]
    with ThreadPoolExecutor(len(visits) or 1, "doctor") as threads:
        try:
            return [finding for found in threads.map(lambda visit: visit.run(), visits) for finding in found]
        finally:
            stop.set()


class _DeviceChecks:
    """One phone's checks, in order. A fault of the rig ends them, since all that follow would only repeat it."""

    _phone: Phone

    def __init__(
        self,
        farm: Farm,
        device: Device,
        probes: Mapping[str, Probe],
        tasks: Sequence[Task],
        fix: bool,
        stop: Stop,
        progress: Callable[[Diagnosis], object],
    ) -> None:
        self._farm, self._device, self._probes, self._fix = farm, device, probes, fix
        self._tasks, self._stop, self._progress = tasks, stop, progress
        self._findings: list[Diagnosis] = []
        self._claim: Claim | None = None
        self._check, self._folder = "connection", farm.folder(device.name)

    def run(self) -> list[Diagnosis]:
        farm, device = self._farm, self._device
        if not held_by(farm.folder(device.name)):
            self._claim = farm.claims.take(Key.DEVICE.of(device.name), "devices doctor")
        try:
            with self._faults_noted(), open_phone(farm, device, bool(self._claim), self._guard) as reached:
                self._phone, self._folder = reached
                self._run_checks()
            self._check_pending_restores()
        finally:
            if self._claim:
                self._claim.release()
        return self._findings

    def _run_checks(self) -> None:
        info = self._check_appium() if self._device.backend == "appium" else self._check_connection()
        if not info:
            return
        self._check = "identity"  # before WebDriverAgent's session, which would end that of another phone's owner
        self._folder = health.identify(self._device, info, self._folder)
        self._note_all(fact_checks.of_phone(self._device, info))
        self._check_orientation()
        if not self._claim:
            self._look_on()
            return
        self._phone.guard = self._guard
        try:
            for check in (self._check_battery, self._check_lock, self._check_alerts, self._check_tree):
                check()
            self._check = "input"
            health.prove_input(self._phone)
            self._note(Severity.OK, "a swipe on the home screen had its effect")
            if self._fix:
                self._restore_what_is_pending()
            self._check_keep_awake(info)
            self._check_probes(info)
        finally:
            with self._stop.deferred():
                self._phone.close_session()

    def _check_connection(self) -> DeviceInfo | None:
        version = self._phone.ask(lambda driver: driver.version())
        verdict = fact_checks.of_wda_version(version)
        # An old WebDriverAgent lacks some of the routes behind the facts.
        info = self._phone.info() if verdict.status is not Severity.PROBLEM else None
        self._note(Severity.OK, f"{self._phone.driver.url} answers{fact_checks.system_of(info)}")
        self._note_all([verdict])
        return info

    def _check_appium(self) -> DeviceInfo | None:
        version = self._phone.ask(lambda driver: driver.version())
        self._note(Severity.OK, f"{self._device.url} answers{f' as Appium {version}' if version else ''}")
        self._note_all(fact_checks.of_appium_file(self._device))
        if not self._claim:
            self._note_in_use(f"it was not tried: {ONE_SESSION}")
            return None
        self._check, began = "session", time.monotonic()
        info = self._phone.info()
        self._note(Severity.OK, f"opened in {time.monotonic() - began:.1f} s{fact_checks.system_of(info)}")
        return info

    def _check_orientation(self) -> None:
        self._check = "orientation"
        if self._phone.ask(lambda driver: driver.is_upright()):
            self._note(Severity.OK, "portrait")
        else:
            self._note(Severity.WARNING, "not portrait", "stand it upright, and turn on Portrait Orientation Lock")

    def _look_on(self) -> None:
        """Check a phone that someone else is using. They may have caused a lock or an alert, so those only warn."""
        self._check = "lock"
        locked = self._phone.locked()
        self._note(Severity.WARNING if locked else Severity.OK, "locked" if locked else "unlocked", "unlock it by hand")
        self._check = "alerts"
        alert = tidy(self._phone.alert())
        self._note(Severity.WARNING if alert else Severity.OK, alert or "none", "if it stays, answer it by hand")
        if not locked:
            self._check_tree()
        untried = "battery, input, keep-awake and probes were not tried"
        self._note_in_use(f"it was only read, with no session: {untried}")

    def _note_in_use(self, consequence: str) -> None:
        self._check = "in use"
        now = device_state(self._farm, self._device)
        unfixed = ", and nothing was fixed" if self._fix else ""
        self._note(
            Severity.SKIPPED,
            f"{now.holder or 'another process'} has the phone, so {consequence}{unfixed}",
            f"`phoneshell-pipeline devices release {self._device.name}` returns it"
            if now.held_by
            else "run this again when the phone is free",
        )

    def _check_battery(self) -> None:
        self._check = "battery"
        level, unplugged = self._phone.ask(lambda driver: driver.battery())
        low = level is not None and level < _LOW_BATTERY
        self._note(
            Severity.PROBLEM if low and unplugged else Severity.WARNING if low or unplugged else Severity.OK,
            (f"{level:.0%}" if level is not None else "level unknown") + (", not charging" if unplugged else ""),
            "a lit screen drains it in a night; charge it, and use a port or hub that gives enough power",
        )

    def _check_lock(self) -> None:
        self._check = "lock"
        was_locked = self._phone.locked()
        self._phone.unlock()
        try:
            self._phone.screen()
        except RigFault as fault:
            if fault.reason is not FaultReason.SCREEN_LOCKED:
                self._check = "tree read"
                raise
            raise RigFault(
                FaultReason.PASSCODE_NEEDED, "the lock screen shows, though WebDriverAgent says unlocked"
            ) from None
        self._note(Severity.OK, "was locked, and unlocked with no passcode" if was_locked else "unlocked")

    def _check_alerts(self) -> None:
        self._check = "alerts"
        health.clear_prompts(self._phone)
        self._note(Severity.OK, "; ".join(self._phone.take_events()) or "none")

    def _check_tree(self) -> None:
        self._check = "tree read"
        seconds = []
        for visibility in (False, True):
            began = time.monotonic()
            screen = self._phone.read(visibility)
            seconds.append(time.monotonic() - began)
        if screen.problem:
            raise RigFault(FaultReason.UNREADABLE_SCREEN, screen.problem)
        began = time.monotonic()
        self._phone.ask(lambda driver: driver.source(False, True))
        as_xml, limit = time.monotonic() - began, self._device.timeouts.read_seconds
        self._note(
            Severity.WARNING if max(seconds) > limit / 3 else Severity.OK,
            f"{len(screen.elements)} elements in {seconds[0]:.1f} s, and in {seconds[1]:.1f} s with visibility "
            f"(as XML, without: {as_xml:.1f} s)",
            f"a long list may pass the limit of {limit:g} s; restart WebDriverAgent, or raise `timeouts.read_seconds`",
        )

    def _restore_what_is_pending(self) -> None:
        """It also removes from the list each leftover that a person has undone."""
        self._check = "fix"
        owed, left = pending_restores(self._folder)
        if not (owed or left):
            return
        lease = Lease(self._phone, dict(self._probes), self._folder)
        with self._stop.deferred():
            lease.connect()
            failures = lease.close()
        still_owed, still_left = pending_restores(self._folder)
        if settled := [change for change in (*owed, *left) if change not in (*still_owed, *still_left)]:
            self._note(Severity.OK, f"resolved: {'; '.join(settled)}")
        if still_owed:
            self._note(Severity.PROBLEM, failures[0], "if that fails again, fix it by hand first")

    def _check_keep_awake(self, info: DeviceInfo) -> None:
        self._check = "keep-awake"
        keep_awake = KeepAwake(self._phone, self._folder)
        if info.kind is DeviceKind.XCODE_SIMULATOR:
            self._note(Severity.SKIPPED, "an Xcode Simulator has no Auto-Lock")
            return
        if not self._device.keep_awake:
            self._note(Severity.SKIPPED, "the device file turns it off", "set Auto-Lock to Never by hand")
            return
        if keep_awake.owed:
            self._note(Severity.SKIPPED, "the owner's Auto-Lock has yet to be restored", _FIX)
            return
        try:
            try:
                keep_awake.hold()
                owners = keep_awake.owed
            finally:
                with self._stop.deferred():
                    keep_awake.restore()
        except ActionFailed as failure:
            self._note(
                Severity.PROBLEM, str(failure), "fix that, or set `keep_awake: false` and keep it awake yourself"
            )
        else:
            self._note(
                Severity.OK, f"Auto-Lock went to Never, and back to {owners}" if owners else "Auto-Lock is Never"
            )

    def _check_probes(self, info: DeviceInfo) -> None:
        self._check = "probes"
        if needs_cleanup(self._folder):
            self._note(Severity.SKIPPED, "the cleanup of an earlier run is unfinished", _FIX)
            return
        tracker = StateTracker(self._phone, self._probes, self._folder)
        tracker.open()
        screens = self._farm.root / "var" / "screens"
        checks = ProbeChecks(self._phone, info, tracker, ProofFile(self._folder), self._tasks, screens)
        for name, probe in self._probes.items():
            self._check = f"probe {name}"
            self._guard()
            with self._stop.deferred():  # so that Ctrl-C leaves no row behind
                self._note(*checks.check(probe))

    def _check_pending_restores(self) -> None:
        """These are on the host's disk, so they are known even of a phone that does not answer."""
        self._check = "earlier runs"
        if self._device.simulated:
            return
        if self._claim:
            owed, left = pending_restores(self._folder)
        else:
            now = device_state(self._farm, self._device)
            owed, left = now.owed, now.left
        for change in owed:
            self._note(Severity.PROBLEM, change, f"once the phone is free and answers, {_FIX}")
        for leftover in left:
            self._note(Severity.PROBLEM, f"left on the phone: {leftover}", f"undo it by hand, then {_FIX}")
        if not (owed or left):
            self._note(Severity.OK, "nothing is owed or left")
        for other in sorted(self._folder.parent.glob("@*")) if self._device.takes_any_phone else ():
            if other != self._folder and (changes := sum(pending_restores(other), ())):
                self._note(
                    Severity.WARNING,
                    f"on {other.name[1:]}, which the server did not hand over this time: {'; '.join(changes)}",
                    f"if no sweep has that phone, and the cloud wipes its phones, delete {shown_path(other)}",
                )

    def _note_all(self, facts: Iterable[fact_checks.FactCheck]) -> None:
        for check, status, found, remedy in facts:
            self._check = check
            self._note(status, found, remedy)

    def _note(self, status: Severity, found: str, remedy: str = "") -> None:
        finding = Diagnosis(self._device.name, self._check, status, found, "" if status is Severity.OK else remedy)
        self._findings.append(finding)
        self._progress(finding)

    @contextmanager
    def _faults_noted(self) -> Iterator[None]:
        try:
            yield
        except InputError as damage:  # one of this phone's records, which must not stop the other phones' checks
            self._note(Severity.PROBLEM, str(damage), "fix or delete that file")
            self._check = "the rest"
            self._note(Severity.SKIPPED, "not tried until that is fixed")
        except (RigFault, ActionFailed) as error:
            fault = health.as_rig_fault(error)
            self._note(Severity.PROBLEM, fault.detail, fault.reason.policy.advice)
            self._check = "the rest"
            self._note(Severity.SKIPPED, "not tried until that is fixed")

    def _guard(self) -> None:
        if self._claim:
            self._claim.check()
        self._stop.check()
