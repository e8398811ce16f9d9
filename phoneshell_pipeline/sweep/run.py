"""A sweep's three stages: launch it, drive the phones, and seal it by moving its results into the tables."""

import os
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path

from phoneshell_pipeline.agents.build import lacks_price, problem_with, why_skipped
from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.base.processes import child
from phoneshell_pipeline.claims import Key, waiting_for
from phoneshell_pipeline.errors import FaultReason, InputError
from phoneshell_pipeline.evidence import Attempt, DeviceKind, DeviceNote, Evidence, StopReason, attempt_id
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.farm.lease import needs_restore
from phoneshell_pipeline.grading import ocr
from phoneshell_pipeline.regrading.context import GradingContext
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.sweep.broken_setups import broken_setups, declined_tasks
from phoneshell_pipeline.sweep.context import SweepContext
from phoneshell_pipeline.sweep.live_screen import LiveScreens
from phoneshell_pipeline.sweep.plan import Plan, load_plan
from phoneshell_pipeline.sweep.queue import EntryClaim, Queue
from phoneshell_pipeline.sweep.settings import stop_time
from phoneshell_pipeline.sweep.worker import Worker
from phoneshell_pipeline.tasks import Task


def warnings(root: Path, plan: Plan) -> list[str]:
    """What is known to be wrong before any phone moves."""
    found = [f"{agent} will not run: {problem}" for agent, problem in unfit_agents(root, plan).items()]
    found += [f"a task is left out: {problem}" for problem in plan.left_out]
    if plan.settings.max_spend_usd:
        unpriced = [agent for agent, spec in plan.agents.items() if lacks_price(spec)]
        found += [
            f"the spending cap cannot count {agent}, whose price is unknown; give it `prices`" for agent in unpriced
        ]
    tasks = [task.id for task in plan.tasks.values() if any(check.kind == "ocr_contains" for check in task.checks)]
    if tasks and not ocr.version():
        found.append(f"{', '.join(tasks)} will be ungradable: {ocr.MISSING}")
    return found


def launch(
    context: SweepContext, plan: Plan, start: datetime, stop_at: str = "", max_spend_usd: float | None = None
) -> list[str]:
    """Ready the queue, and name the phones to drive: none for a finished sweep. Limits default to the plan's."""
    if not context.farm.devices:
        raise InputError(f"{context.farm.root / 'device_pool'} has no device file; `devices discover` writes them")
    queue = Queue(context.store, context.farm.claims, plan)
    queue.launch(stop_time(stop_at or plan.settings.stop_at, start), max_spend_usd)
    for agent, problem in unfit_agents(context.farm.root, plan).items():
        queue.park(agent, None, problem)
    devices = context.farm.devices
    if queue.remaining:
        return list(devices)
    return [name for name in devices if needs_restore(context.farm.folder(name))]


def drive(
    context: SweepContext, sweep: str, names: Iterable[str], should_stop: Callable[[], bool] = lambda: False
) -> list[DeviceNote]:
    """Work through the queue on these phones, each in its own thread, until it is empty or the sweep is stopped.

    However it is stopped, every phone is given back before this returns or raises.
    """
    queue, stop = Queue(context.store, context.farm.claims, load_plan(context.store, sweep)), threading.Event()
    workers = [Worker(context, queue, context.farm.devices[name], stop) for name in names]
    screens = LiveScreens(context.store)

    def show_screens(at_once: bool = False) -> None:
        for phone in filter(None, (worker.notes.phone for worker in workers)):
            screens.publish(phone, at_once)

    with _host_awake(), _signals_set(stop) as signalled, ThreadPoolExecutor(len(workers), "phone") as threads:
        running = [threads.submit(worker.run) for worker in workers]
        try:
            while wait(running, timeout=0.5).not_done:
                if not stop.is_set() and should_stop():
                    stop.set()
                show_screens()
        finally:
            stop.set()
    show_screens(at_once=True)
    for future in running:
        future.result()
    if signalled:
        signal.raise_signal(signalled[0])  # now that the phones are safe, let it do what it would have done
    return [worker.notes.note for worker in workers]


def seal(context: SweepContext, sweep: str) -> None:
    """Record why each entry that cannot be run was not, and move the journal into the tables."""
    store = context.store
    plan = load_plan(store, sweep)
    queue = Queue(context.store, context.farm.claims, plan)
    declined = declined_tasks(store, sweep, context.farm.devices)
    attempts = Journal(store, sweep).attempts() if queue.remaining else []
    kinds, broken = {each.device_kind for each in attempts}, broken_setups(attempts, declined)
    if all(device.simulated for device in context.farm.devices.values()):
        kinds.add(DeviceKind.BUILT_IN)

    def write(reason: str, detail: str, claimed: EntryClaim) -> None:
        entry = claimed.entry
        attempt = Attempt(
            **vars(entry),
            attempt_id=attempt_id(sweep, entry.entry, claimed.try_number),
            try_number=claimed.try_number,
            run_hash=plan.task_for(entry).run_hash,
            started_at=now(),
            stop_reason=StopReason.FAULT if reason == FaultReason.BROKEN_SETUP else StopReason.SKIPPED,
            fault=reason,
            detail=detail,
            device_kind=DeviceKind.most_real(kinds),
            scripted=plan.agents[entry.agent].scripted,
        )
        Journal(store, sweep).commit(Evidence(attempt), claimed.claim)

    for entry in queue.remaining:
        # A phone that never answered may have what the others lack, so the entry then stays to be run.
        lacks = {tasks.get(entry.task_id) for tasks in declined.values()}
        if why := why_skipped(plan.agents[entry.agent], plan.task_for(entry)):
            queue.skip(entry, partial(write, *why))
        elif entry.task_id in broken:
            queue.skip(entry, partial(write, FaultReason.BROKEN_SETUP.value, broken[entry.task_id]))
        elif lacks and None not in lacks:
            queue.skip(entry, partial(write, "requirements", "; ".join(sorted(filter(None, lacks)))))
    with waiting_for(context.farm.claims, Key.TABLES.of(sweep)) as claim:
        Journal(store.fenced_by(claim), sweep).compact()


def run_in_process(context: SweepContext, plan: Plan, tasks: Mapping[str, Task]) -> None:
    """Run or resume a frozen plan on this host's phones, without Dagster, and grade it by these tasks' checks."""
    farm = context.farm
    try:
        if names := [name for name in launch(context, plan, now()) if farm.is_here(farm.devices[name])]:
            drive(context, plan.sweep, names)
    finally:
        seal(context, plan.sweep)
    regrade(GradingContext(context.store, farm.claims, context.checker, tasks), [plan.sweep])


def unfit_agents(root: Path, plan: Plan) -> dict[str, str]:
    """The agents that cannot run at all, and why."""
    return {agent: problem for agent, spec in plan.agents.items() if (problem := problem_with(spec, root))}


@contextmanager
def _signals_set(stop: threading.Event) -> Iterator[list[int]]:
    """Make signals only set a flag. Ctrl-C reaches a Dagster step twice, and the second would cut cleanup short."""
    received: list[int] = []

    def handle(number: int, _frame: object) -> None:
        received.append(number)
        stop.set()

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                    stack.callback(signal.signal, number, signal.signal(number, handle))
        yield received


@contextmanager
def _host_awake() -> Iterator[None]:
    """Keep a Mac awake, because it disconnects every phone when it sleeps."""
    with ExitStack() as stack:
        if sys.platform == "darwin" and (caffeinate := shutil.which("caffeinate")):
            stack.enter_context(child([caffeinate, "-ims", "-w", str(os.getpid())]))
        yield
