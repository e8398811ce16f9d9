"""Every use of dagster-celery, and what a cluster needs of Dagster's internals. None of it is public."""

import logging
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import dagster as dg
from celery import Celery
from celery.result import AsyncResult
from dagster._core.execution.api import create_execution_plan, execute_plan_iterator
from dagster._core.execution.context.system import PlanOrchestrationContext
from dagster._core.execution.plan.plan import ExecutionPlan
from dagster._core.execution.plan.state import KnownExecutionState
from dagster._core.execution.plan.step import ExecutionStep
from dagster._core.execution.retries import RetryMode
from dagster_celery.core_execution_loop import core_celery_execution_loop
from dagster_celery.executor import CeleryExecutor, _submit_task
from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task

from phoneshell_pipeline.cluster import ClusterSettings

warnings.filterwarnings("ignore", "Task name 'execute_plan' is already")  # Dagster defines it anew for each step


class StepResult(Protocol):
    """What Dagster's loop asks of a step that was started. It is the part of a Celery result that the loop uses."""

    def ready(self) -> bool: ...

    def get(self) -> list[str]:
        """The step's events, serialised."""

    def revoke(self) -> None: ...


@dataclass(frozen=True)
class ReadyStep:
    """A step whose inputs are done. As a `StepResult`, it runs in this process when its events are asked for."""

    app: Celery
    context: PlanOrchestrationContext
    step: ExecutionStep
    queue: str
    priority: int
    known_state: KnownExecutionState

    def send(self) -> AsyncResult:
        return _submit_task(self.app, self.context, self.step, self.queue, self.priority, self.known_state)

    def ready(self) -> bool:
        return True

    def get(self) -> list[str]:
        job, run = self.context.reconstructable_job, self.context.dagster_run
        plan = create_execution_plan(
            job, run.run_config, step_keys_to_execute=[self.step.key], known_state=self.known_state
        )
        retries = self.context.executor.retries.for_inner_plan()
        events = execute_plan_iterator(plan, job, run, self.context.instance, retries, run.run_config)
        return [dg.serialize_value(event) for event in events]

    def revoke(self) -> None:
        """It has not begun, or has ended."""


class RoutingExecutor(CeleryExecutor):  # type: ignore[misc]
    """Dagster's Celery executor, where `start` decides how each step runs and `end` is called however the run ends."""

    def __init__(
        self, settings: ClusterSettings, start: Callable[[ReadyStep], StepResult], end: Callable[[], None]
    ) -> None:
        super().__init__(RetryMode.ENABLED, **_celery_settings(settings))
        self._start, self._end = start, end

    def execute(
        self, plan_context: PlanOrchestrationContext, execution_plan: ExecutionPlan
    ) -> Iterator[dg.DagsterEvent]:
        try:
            yield from core_celery_execution_loop(
                plan_context, execution_plan, lambda *parts: self._start(ReadyStep(*parts))
            )
        finally:
            self._end()


def worker_app(settings: ClusterSettings) -> Celery:
    """A Celery app that runs Dagster's steps, several at once in one process."""
    app = make_app(CeleryExecutor.for_cli(**_celery_settings(settings)).app_args())
    create_task(app)
    _configure_step_logs_once()
    return app


def _celery_settings(settings: ClusterSettings) -> dict[str, Any]:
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


def _configure_step_logs_once() -> None:
    """Dagster calls `logging.config.dictConfig` as each step starts, expecting the process to itself.

    That takes logging's locks in the opposite order from a step that is writing a line, and both would wait for ever.
    """
    configure, lock = dg.DagsterInstance.get_yaml_python_handlers, threading.Lock()
    handlers: Sequence[logging.Handler] | None = None

    def once(instance: dg.DagsterInstance) -> Sequence[logging.Handler]:
        nonlocal handlers
        with lock:
            if handlers is None:
                handlers = configure(instance)
            return handlers

    dg.DagsterInstance.get_yaml_python_handlers = once  # type: ignore[method-assign, assignment]
