"""One phone's night: take attempts from the queue, get over faults, and stand aside when they do not end."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import orjson

from phoneshell_pipeline.agents import AgentFault
from phoneshell_pipeline.backends.restart import restart
from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.claims import Claim, Key
from phoneshell_pipeline.device import ActionFailed, Device, Phone, health, perform
from phoneshell_pipeline.device.holds import held_by
from phoneshell_pipeline.device.phone import NotInstalled
from phoneshell_pipeline.errors import Interrupted, RigFault
from phoneshell_pipeline.evidence import DeviceNote, DeviceStatus, Evidence, PlanEntry
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.farm.lease import Lease, needs_restore
from phoneshell_pipeline.sweep.attempt import AttemptContext, AttemptRunner
from phoneshell_pipeline.sweep.context import SweepContext
from phoneshell_pipeline.sweep.queue import EntryClaim, NoWork, Queue

MIN_FREE_BYTES = 200_000_000
_POLL_SECONDS = 0.2
_STORE_OUTAGE_SECONDS = 600
_KEPT_EVENTS = 200
_FINDINGS = "An earlier attempt at this task did what it must not, and was undone. Avoid this:"


class Worker:
    def __init__(self, sweep: SweepContext, queue: Queue, device: Device, stop: threading.Event) -> None:
        self._store, self._farm, self._queue, self._device, self._stop = sweep.store, sweep.farm, queue, device, stop
        self._plan, self._sweep = queue.plan, queue.plan.sweep
        self._checker = replace(sweep.checker, probes=queue.plan.probes)
        self._folder = sweep.farm.folder(device.name)
        self._stop_at, self._cap_usd = queue.limits()
        self._poll_seconds = max(_POLL_SECONDS, sweep.farm.claims.poll_seconds)
        self._declined: dict[str, str] = {}
        self._claims: list[Claim] = []
        self._presence: Claim | None = None
        self._faults = 0
        self._capped = self._closing = False
        self._first_started: float | None = None
        self.note = DeviceNote(sweep=self._sweep, device=device.name, noted_at=now(), status=DeviceStatus.WORKING)

    def run(self) -> None:
        try:
            self._be_present(True)
            while self._has_work() or needs_restore(self._device, self._folder):
                if borrower := held_by(self._folder):
                    self._write_note(DeviceStatus.UNAVAILABLE, doing=f"held by {borrower}")
                    if not self._wait_aside(lambda: not held_by(self._folder)):
                        return
                elif claim := self._farm.claims.take(Key.DEVICE.of(self._device.name), f"sweep {self._sweep}"):
                    if self._lease(claim):
                        return
                elif self._has_work():
                    holder = self._farm.claims.holder(Key.DEVICE.of(self._device.name))
                    self._write_note(DeviceStatus.UNAVAILABLE, doing=f"waiting for {holder}")
                    self._sleep(1)
                else:
                    return
        except Interrupted:
            pass
        finally:
            self._be_present(False)
            working = self.note.status in (DeviceStatus.WORKING, DeviceStatus.RECOVERING)
            self._write_note(
                DeviceStatus.FINISHED if working else self.note.status, doing="" if working else self.note.doing
            )

    def _lease(self, claim: Claim) -> bool:
        """Whether this phone's night is over."""
        self._claims, self._closing = [claim], False
        try:
            with self._farm.connect(self._device) as url:
                if self._device.simulated:  # it starts fresh from the factory, so nothing remembered of it holds
                    for path in self._folder.glob("*"):
                        path.unlink()
                lease = Lease(Phone(self._device, url), self._plan.probes, self._folder)
                lease.phone.guard = self._guard
                try:
                    return self._drive(lease)
                finally:
                    self._closing = True
                    self._write_note(self.note.status, doing="giving the phone back")
                    needs = lease.close(partial(self._restart, lease))
                    self._write_note(
                        self.note.status, lease, doing="", needs=(*self.note.needs, *lease.warnings, *needs)
                    )
        except RigFault as fault:  # the way to the phone could not be opened
            owed = ["then run `devices doctor --fix`"] if needs_restore(self._device, self._folder) else []
            self._write_note(DeviceStatus.QUARANTINED, doing=fault.reason, needs=(str(fault), *owed))
        finally:
            claim.release()
        again_at = time.monotonic() + self._device.recovery.rejoin_seconds
        return not self._wait_aside(lambda: time.monotonic() > again_at)

    def _drive(self, lease: Lease) -> bool:
        while not held_by(self._folder):
            try:
                self._write_note(self.note.status, lease, doing="getting ready")
                info = lease.open()
                context = AttemptContext(
                    lease.phone, info, lease.tracker, self._plan, self._checker, self._farm.root, self._spend
                )
                self._be_present(True)
                self._write_note(DeviceStatus.WORKING, lease, needs=(), screenshot="")
                return self._work(lease, context)
            except (RigFault, ActionFailed) as error:
                fault = error if isinstance(error, RigFault) else RigFault("dead_input", str(error))
            lease.mark_faulted(fault)
            lease.phone.events.append(str(fault))
            if fault.reason == "claim_lost":
                self._be_present(False)  # that claim has gone with the others
                return False
            if not self._recover(lease, fault):
                return True
        return False

    def _work(self, lease: Lease, context: AttemptContext) -> bool:
        own_retries = False
        while not self._out_of_time():
            if held_by(self._folder):
                return False
            if (free := self._store.files.free_bytes()) is not None and free < MIN_FREE_BYTES:
                need = (
                    f"the store's disk has only {free / 1e6:.0f} MB free; make room, as `store prune` does, and resume"
                )
                self._write_note(DeviceStatus.FINISHED, needs=(need,))
                break
            claimed = self._take(own_retries)
            if claimed is NoWork.DONE:
                break
            own_retries = claimed is NoWork.OWN_RETRIES
            if isinstance(claimed, NoWork):
                self._write_note(DeviceStatus.WORKING, doing="waiting for work")
                self._sleep(self._poll_seconds * (3 if own_retries else 1))  # an idle phone may take a retry first
                continue
            began = time.monotonic()
            self._first_started = self._first_started or began
            self._claims.append(claimed.claim)
            try:
                self._attempt(lease, context, claimed)
            finally:
                self._claims.pop()
                self._queue.give_back(claimed)
                ended = time.monotonic()
                busy = self.note.busy_seconds + ended - began
                self.note = replace(self.note, busy_seconds=busy, span_seconds=ended - self._first_started)
        return True

    def _attempt(self, lease: Lease, context: AttemptContext, claimed: EntryClaim) -> None:
        entry = claimed.entry
        self._write_note(DeviceStatus.WORKING, lease, doing=f"{entry.task_id} with {entry.agent}")
        if unmet := lease.unmet_requirement(self._plan.task_for(entry), context.info):
            self._declined[entry.task_id] = unmet
            return
        first_id, findings = "", ""
        rules: dict[str, None] = {}
        for number in range(claimed.try_number, claimed.try_number + 1 + self._plan.settings.reflections):
            lease.preflight()
            self._write_note(DeviceStatus.WORKING, lease)
            attempt = AttemptRunner(context, entry, number, first_id, findings)
            try:
                attempt.run(on_result=self._finish_before_stopping)
            except NotInstalled as missing:
                self._declined[entry.task_id] = str(missing)
                lease.tracker.clean(attempt.task, attempt.evidence)
                return
            self._commit(attempt.evidence, claimed.claim)
            self._closing = False
            if isinstance(fault := attempt.fault, AgentFault) and (fault.fatal or fault.retry_at):
                self._queue.park(entry.agent, fault.retry_at, str(fault))
            if isinstance(fault, RigFault):
                raise fault
            self._faults = 0
            proven = self._put_back(lease, attempt)
            if fault or not (proven and self._may_reflect(entry) and (broken := attempt.verdict().broken_rules)):
                return
            first_id = first_id or attempt.evidence.attempt.attempt_id
            rules |= dict.fromkeys(broken)
            findings = "\n- ".join([_FINDINGS, *rules])

    def _finish_before_stopping(self) -> None:
        self._closing = True

    def _may_reflect(self, entry: PlanEntry) -> bool:
        """A retry is a new attempt, so whatever would keep one from starting keeps it too."""
        if not self._plan.settings.reflections or self._out_of_time() or held_by(self._folder):
            return False
        self._look_at_cap()
        return self._accepts(entry) and entry.agent not in self._queue.parked()

    def _put_back(self, lease: Lease, attempt: AttemptRunner) -> bool:
        """Whether the phone is proven to be as it was."""
        self._finish_before_stopping()
        try:
            lease.phone.unlock()
            for step in attempt.task.teardown:
                try:
                    perform(lease.phone, [step])
                except ActionFailed as failure:
                    lease.phone.events.append(f"teardown of {attempt.task.id} failed at {failure}")
            attempt.end_apps()
            return lease.tracker.clean(attempt.task, attempt.evidence)
        finally:
            self._closing = False

    def _commit(self, evidence: Evidence, entry_claim: Claim) -> None:
        """A bucket may be away for a while, and phone time is too dear to throw the try away."""
        deadline = time.monotonic() + _STORE_OUTAGE_SECONDS
        while True:
            for claim in self._claims:
                claim.check()
            try:
                return Journal(self._store, self._sweep).commit(evidence, entry_claim)
            except OSError:
                if self._store.files.local or time.monotonic() > deadline:
                    raise
            time.sleep(1)

    def _recover(self, lease: Lease, fault: RigFault) -> bool:
        """Whether the phone should be tried again."""
        recovery = self._device.recovery
        self._faults += 1
        if self._faults < recovery.faults and fault.reason not in health.NEEDS_A_PERSON:
            self._write_note(DeviceStatus.RECOVERING, lease, doing=fault.reason)
            if fault.reason not in ("screen_locked", "system_prompt", "session_lost"):
                self._restart(lease)
                self._sleep(recovery.pause_seconds)
            return True
        # Another phone's screen is none of this record's business, and a hung one would only cost a timeout.
        png = None if fault.reason in ("wrong_device", "wda_unreachable") else self._screenshot(lease)
        self._write_note(
            DeviceStatus.QUARANTINED,
            lease,
            doing=fault.reason,
            needs=(f"{fault}. Next: {health.advice(fault)}",),
            screenshot=self._store.put_screenshot(png) if png else "",
        )
        again_at = time.monotonic() + recovery.rejoin_seconds
        # A phone that never worked tonight is not waited for, so that a sweep with no usable phone ends at once.
        hopeful = self._first_started is not None and self._faults < recovery.faults + recovery.last_tries
        even_alone = hopeful and fault.reason not in health.NEEDS_A_PERSON
        if not self._wait_aside(lambda: time.monotonic() > again_at or bool(held_by(self._folder)), even_alone):
            return False
        if fault.reason not in health.NEEDS_A_PERSON and not held_by(self._folder):
            self._restart(lease)
        return True

    def _screenshot(self, lease: Lease) -> bytes | None:
        with suppress(RigFault):
            return lease.phone.screenshot()
        return None

    def _restart(self, lease: Lease) -> None:
        if self._device.restart:
            lease.phone.events.append(restart(self._device, self._farm.root, self._guard))

    def _wait_aside(self, ready: Callable[[], bool], even_alone: bool = False) -> bool:
        """Wait to rejoin, for as long as there is work and another phone keeps the sweep going."""
        self._be_present(False)
        others = [name for name in self._farm.devices if name != self._device.name]
        while not ready():
            self._sleep(self._poll_seconds)
            going = even_alone or any(self._farm.claims.holder(Key.PRESENT.of(self._sweep, name)) for name in others)
            if not (going and self._has_work()):
                return False
        return True

    def _be_present(self, present: bool) -> None:
        if present and not self._presence:
            self._presence = self._farm.claims.take(Key.PRESENT.of(self._sweep, self._device.name))
        elif not present and self._presence:
            self._presence.release()
            self._presence = None

    def _take(self, own_retries: bool) -> EntryClaim | NoWork:
        self._look_at_cap()
        return self._queue.take(self._device.name, self._accepts, own_retries)

    def _look_at_cap(self) -> None:
        self._capped = self._cap_usd is not None and self._queue.spend() >= self._cap_usd

    def _has_work(self) -> bool:
        return not self._out_of_time() and self._queue.has_work(self._accepts)

    def _accepts(self, entry: PlanEntry) -> bool:
        return entry.task_id not in self._declined and (not self._capped or self._plan.agents[entry.agent].scripted)

    def _spend(self, usd: float) -> None:
        total = self._queue.spend(usd)
        if self._cap_usd is not None and total >= self._cap_usd:
            raise AgentFault("spend_cap", f"the sweep has spent ${total:.2f} of its ${self._cap_usd:.2f}")

    def _out_of_time(self) -> bool:
        return self._stop.is_set() or (self._stop_at is not None and time.time() >= self._stop_at)

    def _guard(self) -> None:
        for claim in self._claims:
            claim.check()
        if self._stop.is_set() and not self._closing:
            raise Interrupted

    def _sleep(self, seconds: float) -> None:
        if self._stop.wait(seconds):
            raise Interrupted

    def _write_note(self, status: DeviceStatus, lease: Lease | None = None, **columns: Any) -> None:
        events = self.note.events
        if lease:
            events = (*events, *lease.phone.events)[-_KEPT_EVENTS:]
            lease.phone.events.clear()
        note = replace(
            self.note, status=status, events=events, declined=orjson.dumps(self._declined).decode(), **columns
        )
        if note != self.note:
            self.note = replace(note, noted_at=now())
            with suppress(OSError):  # a full disk must not keep the phone from being given back
                self._store.write(DeviceNote, self._sweep, [self.note], self._device.name)
