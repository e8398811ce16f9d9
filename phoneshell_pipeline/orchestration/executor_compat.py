"""The executor of a single host: a phone's step has a process of its own, and the others share the run's.

Starting a process for each of the dozen short steps would take longer than the steps do. Dagster has no public way
to mix its two executors, so like `compat.py` this file must be read before allowing a newer Dagster.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import dagster as dg
from dagster._core.execution.api import ExecuteRunWithPlanIterable, create_execution_plan
from dagster._core.execution.context.system import PlanExecutionContext, PlanOrchestrationContext
from dagster._core.execution.context_creation_job import PlanExecutionContextManager
from dagster._core.execution.plan.active import ActiveExecution
from dagster._core.execution.plan.execute_plan import dagster_event_sequence_for_step
from dagster._core.execution.plan.plan import ExecutionPlan
from dagster._core.execution.plan.step import ExecutionStep
from dagster._core.execution.retries import RetryMode
from dagster._core.executor.multiprocess import MultiprocessExecutor

from phoneshell_pipeline.orchestration.step_processes import PRELOAD, START_METHOD

OWN_PROCESS_TAG = "phoneshell/own_process"
"""An op tag. The op's steps run side by side, each in its own process, and the run survives if one dies."""


class _HostExecutor(dg.Executor):
    @property
    def retries(self) -> RetryMode:
        return RetryMode.ENABLED

    def execute(
        self, plan_context: PlanOrchestrationContext, execution_plan: ExecutionPlan
    ) -> Iterator[dg.DagsterEvent]:
        resources = PlanExecutionContextManager(
            job=plan_context.job,
            retry_mode=self.retries,
            execution_plan=execution_plan,
            run_config=plan_context.run_config,
            dagster_run=plan_context.dagster_run,
            instance=plan_context.instance,
        )
        yield from ExecuteRunWithPlanIterable(execution_plan, partial(self._run_steps, plan_context), resources)

    def _run_steps(
        self, run: PlanOrchestrationContext, job_context: PlanExecutionContext, execution_plan: ExecutionPlan
    ) -> Iterator[dg.DagsterEvent]:
        with execution_plan.start(self.retries) as active:
            while not active.is_complete:
                if not (ready := active.get_steps_to_execute()):
                    active.sleep_til_ready()
                apart = [step for step in ready if OWN_PROCESS_TAG in (step.tags or {})]
                for step in (step for step in ready if step not in apart):
                    for event in dagster_event_sequence_for_step(job_context.for_step(step, active.get_known_state())):
                        yield event
                        active.handle_event(event)
                if apart:
                    yield from self._in_processes(run, active, apart)
                for step in ready:
                    active.verify_complete(job_context, step.key)
                yield from active.plan_events_iterator(job_context)

    def _in_processes(
        self, run: PlanOrchestrationContext, active: ActiveExecution, steps: Sequence[ExecutionStep]
    ) -> Iterator[dg.DagsterEvent]:
        keys, known = [step.key for step in steps], active.get_known_state()
        part = create_execution_plan(run.job, run.run_config, keys, known)
        # Dagster's default is one step for each core, which would leave most phones idle.
        executor = MultiprocessExecutor(self.retries, len(steps), None, START_METHOD, PRELOAD)
        for event in executor.execute(run, part):
            yield event
            if not event.is_step_up_for_retry:  # that executor makes the retry, without waiting for the other steps
                active.handle_event(event)


@dg.executor(name="this_host", requirements=dg.multiple_process_executor_requirements())
def on_this_host(_: dg.InitExecutorContext) -> dg.Executor:
    return _HostExecutor()
