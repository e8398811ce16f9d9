"""Dagster's Celery executor, with the two things a farm needs of it.

Only hosts' steps go to workers: the others run in the run's own process, so no worker's death can stop the grading.
And Celery's loop has no timeout, so what it is handed for a host's step is an object that watches the worker.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import dagster as dg
from dagster._core.execution.api import create_execution_plan, execute_plan_iterator
from dagster._core.execution.retries import RetryMode
from dagster_celery.core_execution_loop import core_celery_execution_loop
from dagster_celery.executor import CeleryExecutor, _submit_task
from kombu.exceptions import KombuError
from redis import RedisError

from phoneshell_pipeline.claims import Claim, Key
from phoneshell_pipeline.cluster import ClusterSettings
from phoneshell_pipeline.cluster.connection import cluster_claims
from phoneshell_pipeline.cluster.hosts import note_absence
from phoneshell_pipeline.cluster.workers import WorkerInfo, live_workers, unfit
from phoneshell_pipeline.errors import RigFault
from phoneshell_pipeline.orchestration.capture import is_over
from phoneshell_pipeline.orchestration.cluster.ops import DRIVES_TAG, HOST_TAG
from phoneshell_pipeline.orchestration.resources import PARTITION_TAG
from phoneshell_pipeline.project import Project

warnings.filterwarnings("ignore", "Task name 'execute_plan' is already")  # Dagster defines it anew for each step

_MAX_SENDS = 5
_BROKER_ERRORS = (KombuError, RedisError, OSError, RuntimeError)  # the last is Celery's, when it stops reconnecting


def celery_settings(settings: ClusterSettings) -> dict[str, Any]:
    """For the executor and the workers alike."""
    timeouts = {"socket_timeout": 10, "socket_connect_timeout": 5, "socket_keepalive": True}
    config = {
        "broker_transport_options": {**timeouts, "max_retries": 1},
        "result_backend_transport_options": {"retry_policy": {"max_retries": 1}},
        **{f"redis_{key}": value for key, value in timeouts.items()},
        "broker_connection_max_retries": None,
        "worker_enable_remote_control": False,
    }
    return {"broker": settings.broker_url, "backend": settings.broker_url, "config_source": config}


class HostsExecutor(CeleryExecutor):  # type: ignore[misc]
    def __init__(self, project: Project) -> None:
        self.project, self.settings, self.code = project, project.cluster, project.code_fingerprint
        super().__init__(RetryMode.ENABLED, **celery_settings(self.settings))
        project.outlast_outages()
        self.claims = cluster_claims(self.settings)
        self.host_steps: list[_HostStep] = []
        self.workers: dict[str, WorkerInfo] = {}
        self.cancelled = False
        self._claim: Claim | None = None
        self._next_look = 0.0

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        self._context = plan_context
        try:
            yield from core_celery_execution_loop(plan_context, execution_plan, self._start)
        finally:
            self.cancel()

    def look(self) -> None:
        """Once for all hosts in each turn of the loop. Hosts drive phones for as long as we hold the run's claim."""
        if (began := time.monotonic()) < self._next_look:
            time.sleep(0.05 if self.cancelled else 0)  # once interrupted, Dagster's loop no longer pauses
            return
        if self._claim:
            try:
                self._claim.check()
            except RigFault:
                self._claim = None
        if not (self._claim or self.cancelled):
            self._claim = self.claims.take(Key.RUN.of(self._context.run_id))
        self.workers = live_workers(self.claims)
        with suppress(Exception):  # the database may have gone again, and Dagster does not wait for it
            if is_over(self._context.instance.get_run_by_id(self._context.run_id)):
                self.cancel()
        for step in self.host_steps:  # while the database was away, no worker could be heard
            step.heard_at += time.monotonic() - began
        self._next_look = time.monotonic() + 0.5

    def cancel(self) -> None:
        self.cancelled = True
        if self._claim:
            self._claim.release()
            self._claim = None

    def _start(self, app: Any, context: Any, step: Any, queue: str, priority: int, known_state: Any) -> "_LocalStep":
        if HOST_TAG in step.tags and context.instance.get_run_by_id(context.run_id).tags.get(DRIVES_TAG) == "yes":
            self.host_steps.append(_HostStep(self, app, context, step, queue, priority, known_state))
            return self.host_steps[-1]
        return _LocalStep(context, step, known_state)


class _LocalStep:
    """Answers the loop as a Celery result would."""

    def __init__(self, context: Any, step: Any, known_state: Any) -> None:
        self._context, self._step, self._known_state = context, step, known_state

    def ready(self) -> bool:
        return True

    def get(self) -> list[str]:
        context = self._context
        job, run = context.reconstructable_job, context.dagster_run
        plan = create_execution_plan(
            job, run.run_config, step_keys_to_execute=[self._step.key], known_state=self._known_state
        )
        retries = context.executor.retries.for_inner_plan()
        events = execute_plan_iterator(plan, job, run, context.instance, retries, run.run_config)
        return [dg.serialize_value(event) for event in events]

    def revoke(self) -> None:
        """It has not begun, or has ended."""


class _HostStep(_LocalStep):
    """Sent when the host has a fit worker, and again if that worker is replaced. It ends here if none comes."""

    def __init__(
        self, executor: HostsExecutor, app: Any, context: Any, step: Any, queue: str, priority: int, known_state: Any
    ) -> None:
        super().__init__(context, step, known_state)
        self._executor, self._host = executor, step.tags[HOST_TAG]
        self._send: Callable[[], Any] = lambda: _submit_task(app, context, step, queue, priority, known_state)
        self._result: Any = None
        self._events: list[str] = []
        self._sent_to, self._sends, self._why = "", 0, ""
        self.heard_at = time.monotonic()
        self.working = False

    def ready(self) -> bool:
        executor = self._executor
        executor.look()
        try:
            self._follow(executor.workers.get(self._host))
        except _BROKER_ERRORS as error:
            self._say(f"the broker cannot be used: {executor.settings.scrubbed(error)}")
        if any(step.working for step in executor.host_steps) and (executor.cancelled or not self._events):
            return False
        waited = time.monotonic() - self.heard_at > executor.settings.wait_seconds
        return bool(executor.cancelled or self._events or waited or self._sends >= _MAX_SENDS)

    def get(self) -> list[str]:
        if self._executor.cancelled:
            raise dg.DagsterExecutionInterruptedError
        if self._events:
            return self._events
        self._context.log.warning(f"The run goes on without {self._host}: {self._why}")
        project = self._executor.project
        note_absence(
            project.store, project.devices, self._context.dagster_run.tags[PARTITION_TAG], self._host, self._why
        )
        return super().get()

    def revoke(self) -> None:
        """Celery's own revoking does not reach a step that has begun."""
        self._executor.cancel()

    def _follow(self, worker: WorkerInfo | None) -> None:
        executor, self.working = self._executor, False
        if self._events:
            return
        if self._result and worker and worker.token == self._sent_to:
            if self._result.id in worker.steps:
                self.heard_at = time.monotonic()
            # A message or a result that the broker lost shows as a live worker that is not at the step.
            self.working = time.monotonic() - self.heard_at < executor.settings.expiry_seconds
        if self._result and self._result.ready():
            self._collect()
        if self.working or self._events or executor.cancelled:
            return
        if why := unfit(self._host, worker, executor.code):
            self._say(why)
        elif worker and self._sends < _MAX_SENDS:
            self._result = self._send()
            self._sent_to, self.heard_at, self.working = worker.token, time.monotonic(), True
            self._sends += 1
            self._why = self._why or "its worker did not take the step; see that both use the same broker"

    def _collect(self) -> None:
        outcome, self._result, self.working = self._result.get(propagate=False), None, False
        events = [dg.deserialize_value(e, dg.DagsterEvent) for e in outcome] if isinstance(outcome, list) else []
        if any(event.is_step_success for event in events):
            self._events = outcome
            return
        error = next((event.step_failure_data.error for event in events if event.is_step_failure), None)
        while error and error.cause:
            error = error.cause
        self._say(f"its step ended early: {self._executor.settings.scrubbed(error.message if error else outcome)}")

    def _say(self, why: str) -> None:
        if why != self._why:
            self._why = why
            with suppress(Exception):  # as in `look`
                self._context.log.warning(f"{self._host}: {why}")
