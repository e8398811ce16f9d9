"""Dagster's Celery executor, with two changes for a farm.

Only hosts' steps go to workers: the others run in the run's own process, so no worker's death can stop the grading.
Celery's loop has no timeout, so for each host's step it is given an object that watches the worker.
"""

import time
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

import dagster as dg
from celery.result import AsyncResult
from kombu.exceptions import KombuError
from redis import RedisError

from phoneshell_pipeline.claims import Claim, Key
from phoneshell_pipeline.cluster.connection import cluster_claims
from phoneshell_pipeline.cluster.hosts import note_absence
from phoneshell_pipeline.cluster.workers import WorkerInfo, live_workers, unfit
from phoneshell_pipeline.errors import RigFault
from phoneshell_pipeline.orchestration.capture import is_over
from phoneshell_pipeline.orchestration.cluster.compat import ReadyStep, RoutingExecutor, StepResult
from phoneshell_pipeline.orchestration.cluster.ops import DRIVES_TAG, HOST_TAG
from phoneshell_pipeline.orchestration.compat import root_cause
from phoneshell_pipeline.orchestration.resources import PARTITION_TAG
from phoneshell_pipeline.project import Project

_MAX_SENDS = 5
_BROKER_ERRORS = (KombuError, RedisError, OSError, RuntimeError)  # the last is Celery's, when it stops reconnecting


def hosts_executor(project: Project) -> dg.Executor:
    controller = _Controller(project)
    return RoutingExecutor(project.cluster, controller.start, controller.cancel)


class _Controller:
    """What the steps of one run share. Hosts drive phones only while this object has the run's claim."""

    def __init__(self, project: Project) -> None:
        self.project, self.settings, self.code = project, project.cluster, project.code_fingerprint
        project.outlast_outages()
        self.host_steps: list[_HostStep] = []
        self.workers: dict[str, WorkerInfo] = {}
        self.cancelled = False
        self._claims = cluster_claims(self.settings)
        self._claim: Claim | None = None
        self._next_look = 0.0

    def start(self, ready: ReadyStep) -> StepResult:
        run = (
            ready.context.instance.get_run_by_id(ready.context.run_id) if HOST_TAG in (ready.step.tags or {}) else None
        )
        if not run or run.tags.get(DRIVES_TAG) != "yes":
            return ready
        self.host_steps.append(_HostStep(self, ready))
        return self.host_steps[-1]

    def look(self, instance: dg.DagsterInstance, run_id: str) -> None:
        """Keep the run's claim, and read the workers and the run's status. At most twice a second, for all hosts."""
        if (began := time.monotonic()) < self._next_look:
            time.sleep(0.05 if self.cancelled else 0)  # once interrupted, Dagster's loop no longer pauses
            return
        if self._claim:
            try:
                self._claim.check()
            except RigFault:
                self._claim = None
        if not (self._claim or self.cancelled):
            self._claim = self._claims.take(Key.RUN.of(run_id))
        self.workers = live_workers(self._claims)
        if is_over(instance, run_id):
            self.cancel()
        for step in self.host_steps:  # while the database was away, no worker could be heard
            step.heard_at += time.monotonic() - began
        self._next_look = time.monotonic() + 0.5

    def cancel(self) -> None:
        self.cancelled = True
        if self._claim:
            self._claim.release()
            self._claim = None


class _State(Enum):
    WAITING = auto()
    """No worker is known to be at the step: it was never sent, it ended early, or its worker fell silent."""
    WORKING = auto()
    SUCCEEDED = auto()


class _Sent(NamedTuple):
    result: AsyncResult
    worker_token: str


class _HostStep:
    """A host's step. It is sent to each new worker of the host, and ends on the controller if no worker comes."""

    def __init__(self, controller: _Controller, step: ReadyStep) -> None:
        self._controller, self._step, self._context = controller, step, step.context
        self._host = (step.step.tags or {})[HOST_TAG]
        self.state, self.heard_at = _State.WAITING, time.monotonic()
        self._sent: _Sent | None = None
        self._events: list[str] = []
        self._sends, self._why = 0, ""

    def ready(self) -> bool:
        controller = self._controller
        controller.look(self._context.instance, self._context.run_id)
        try:
            self._follow(controller.workers.get(self._host))
        except _BROKER_ERRORS as error:
            self._say(f"the broker cannot be used: {controller.settings.scrubbed(error)}")
        if self.state is _State.SUCCEEDED and not controller.cancelled:
            return True
        if any(step.state is _State.WORKING for step in controller.host_steps):
            return False  # a missing host may still join, and a cancelled one is giving its phones back
        waited = time.monotonic() - self.heard_at > controller.settings.wait_seconds
        return controller.cancelled or waited or self._sends >= _MAX_SENDS

    def get(self) -> list[str]:
        if self._controller.cancelled:
            raise dg.DagsterExecutionInterruptedError
        if self.state is _State.SUCCEEDED:
            return self._events
        self._context.log.warning(f"The run goes on without {self._host}: {self._why}")
        project, sweep = self._controller.project, self._context.dagster_run.tags[PARTITION_TAG]
        note_absence(project.store, project.devices, sweep, self._host, self._why)
        return self._step.get()

    def revoke(self) -> None:
        """Celery's own revoking does not reach a step that has begun."""
        self._controller.cancel()

    def _follow(self, worker: WorkerInfo | None) -> None:
        if self.state is _State.SUCCEEDED:
            return
        self.state = _State.WORKING if self._is_at_work(worker) else _State.WAITING
        if self._sent and self._sent.result.ready():
            self._collect(self._sent.result.get(propagate=False))
        if self.state is not _State.WAITING or self._controller.cancelled:
            return
        if why := unfit(self._host, worker, self._controller.code):
            self._say(why)
        elif worker and self._sends < _MAX_SENDS:
            self._sent = _Sent(self._step.send(), worker.token)
            self.state, self.heard_at = _State.WORKING, time.monotonic()
            self._sends += 1
            self._why = self._why or "its worker did not take the step; see that both use the same broker"

    def _is_at_work(self, worker: WorkerInfo | None) -> bool:
        if not (self._sent and worker and worker.token == self._sent.worker_token):
            return False
        if self._sent.result.id in worker.steps:
            self.heard_at = time.monotonic()
        # A message or a result that the broker lost shows as a live worker that is not at the step.
        return time.monotonic() - self.heard_at < self._controller.settings.expiry_seconds

    def _collect(self, outcome: list[str] | Exception) -> None:
        self._sent, self.state = None, _State.WAITING
        serialised = outcome if isinstance(outcome, list) else []
        events = [dg.deserialize_value(event, dg.DagsterEvent) for event in serialised]
        if any(event.is_step_success for event in events):
            self.state, self._events = _State.SUCCEEDED, serialised
        else:
            cause = next((root_cause(event)[1] for event in events if event.is_step_failure), outcome)
            self._say(f"its step ended early: {self._controller.settings.scrubbed(cause)}")

    def _say(self, why: str) -> None:
        if why != self._why:
            self._why = why
            # The log is in the database. While that is away, each layer under Dagster raises errors of its own.
            with suppress(Exception):
                self._context.log.warning(f"{self._host}: {why}")
