"""One host's worker: Celery serves its queue, while one thread keeps it registered and one restores its phones."""

import faulthandler
import os
import threading
import time
from collections.abc import Callable
from contextlib import chdir, suppress

from celery import signals

from phoneshell_pipeline.cluster.connection import cluster_claims
from phoneshell_pipeline.cluster.database import Unreachable
from phoneshell_pipeline.cluster.hosts import hosts
from phoneshell_pipeline.cluster.settings import become_host
from phoneshell_pipeline.cluster.stall import StallWatch
from phoneshell_pipeline.cluster.workers import WorkerRegistration, live_workers
from phoneshell_pipeline.errors import InputError, unknown_name_message
from phoneshell_pipeline.evidence import DeviceNote
from phoneshell_pipeline.farm.restore import restore
from phoneshell_pipeline.orchestration.cluster.compat import worker_app
from phoneshell_pipeline.orchestration.cluster.ops import ThisWorker, queue_of
from phoneshell_pipeline.orchestration.step_processes import PROJECT_VARIABLE
from phoneshell_pipeline.project import Project

_STEPS_AT_ONCE = 4
"""Sweeps that overlap on a host share its phones, as they do on a single machine."""


def serve(project: Project, host: str, say: Callable[[str], object]) -> None:
    """Run the worker until SIGTERM or Ctrl-C. It cleans up its phones before it returns."""
    settings = project.cluster
    if host not in hosts(project.devices):
        raise InputError(f"device_pool: {unknown_name_message('host', host, hosts(project.devices))}")
    settings.prepare_dagster(project.root)
    app = worker_app(settings)
    project.store.files.names("control")  # a step would take refused keys for an outage, and wait
    service = _WorkerService(project, host, say)
    service.register()
    become_host(project.root, host)
    os.environ[PROJECT_VARIABLE] = str(project.root)
    ThisWorker.project, ThisWorker.host = project, host
    signals.worker_shutting_down.connect(lambda **_: ThisWorker.stopping.set(), weak=False)
    signals.task_prerun.connect(lambda task_id, **_: service.steps.add(task_id), weak=False)
    signals.task_postrun.connect(lambda task_id, **_: service.steps.discard(task_id), weak=False)
    tending = threading.Thread(target=service.tend_phones)
    try:
        threading.Thread(target=service.stay_registered, daemon=True).start()
        threading.Thread(target=service.end_if_stuck, args=(project,), daemon=True).start()
        tending.start()
        say(f"Serving {host}: {', '.join(hosts(project.devices)[host])}. Ctrl-C stops it and gives the phones back.")
        with chdir(project.root):  # the paths in dagster.yaml are relative
            # Threads, because macOS does not survive a fork, and so that signals stay with Celery.
            app.Worker(
                hostname=f"worker@{host}",
                queues=[queue_of(host)],
                pool_cls="threads",
                concurrency=_STEPS_AT_ONCE,
                loglevel="WARNING",
                quiet=True,
                redirect_stdouts=False,
                without_heartbeat=True,
            ).start()
    finally:
        ThisWorker.stopping.set()
        tending.join()
        service.deregister()


class _WorkerService:
    def __init__(self, project: Project, host: str, say: Callable[[str], object]) -> None:
        self._root, self._host, self._say = project.root, host, say
        self._claims, self._code = cluster_claims(project.cluster), project.code_fingerprint
        self._registration, self._leaving = WorkerRegistration(self._claims, host), threading.Lock()
        self.steps: set[str] = set()
        """The running steps. Celery's own list keeps a step for ever if the broker is down when the step ends."""

    def register(self) -> None:
        """Wait for a killed worker's registration to expire. A live worker renews its own, so this one gives up."""
        expiry = self._claims.settings.expiry_seconds
        deadline, told = time.monotonic() + expiry * 1.25, False
        while not self._registration.announce(self._code):
            other = next(
                (worker.holder for host, worker in live_workers(self._claims).items() if host == self._host), ""
            )
            if other and time.monotonic() > deadline:
                raise InputError(f"{self._host} already has a {other}; stop that one, or name another --host")
            if not told:
                self._say(f"Waiting up to {expiry:g} s, in case the last {other or 'worker'} is gone.")
                told = True
            time.sleep(self._claims.poll_seconds)

    def stay_registered(self) -> None:
        while True:
            with self._leaving, suppress(Unreachable):
                self._registration.announce(self._code, list(self.steps))
            time.sleep(self._claims.poll_seconds)

    def end_if_stuck(self, project: Project) -> None:
        """End the whole worker if a phone is stuck. A thread cannot be killed, and its claims would block the sweep."""
        settings, own = project.cluster, hosts(project.devices)[self._host]
        watch, stuck = StallWatch(settings.stall_seconds), ""
        while not stuck:
            time.sleep(min(60, settings.stall_seconds / 4))
            with suppress(InputError, OSError):
                sweeps = set(ThisWorker.sweeps.values())
                notes = [n for sweep in sweeps for n in project.store.read(DeviceNote, sweep) if n.device in own]
                stuck = watch.stuck(notes, [] if sweeps else list(self.steps))
        self._say(f"{stuck}, which is `stall_seconds`. This worker ends, to be started again. Its threads are at:")
        faulthandler.dump_traceback()
        ThisWorker.stopping.set()
        time.sleep(settings.expiry_seconds)  # for the other phones to be given back
        os._exit(1)

    def deregister(self) -> None:
        self._leaving.acquire()  # never released, or the next heartbeat would register the worker again
        self._registration.leave()

    def tend_phones(self) -> None:
        """Follow edits to the project, and undo what a killed run left, without waiting for the next sweep."""
        said: dict[str, list[str]] = {}
        while True:
            try:
                project = Project(self._root)
                self._code = project.code_fingerprint
                own = [device for device in project.devices.values() if device.host == self._host]
                news = restore(project.farm, [] if self.steps else own, project.checker.probes)
            except (InputError, OSError) as error:
                news = {self._host: [str(error)]}
            for name, needs in news.items():
                if not needs or needs != said.get(name):
                    self._say(f"{name}: {'; '.join(needs) or 'put back as it was found'}")
                said[name] = needs
            if ThisWorker.stopping.wait(self._claims.settings.expiry_seconds / 2):
                return
