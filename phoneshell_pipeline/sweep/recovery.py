"""What a phone does after a fault: recover and carry on, or wait in quarantine to rejoin the sweep."""

import time
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto

from phoneshell_pipeline.backends.restart import restart
from phoneshell_pipeline.backends.runner import Runner
from phoneshell_pipeline.claims import Claim, Key
from phoneshell_pipeline.device import Device, Phone
from phoneshell_pipeline.device.holds import held_by
from phoneshell_pipeline.errors import Answers, FaultReason, RigFault
from phoneshell_pipeline.evidence import DeviceStatus
from phoneshell_pipeline.farm.context import Farm
from phoneshell_pipeline.farm.stop import Stop
from phoneshell_pipeline.sweep.notes import NoteWriter

_POLL_SECONDS = 0.2


class Next(Enum):
    """What a phone's worker does next."""

    CARRY_ON = auto()
    NEW_LEASE = auto()
    """Give the phone back, and take it again when it is free."""
    END = auto()
    """This phone does nothing more in the sweep."""


class Recovery:
    def __init__(self, farm: Farm, device: Device, notes: NoteWriter, stop: Stop, has_work: Callable[[], bool]) -> None:
        self._farm, self._device, self._notes, self._stop, self._has_work = farm, device, notes, stop, has_work
        self._sweep, self._folder = notes.note.sweep, farm.folder(device.name)
        self._presence: Claim | None = None
        self.runner = Runner(device, farm.root, self._folder)
        self.poll_seconds = max(_POLL_SECONDS, farm.claims.poll_seconds)
        self.faults_in_a_row = 0

    def join(self) -> None:
        """Mark this phone as working on the sweep. Quarantined phones keep waiting only while some phone is marked."""
        self._presence = self._presence or self._farm.claims.take(Key.PRESENT.of(self._sweep, self._device.name))

    def leave(self) -> None:
        if self._presence:
            self._presence.release()
            self._presence = None

    def after(self, fault: RigFault, phone: Phone) -> Next:
        phone.events.append(str(fault))
        if fault.reason is FaultReason.CLAIM_LOST:
            self.leave()  # a host loses all its claims at once, the one that marks this phone as present too
            return Next.NEW_LEASE
        settings, policy = self._device.recovery, fault.reason.policy
        self.faults_in_a_row += 1
        if policy.needs_person or self.faults_in_a_row >= settings.faults:
            return self._quarantine(fault, phone)
        self._notes.write(DeviceStatus.RECOVERING, doing=fault.reason.value)
        if policy.restarts:
            self.restart(phone)
            self._stop.sleep(settings.pause_seconds)
        return Next.CARRY_ON

    def revive(self, phone: Phone) -> None:
        """Restart the phone's WebDriverAgent, and wait for its runner."""
        self.restart(phone)
        self.runner.make_ready(phone.guard)

    def restart(self, phone: Phone) -> None:
        """Stop the runner, and run the restart command. The runner stays down until its `make_ready` is called."""
        if ended := self.runner.stop():
            phone.events.append(ended)
        if self._device.restart:
            phone.events.append(restart(self._device, self._farm.root, phone.guard))

    def stand_aside(self, until: Callable[[], bool], even_alone: bool = False) -> Next:
        """Wait to rejoin, for as long as there is work and another phone keeps the sweep going."""
        self.leave()
        others = [Key.PRESENT.of(self._sweep, name) for name in self._farm.devices if name != self._device.name]
        while not until():
            self._stop.sleep(self.poll_seconds)
            if not ((even_alone or any(map(self._farm.claims.holder, others))) and self._has_work()):
                return Next.END
        return Next.CARRY_ON

    def time_to_rejoin(self) -> Callable[[], bool]:
        """A condition that comes true `rejoin_seconds` from now."""
        again_at = time.monotonic() + self._device.recovery.rejoin_seconds
        return lambda: time.monotonic() > again_at

    def _quarantine(self, fault: RigFault, phone: Phone) -> Next:
        settings, policy, png = self._device.recovery, fault.reason.policy, None
        if policy.answers >= Answers.SCREENSHOTS:
            with suppress(RigFault):
                png = phone.screenshot()
        advice = policy.advice or "run `phoneshell-pipeline devices doctor`"
        self._notes.quarantine(fault.reason, f"{fault}. Next: {advice}", png=png)
        # A phone that never worked in this run is not waited for, so that a sweep with no usable phone ends at once.
        hopeful = self._notes.first_started is not None and self.faults_in_a_row < settings.faults + settings.last_tries
        due = self.time_to_rejoin()
        then = self.stand_aside(lambda: due() or bool(held_by(self._folder)), hopeful and not policy.needs_person)
        if then is Next.CARRY_ON and not (policy.needs_person or held_by(self._folder)):
            self.restart(phone)
        return then
