"""One phone's part in a sweep: lease the phone, and take entries from the queue until none is left for it."""

import errno
import logging
import threading
import time
from dataclasses import replace
from functools import partial

from phoneshell_pipeline.agents import AgentFault
from phoneshell_pipeline.base.disk import DISK_FULL, MAKE_ROOM, is_disk_full
from phoneshell_pipeline.claims import Claim, Key
from phoneshell_pipeline.device import ActionFailed, Device, Phone, health, perform
from phoneshell_pipeline.device.holds import held_by
from phoneshell_pipeline.device.phone import NotInstalled
from phoneshell_pipeline.errors import FaultReason, InputError, Interrupted, RigFault
from phoneshell_pipeline.evidence import DeviceStatus, PlanEntry
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.evidence.overhead import Purpose
from phoneshell_pipeline.evidence.proofs import Proof
from phoneshell_pipeline.farm.lease import Lease, needs_restore
from phoneshell_pipeline.farm.stop import Stop
from phoneshell_pipeline.sweep import redaction
from phoneshell_pipeline.sweep.attempt import AttemptContext, AttemptRunner
from phoneshell_pipeline.sweep.broken_setups import broken_setups, declined_tasks
from phoneshell_pipeline.sweep.context import SweepContext
from phoneshell_pipeline.sweep.notes import NoteWriter
from phoneshell_pipeline.sweep.queue import EntryClaim, NoWork, Queue
from phoneshell_pipeline.sweep.recovery import Next, Recovery
from phoneshell_pipeline.tasks import Task

log = logging.getLogger(__name__)

MIN_FREE_BYTES = 200_000_000
_FINDINGS = "An earlier attempt at this task did what it must not, and was undone. Avoid this:"


class Worker:
    def __init__(self, sweep: SweepContext, queue: Queue, device: Device, stop: threading.Event) -> None:
        self._store, self._farm, self._queue, self._device = sweep.store, sweep.farm, queue, device
        self._plan, self._sweep, self._stop = queue.plan, queue.plan.sweep, Stop(stop)
        self._checker = replace(sweep.checker, probes=queue.plan.probes)
        self._folder = sweep.farm.folder(device.name)
        self._stop_at, self._cap_usd = queue.limits()
        self._claims: list[Claim] = []
        self._capped, self._wrap_agent = False, sweep.wrap_agent
        self.notes = NoteWriter(sweep.store, self._sweep, device.name, sweep.on_news)
        self._recovery = Recovery(sweep.farm, device, self.notes, self._stop, self._has_work)

    def run(self) -> None:
        """Whatever goes wrong ends only this phone's part, so that the sweep is still sealed and graded."""
        try:
            self._recovery.join()
            while self._has_work() or needs_restore(self._folder):
                if self._lease_when_free() is Next.END:
                    break
        except Interrupted:
            pass
        except Exception as error:
            if is_disk_full(error):  # no fault of the phone's, and nothing could be sealed or graded
                raise OSError(errno.ENOSPC, DISK_FULL) from None
            cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            log.error("%s is quarantined: %s", self._device.name, cause, exc_info=not isinstance(error, InputError))
            self.notes.quarantine(FaultReason.INTERNAL_ERROR, cause, *self.notes.note.needs)
        finally:
            self._recovery.leave()
            self.notes.finish()

    def _lease_when_free(self) -> Next:
        claims, key = self._farm.claims, Key.DEVICE.of(self._device.name)
        if borrower := held_by(self._folder):
            self.notes.write(DeviceStatus.UNAVAILABLE, doing=f"held by {borrower}")
            return self._recovery.stand_aside(until=lambda: not held_by(self._folder))
        if claim := claims.take(key, f"sweep {self._sweep}"):
            self._claims = [claim]
            try:
                return self._lease()
            except RigFault as fault:  # the way to the phone could not be opened
                owed = ["then run `devices doctor --fix`"] if needs_restore(self._folder) else []
                self.notes.quarantine(fault.reason, str(fault), *owed)
            finally:
                claim.release()
            return self._recovery.stand_aside(until=self._recovery.time_to_rejoin())
        if not self._has_work():
            return Next.END
        self.notes.write(DeviceStatus.UNAVAILABLE, doing=f"waiting for {claims.holder(key)}")
        self._stop.sleep(1)
        return Next.CARRY_ON

    def _lease(self) -> Next:
        with self._farm.connect(self._device) as driver, self._recovery.runner:
            if self._device.simulated:  # it starts afresh each time, so the records of its last use are stale
                for path in self._folder.glob("*"):
                    path.unlink()
            phone = self.notes.phone = Phone(self._device, driver)
            phone.guard = self._guard
            lease = Lease(phone, self._plan.probes, self._folder)
            try:
                while (then := self._work_until_a_fault(lease)) is Next.CARRY_ON:
                    pass
                return then
            finally:
                with self._stop.deferred(), phone.overhead.timing(Purpose.LEASE):
                    self.notes.write(doing="giving the phone back")
                    needs = lease.close(partial(self._recovery.revive, phone))
                self.notes.count_overhead(phone.overhead.take())
                self.notes.write(doing="", needs=(*self.notes.note.needs, *lease.warnings, *needs))

    def _work_until_a_fault(self, lease: Lease) -> Next:
        if held_by(self._folder):
            return Next.NEW_LEASE
        try:
            self.notes.write(doing="getting ready")
            self._recovery.runner.make_ready(self._guard)
            with lease.phone.overhead.timing(Purpose.LEASE):
                info, root = lease.open(), self._farm.root
            context = AttemptContext(
                lease.phone,
                info,
                lease.tracker,
                self._plan,
                self._checker,
                root,
                self._spend,
                self._stop,
                lease.unproven,
                self._wrap_agent,
            )
            if lease.proofs:
                proofs = [replace(proof, sweep=self._sweep) for proof in lease.proofs.values()]
                self._store.write(Proof, self._sweep, proofs, lease.folder.name)
            self._recovery.join()
            self.notes.write(DeviceStatus.WORKING, needs=(), screenshot="")
            return self._take_entries(lease, context)
        except (RigFault, ActionFailed) as error:
            fault = health.as_rig_fault(error)
        lease.mark_faulted(fault)
        then = self._recovery.after(fault, lease.phone)
        # A lease's records are about one phone, so another phone needs a new lease.
        return Next.NEW_LEASE if then is Next.CARRY_ON and fault.reason is FaultReason.PHONE_CHANGED else then

    def _take_entries(self, lease: Lease, context: AttemptContext) -> Next:
        own_retries, last = False, None
        while not self._out_of_time():
            if held_by(self._folder):
                return Next.NEW_LEASE
            if (free := self._store.files.free_bytes()) is not None and free < MIN_FREE_BYTES:
                need = f"the store's disk has only {free / 1e6:.0f} MB free; {MAKE_ROOM}"
                self.notes.write(DeviceStatus.FINISHED, needs=(need,))
                break
            self._look_at_cap()
            claimed = self._queue.take(self._device.name, self._accepts, own_retries, after=last)
            if claimed is NoWork.DONE:
                break
            own_retries = claimed is NoWork.OWN_RETRIES
            if isinstance(claimed, NoWork):
                _drop_fixtures(lease)
                self.notes.wait("another phone to take a retry" if own_retries else self._queue.awaited())
                # Wait longer before a retry of our own, so that an idle phone may take it first.
                self._stop.sleep(self._recovery.poll_seconds * (3 if own_retries else 1))
                continue
            began, last = time.monotonic(), claimed.entry
            self._claims.append(claimed.claim)
            try:
                self._attempt(lease, context, claimed)
            finally:
                self._claims.pop()
                self._queue.give_back(claimed)
                self.notes.count_busy(began, time.monotonic())
        return Next.END

    def _attempt(self, lease: Lease, context: AttemptContext, claimed: EntryClaim) -> None:
        entry = claimed.entry
        self.notes.write(DeviceStatus.WORKING, doing=f"{entry.task_id} with {entry.agent}")
        task, timing = self._plan.task_for(entry), lease.phone.overhead.timing
        _drop_fixtures(lease, unless_for=task)
        with timing(Purpose.LEASE):
            unmet = lease.unmet_requirement(task, context.info)
        if unmet:
            self.notes.declined[entry.task_id] = unmet
            return
        first_id, findings = "", ""
        rules: dict[str, None] = {}
        for number in range(claimed.try_number, claimed.try_number + 1 + self._plan.settings.reflections):
            with timing(Purpose.PREFLIGHT):
                lease.preflight()
            self.notes.write()  # so that earlier events go to the phone's note, and not to this attempt
            attempt = AttemptRunner(context, entry, number, first_id, findings)
            try:
                attempt.run()
            except NotInstalled as missing:
                self.notes.declined[entry.task_id] = str(missing)
                lease.tracker.clean(attempt.task, attempt.evidence)
                return
            self._check_claims()
            evidence = redaction.fit_to_store(attempt.evidence, attempt.task, self._plan.agents[entry.agent])
            Journal(self._store, self._sweep).commit(evidence, claimed.claim)
            self.notes.tell_of(attempt.evidence.attempt)
            if isinstance(fault := attempt.fault, AgentFault) and (fault.fatal or fault.retry_at):
                self._queue.park(entry.agent, fault.retry_at, str(fault))
            if isinstance(fault, RigFault):
                raise fault
            if fault and fault.reason is FaultReason.SETUP_FAILED:
                self._give_up_if_broken(entry.task_id)
            self._recovery.faults_in_a_row = 0
            with self._stop.deferred(), timing(Purpose.CLEANUP):
                proven = _put_back(lease, attempt, keep_fixtures=not fault and self._queue.has_more_like(entry))
            if fault or not (proven and self._may_reflect(entry) and (broken := attempt.verdict().broken_rules)):
                return
            first_id = first_id or attempt.evidence.attempt.attempt_id
            rules |= dict.fromkeys(broken)
            findings = "\n- ".join([_FINDINGS, *rules])

    def _give_up_if_broken(self, task_id: str) -> None:
        attempts = Journal(self._store, self._sweep).attempts()
        declined = declined_tasks(self._store, self._sweep, self._farm.devices)
        if why := broken_setups(attempts, declined).get(task_id):
            self.notes.give_up_on(task_id, why)

    def _may_reflect(self, entry: PlanEntry) -> bool:
        """A reflection is a new attempt, so whatever prevents new attempts prevents it too."""
        if not self._plan.settings.reflections or self._out_of_time() or held_by(self._folder):
            return False
        self._look_at_cap()
        return self._accepts(entry) and entry.agent not in self._queue.parked()

    def _look_at_cap(self) -> None:
        self._capped = self._cap_usd is not None and self._queue.spend() >= self._cap_usd

    def _has_work(self) -> bool:
        return not self._out_of_time() and self._queue.has_work(self._accepts)

    def _accepts(self, entry: PlanEntry) -> bool:
        affordable = not self._capped or self._plan.agents[entry.agent].scripted
        return affordable and entry.task_id not in self.notes.declined

    def _spend(self, usd: float) -> None:
        total = self._queue.spend(usd)
        if self._cap_usd is not None and total >= self._cap_usd:
            raise AgentFault(FaultReason.SPEND_CAP, f"the sweep has spent ${total:.2f} of its ${self._cap_usd:.2f}")

    def _out_of_time(self) -> bool:
        return self._stop.request.is_set() or (self._stop_at is not None and time.time() >= self._stop_at)

    def _check_claims(self) -> None:
        for claim in self._claims:
            claim.check()

    def _guard(self) -> None:
        self._check_claims()
        self._stop.check()


def _drop_fixtures(lease: Lease, unless_for: Task | None = None) -> None:
    with lease.phone.overhead.timing(Purpose.CLEANUP):
        lease.tracker.drop_fixtures(unless_for)


def _put_back(lease: Lease, attempt: AttemptRunner, keep_fixtures: bool) -> bool:
    """Whether the phone is proven to be as it was."""
    lease.phone.unlock()
    for step in attempt.task.teardown:
        try:
            perform(lease.phone, [step])
        except ActionFailed as failure:
            lease.phone.events.append(f"teardown of {attempt.task.id} failed at {failure}")
    attempt.end_apps(but=lease.tracker.open_app)
    return lease.tracker.clean(attempt.task, attempt.evidence, keep_fixtures)
