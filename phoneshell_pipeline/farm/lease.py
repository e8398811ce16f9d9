"""A lease: one process's use of one phone. The phone is verified, held awake, and given back as it was found."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from phoneshell_pipeline.agents.allowed_apps import allows
from phoneshell_pipeline.device import ActionFailed, DeviceInfo, KeepAwake, Phone, health
from phoneshell_pipeline.device.keep_awake import owed_auto_lock
from phoneshell_pipeline.device.phone import NotInstalled
from phoneshell_pipeline.errors import FaultReason, InputError, RigFault
from phoneshell_pipeline.evidence.device_kind import DeviceKind
from phoneshell_pipeline.evidence.overhead import Purpose
from phoneshell_pipeline.evidence.proofs import Proof
from phoneshell_pipeline.farm.proofs import ProofFile, left_something
from phoneshell_pipeline.farm.prover import Prover, can_be_proven
from phoneshell_pipeline.farm.xcode_limits import beyond_a_simulator
from phoneshell_pipeline.phone_state.tracker import StateTracker, needs_cleanup
from phoneshell_pipeline.probes import Probe
from phoneshell_pipeline.tasks import Task

_MAX_CLOSE_ROUNDS = 8
_MAX_UNANSWERED_ROUNDS = 3
"""Rounds of `close` in a row that do not reach the phone. A phone that answers and then breaks again gets more."""


def needs_restore(folder: Path) -> bool:
    """Whether an earlier lease may have ended without giving the phone back as it was."""
    try:
        return bool(owed_auto_lock(folder)) or needs_cleanup(folder)
    except InputError:  # a damaged record, which the next lease reports
        return True


class Lease:
    """The caller holds the phone's claim throughout, and calls `close` whatever happens."""

    def __init__(self, phone: Phone, probes: Mapping[str, Probe], folder: Path) -> None:
        self.phone, self._probes, self.folder = phone, probes, folder
        """Once it is known which phone a server has chosen, `folder` is that phone's own."""
        self.tracker = StateTracker(phone, probes, folder)
        self.proofs: dict[str, Proof] = {}
        """By probe: those that this lease relies on."""
        self._not_awake = ""
        self._keep_awake = KeepAwake(phone, folder)
        self._lacks: dict[str, str] = {}
        self._awake = self._connected = False

    def connect(self) -> DeviceInfo:
        """Reach the phone and check it. Identity comes first: a new session would end another owner's."""
        phone = self.phone
        self._connected = False
        phone.invalidate_screen()
        info = phone.info()
        if (own := health.identify(phone.device, info, self.folder)) != self.folder:
            self.folder, self._keep_awake = own, KeepAwake(phone, own)
            self.tracker = StateTracker(phone, self._probes, own)
            phone.events.append(f"the server handed over {info.udid}, with iOS {info.ios_version}")
        phone.open_session()
        if phone.locked():
            self._awake = False
            phone.unlock()
        health.clear_prompts(phone)
        health.prove_input(phone)
        self._connected = True
        return info

    def open(self) -> DeviceInfo:
        """Make the phone ready for attempts. Called again after every fault."""
        info = self.connect()
        if not self._awake and info.kind is not DeviceKind.XCODE_SIMULATOR:  # which has no Auto-Lock
            self.phone.events += filter(None, [info.unavailable])
            self._hold_awake()
        self.tracker.open()
        with self.phone.overhead.timing(Purpose.PROOFS):
            self._prove(info)
        return info

    @property
    def unproven(self) -> tuple[str, ...]:
        return tuple(f"{name}: {proof.failure}" for name, proof in self.proofs.items() if proof.failed)

    @property
    def warnings(self) -> list[str]:
        """What a person should know, though the phone went on working."""
        doctor = "what depends on it is unknown until `phoneshell-pipeline devices doctor` passes"
        found = [
            f"the {name} probe is not proven: {p.failure}; {doctor}" for name, p in self.proofs.items() if p.failed
        ]
        if disturbed := self.tracker.disturbed:
            found.append(
                f"something else may have driven the phone during {', '.join(disturbed)}, which ended our "
                "WebDriverAgent session; see that no other program uses this phone"
            )
        return [*filter(None, [self._not_awake]), *found]

    def preflight(self) -> None:
        phone = self.phone
        phone.invalidate_screen()
        if phone.locked():
            phone.unlock()
            phone.events.append("the phone had locked between attempts")
        health.clear_prompts(phone)
        health.leave_app(phone)
        phone.press_home()

    def unmet_requirement(self, task: Task, info: DeviceInfo) -> str:
        """Why this phone cannot take a task; empty if it can."""
        device, requires = self.phone.device, task.requires
        if missing := set(requires.tags) - set(device.tags):
            return f"the phone is not tagged {', '.join(sorted(missing))}"
        if barred := [app for app in task.apps if not allows(device, app)]:
            return f"{barred[0]} is not in the phone's allowed_apps"
        if requires.network and not device.network:
            return "the phone has no network"
        wanted = requires.locale.replace("-", "_").lower().split("_")
        if requires.locale and info.locale.replace("-", "_").lower().split("_")[: len(wanted)] != wanted:
            return f"the phone's locale is {info.locale or 'unknown'}, not {requires.locale}"
        for proof in filter(None, (self.proofs.get(fixture.probe) for fixture in task.fixtures)):
            if left_something(proof):
                return f"the {proof.probe} probe could not take its fixtures away again: {proof.failure}"
        if info.kind is DeviceKind.XCODE_SIMULATOR and (
            why := beyond_a_simulator(task, self._probes, self.proofs, self._lack_of)
        ):
            return why
        return next(filter(None, map(self._lack_of, task.apps)), "")

    def close(self, restart: Callable[[], object] = lambda: None) -> list[str]:
        """Clean up and restore Auto-Lock. Returns what could not be done, for a person."""
        problem: Exception | None = None
        last_reached = 0
        for tried in range(_MAX_CLOSE_ROUNDS):
            if not (self._connected or needs_restore(self.folder)) or tried - last_reached >= _MAX_UNANSWERED_ROUNDS:
                break
            try:
                if tried:
                    restart()
                    time.sleep(min(self.phone.device.recovery.pause_seconds, 5))
                if tried or not self._connected:
                    self.connect()
                last_reached = tried
                self._give_back(last_look=not tried)
                problem = None
                break
            except (RigFault, ActionFailed) as error:
                problem, self._connected = error, False
                reason = health.as_rig_fault(error).reason
                if reason.policy.needs_person or reason in (FaultReason.CLAIM_LOST, FaultReason.PHONE_CHANGED):
                    break
        self.phone.close_session()
        fix = f"({problem}); once the phone answers, run `phoneshell-pipeline devices doctor --fix`"
        if self.phone.device.takes_any_phone:
            fix = f"({problem}); it is done if the server hands over the same phone again"
        needs = [
            *([f"Auto-Lock could not be set back to {owed} {fix}"] if (owed := self._keep_awake.owed) else []),
            *([f"cleanup is unfinished {fix}"] if needs_cleanup(self.folder) else []),
            *(f"left on the phone: {leftover}" for leftover in self.tracker.leftovers),
        ]
        if self.phone.device.takes_any_phone:  # the next lease may be of another phone, and replaces these needs
            needs = [f"{self.folder.name.removeprefix('@')}: {need}" for need in needs]
            self.phone.events += needs
        return needs

    def mark_faulted(self, fault: RigFault) -> None:
        self._connected = False
        if fault.reason is FaultReason.APP_MISSING:
            self._lacks.clear()

    def _give_back(self, last_look: bool) -> None:
        self.phone.invalidate_screen()
        self.phone.unlock()
        try:
            self.tracker.drop_fixtures()
            if needs_cleanup(self.folder):
                self.tracker.open()
            if last_look:
                self.tracker.close()
        except Exception:  # whatever else goes wrong, the owner gets Auto-Lock back
            with suppress(RigFault, ActionFailed):
                self._keep_awake.restore()
            raise
        self._keep_awake.restore()

    def _prove(self, info: DeviceInfo) -> None:
        """Test each probe that has no proof yet. Built-in probes on the built-in phone are left to our test suite."""
        kept, prover = ProofFile(self.folder), Prover(self.phone, info, self.tracker)
        for name, probe in self._probes.items():
            tested = self.phone.device.simulated and probe.is_built_in
            if name in self.proofs or tested or not can_be_proven(probe, self.tracker):
                continue
            if not (proof := kept.standing(probe, info)):
                kept.keep(proof := prover.prove(probe))
            self.proofs[name] = proof

    def _hold_awake(self) -> None:
        try:
            if self.phone.device.keep_awake:
                self._keep_awake.hold()
            else:  # a killed run may have left it held, before the device file was changed
                self._keep_awake.restore()
        except ActionFailed as failure:
            health.prove_input(self.phone)
            self._not_awake = f"the phone is not held awake: {failure}. If it locks, that attempt is an error"
        self._awake = True

    def _lack_of(self, app: str) -> str:
        """WebDriverAgent cannot list apps, and reports a missing one as not running, so only a launch tells."""
        if app not in self._lacks:
            try:
                if self.phone.run_state(app) not in ("foreground", "background"):
                    self.phone.launch(app)
                    self.phone.terminate(app)
                self._lacks[app] = ""
            except NotInstalled:
                self._lacks[app] = f"{app} is not installed"
            except ActionFailed as failure:  # an app that crashes on launch must not pass for a dead phone
                health.prove_input(self.phone)
                self._lacks[app] = str(failure)
        return self._lacks[app]
