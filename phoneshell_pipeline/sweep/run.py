"""A sweep's three stages: launch, drive the phones, seal."""

import os
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import partial

import orjson

from phoneshell_pipeline.agents.build import lacks_price, problem_with
from phoneshell_pipeline.agents.scripted import has_script
from phoneshell_pipeline.claims import Key, waiting_for
from phoneshell_pipeline.device import Device
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Attempt, DeviceNote, Evidence, StopReason, attempt_id, now
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.grading import ocr
from phoneshell_pipeline.grading.lint import lacks_ocr
from phoneshell_pipeline.processes import child
from phoneshell_pipeline.project import Project, stop_time
from phoneshell_pipeline.sweep.lease import is_owed_something
from phoneshell_pipeline.sweep.plan import Plan, load_plan
from phoneshell_pipeline.sweep.queue import Queue, Ticket
from phoneshell_pipeline.sweep.worker import Connect, Worker


def warnings(project: Project, plan: Plan) -> list[str]:
    """What is known to be wrong before any phone moves."""
    found = [f"{agent} will not run: {problem}" for agent, problem in unfit_agents(project, plan).items()]
    if plan.settings.max_spend_usd:
        unpriced = [agent for agent, spec in plan.agents.items() if lacks_price(spec)]
        found += [
            f"the spending cap cannot count {agent}, whose price is unknown; give it `prices`" for agent in unpriced
        ]
    if tasks := [task.id for task in plan.tasks.values() if lacks_ocr(task)]:
        found.append(f"{', '.join(tasks)} will be ungradable: {ocr.MISSING}")
    return found


def launch(
    project: Project, plan: Plan, start: datetime, stop_at: str = "", max_spend_usd: float | None = None
) -> list[str]:
    """Ready the queue, and name the phones to drive: none for a finished sweep. Limits default to the plan's."""
    if not project.devices:
        raise InputError(f"{project.root / 'device_pool'} has no device file; `devices discover` writes them")
    queue = Queue(project, plan)
    queue.launch(stop_time(stop_at or plan.settings.stop_at, start), max_spend_usd)
    for agent, problem in unfit_agents(project, plan).items():
        queue.park(agent, None, problem)
    devices = project.devices
    if queue.remaining:
        return list(devices)
    return [name for name in devices if is_owed_something(devices[name], project.device_folder(name))]


def drive(
    project: Project, sweep: str, devices: Sequence[Device], connect: Connect, should_stop: Callable[[], bool] = bool
) -> list[DeviceNote]:
    """Work through the queue on these phones, each in its own thread, until it is empty or the sweep is stopped.

    However it is stopped, every phone is given back before this returns or raises.
    """
    queue, stop = Queue(project, load_plan(project.store, sweep)), threading.Event()
    workers = [Worker(project, queue, device, connect, stop) for device in devices]
    with _host_awake(), _signals_set(stop) as signalled, ThreadPoolExecutor(len(workers), "phone") as threads:
        running = [threads.submit(worker.run) for worker in workers]
        try:
            while wait(running, timeout=0.5).not_done:
                if not stop.is_set() and should_stop():
                    stop.set()
        finally:
            stop.set()
    for future in running:
        future.result()
    if signalled:
        signal.raise_signal(signalled[0])  # now that the phones are safe, let it do what it would have done
    return [worker.note for worker in workers]


def seal(project: Project, sweep: str) -> None:
    """Record as skipped what no phone or script can do, and move the journal into the tables."""
    store = project.store
    plan = load_plan(store, sweep)
    queue = Queue(project, plan)
    declined = {note.device: orjson.loads(note.declined) for note in store.read(DeviceNote, sweep)}

    def write(reason: str, detail: str, ticket: Ticket) -> None:
        entry = ticket.entry
        attempt = Attempt(
            **vars(entry),
            attempt_id=attempt_id(sweep, entry.entry, ticket.try_number),
            try_number=ticket.try_number,
            run_hash=plan.tasks[entry.task_id].run_hash,
            started_at=now(),
            stop_reason=StopReason.SKIPPED,
            fault=reason,
            detail=detail,
            simulated=all(device.simulated for device in project.devices.values()),
            scripted=plan.agents[entry.agent].scripted,
        )
        Journal(store, sweep).commit(Evidence(attempt), ticket.claim)

    for entry in queue.remaining:
        # A phone that never answered may have what the others lack, so the entry then stays to be run.
        lacks = {declined.get(name, {}).get(entry.task_id) for name in project.devices}
        if not has_script(plan.agents[entry.agent], plan.tasks[entry.task_id]):
            queue.skip(entry, partial(write, "no_script", f"the task has no solution for {entry.agent} to play"))
        elif lacks and None not in lacks:
            queue.skip(entry, partial(write, "requirements", "; ".join(sorted(lacks))))
    with waiting_for(project.claims, Key.TABLES.of(sweep)):
        Journal(store, sweep).compact()


def unfit_agents(project: Project, plan: Plan) -> dict[str, str]:
    """Those that cannot run at all, and why."""
    return {agent: problem for agent, spec in plan.agents.items() if (problem := problem_with(spec, project.root))}


@contextmanager
def _signals_set(stop: threading.Event) -> Iterator[list[int]]:
    """Ctrl-C reaches a Dagster step twice, and the second would cut the restoring short; so both only set a flag."""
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
    """A Mac that sleeps drops every phone."""
    with ExitStack() as stack:
        if sys.platform == "darwin" and (caffeinate := shutil.which("caffeinate")):
            stack.enter_context(child([caffeinate, "-ims", "-w", str(os.getpid())]))
        yield
