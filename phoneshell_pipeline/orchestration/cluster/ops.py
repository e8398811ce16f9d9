"""The capture graph across hosts: plan, a step for each host, gather."""

import re
import threading
import time
from collections.abc import Callable
from typing import Any, ClassVar

import dagster as dg

from phoneshell_pipeline.claims import Key
from phoneshell_pipeline.cluster.hosts import hosts
from phoneshell_pipeline.orchestration.capture import drive_and_log, launch_phones, run_has_ended
from phoneshell_pipeline.orchestration.compat import tag_run
from phoneshell_pipeline.orchestration.config import SweepConfig
from phoneshell_pipeline.orchestration.resources import ProjectFolder
from phoneshell_pipeline.project import Project

HOST_TAG = "phoneshell/host"
DRIVES_TAG = "phoneshell/drives_phones"
"""A run tag. Steps are sent to workers only if it is `yes`. In a backfill it is `no`."""


class ThisWorker:
    """Set only in a worker's process. In any other process a host's step does nothing, so the run can go on."""

    project: Project | None = None
    host = ""
    stopping = threading.Event()
    sweeps: ClassVar[dict[int, str]] = {}
    """The sweep that each step's thread is driving."""


def queue_of(host: str) -> str:
    return f"phoneshell.{host}"


@dg.op(name="plan", ins={"catalog": dg.In(dg.Nothing), "pool": dg.In(dg.Nothing)})
def _plan(context: dg.OpExecutionContext, config: SweepConfig, project: ProjectFolder) -> list[str]:
    """Store the sweep's plan, or reopen an unfinished sweep."""
    names = launch_phones(context, project.load(), config)
    tag_run(context.instance, context.run_id, {DRIVES_TAG: "yes" if names else "no"})
    return names


@dg.op(name="gather", ins={"hosts": dg.In(dg.Nothing)})
def _gather(names: list[str]) -> list[str]:
    """Wait for every host. Nothing passes between machines but the store."""
    return names


def _drive_own_phones(context: dg.OpExecutionContext) -> None:
    if not ThisWorker.project:
        return
    project = Project.open(ThisWorker.project.root)  # the run's own resource may name a folder on the controller
    project.outlast_outages()
    claims, has_ended = project.claims, run_has_ended(context)
    stopped, next_poll = False, 0.0

    def should_stop() -> bool:
        nonlocal stopped, next_poll
        stopped = stopped or ThisWorker.stopping.is_set()
        if not stopped and time.monotonic() > next_poll:
            next_poll = time.monotonic() + claims.poll_seconds
            stopped = not claims.holder(Key.RUN.of(context.run_id)) or has_ended()
        return stopped

    if not should_stop():
        own = [name for name, device in project.devices.items() if device.host == ThisWorker.host]
        ThisWorker.sweeps[threading.get_ident()] = context.partition_key
        try:
            drive_and_log(context, project, own, should_stop)
        finally:
            del ThisWorker.sweeps[threading.get_ident()]
    if stopped:
        raise dg.Failure(f"{ThisWorker.host} was told to stop, and has given its phones back.")


def on_each_host(project: Project) -> Callable[[Any, Any], Any]:
    """For `capture_assets`. A mapped step cannot have a queue of its own, so each host has an op."""
    steps: dict[str, dg.OpDefinition] = {}
    for host in hosts(project.devices):
        name = "host_" + re.sub(r"[^A-Za-z0-9]", "_", host)
        name += f"_{len(steps)}" if name in steps else ""
        steps[name] = dg.op(
            name=name,
            description=f"The phones of {host} run entries from the sweep's shared queue until it is empty.",
            ins={"planned": dg.In(dg.Nothing)},
            out=dg.Out(dg.Nothing),
            tags={"dagster-celery/queue": queue_of(host), HOST_TAG: host},
        )(_drive_own_phones)

    def wire(catalog: Any, pool: Any) -> Any:
        names = _plan(catalog=catalog, pool=pool)
        return _gather(names, hosts=[step(planned=names) for step in steps.values()]) if steps else names

    return wire
