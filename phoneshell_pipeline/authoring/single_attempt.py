"""One attempt at one task on one phone, for its author to watch. Its evidence goes to the audits' store."""

import secrets
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

from phoneshell_pipeline.agents import AgentSpec, ToolRunner
from phoneshell_pipeline.agents.build import Agent, problem_with, why_skipped
from phoneshell_pipeline.agents.scripted import play_until_one_fails
from phoneshell_pipeline.authoring.audit import audit_store
from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.device import Device
from phoneshell_pipeline.device.apps import bundle_id
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Attempt, DeviceNote, Evidence, Step, Store
from phoneshell_pipeline.farm.borrow import require_free
from phoneshell_pipeline.farm.status import pending_restores
from phoneshell_pipeline.probes import Probe
from phoneshell_pipeline.sweep import run
from phoneshell_pipeline.sweep.context import SweepContext
from phoneshell_pipeline.sweep.plan import draft_plan, freeze_plan
from phoneshell_pipeline.sweep.seed import with_seed
from phoneshell_pipeline.sweep.settings import SweepSettings
from phoneshell_pipeline.tasks import Action, Catalog, Task

TRY, RECORDING = "try", "recording"
"""The prefixes of the sweep names that `tasks try` and `tasks record` use."""
_POLL_SECONDS = 0.05
_OUT_OF_THE_APP = ("control_centre", "notification_centre", "app_switcher", "spotlight")


@dataclass(frozen=True)
class SingleAttempt:
    store: Store
    evidence: Evidence | None
    """None if the phone never got to the task."""
    needs: list[str]
    """What a person should know of the phone."""


@dataclass(frozen=True)
class Player:
    name: str
    spec: AgentSpec
    instead: Agent | None = None
    """If given, this plays the attempt, and `spec` only describes the agent in the plan."""


def try_task(
    context: SweepContext,
    catalog: Catalog,
    task_id: str,
    settings: SweepSettings,
    device: Device,
    player: Player,
    on_step: Callable[[Step], None] = lambda step: None,
    prefix: str = TRY,
) -> SingleAttempt:
    """A fault is not retried. The phone is cleaned up and given back as after a sweep."""
    require_free(context.farm, device)
    farm, store = replace(context.farm, devices={device.name: device}), audit_store(context.farm.root)
    once = {"agents": (player.name,), "tasks": (task_id,), "trials": 1, "tries": 1, "reflections": 0, "stop_at": ""}
    settings = with_seed(settings.model_copy(update=once | {"max_park_seconds": 0}), farm.root, catalog)
    name = f"{prefix}-{now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    plan = draft_plan(name, settings, {player.name: player.spec}, catalog, context.checker.probes)
    if len(plan.entries) > 1:
        raise InputError(f'"{task_id}" names {len(plan.entries)} tasks; name one')
    task, agent = plan.task_for(plan.entries[0]), player.instead
    if problem := problem_with(player.spec, farm.root) or (why_skipped(player.spec, task) or ("", ""))[1]:
        raise InputError(f"{player.name} cannot try {task.id}: {problem}")
    if player.spec.scripted and player.spec.script == "reference":
        agent = _stopping_at_a_broken_step(task)
        if not any(pending_restores(farm.folder(device.name))):
            plan = replace(plan, probes=_probes_for(task, plan.probes))

    def watched(usual: Agent) -> Agent:
        def play(instruction: str, tools: ToolRunner) -> None:
            with _reporting_steps(tools, on_step):
                (agent or usual)(instruction, tools)

        return play

    context = replace(context, store=store, farm=farm, wrap_agent=watched)
    run.run_in_process(context, freeze_plan(store, farm.claims, plan), catalog.tasks)
    attempts = store.read(Attempt, name)
    needs = [need for note in store.read(DeviceNote, name) for need in note.needs]
    return SingleAttempt(store, store.evidence_of(attempts[-1].attempt_id) if attempts else None, needs)


def _stopping_at_a_broken_step(task: Task) -> Agent:
    def play(_instruction: str, tools: ToolRunner) -> None:
        whole = play_until_one_fails(task.solution, tools)
        answer = next((step.value for step in task.solution if step.action is Action.ANSWER), "Done.")
        while True:  # if it is asked to answer again, a script repeats itself
            tools.call("done", answer=answer if whole else "", success=whole)

    return play


def _probes_for(task: Task, probes: Mapping[str, Probe]) -> dict[str, Probe]:
    """The probes of the apps that the task names, since reading every app is slow. All, if a step may open any app."""
    steps = (*task.setup, *task.solution, *task.teardown)
    opened = {bundle_id(step.value) for step in steps if step.action is Action.OPEN_APP}
    leaves = any(step.action is Action.HOME or step.value == "home" for step in task.solution) or any(
        step.action is Action.OPEN_URL or (step.action is Action.GESTURE and step.value in _OUT_OF_THE_APP)
        for step in steps
    )
    if None in opened or leaves or not any(step.action is Action.OPEN_APP for step in task.solution[:1]):
        return dict(probes)
    rules = task.side_effects.allow if task.side_effects else ()
    named = {each.probe for group in (task.fixtures, task.checks, rules) for each in group}
    return {name: probe for name, probe in probes.items() if name in named or probe.app in {*task.apps, *opened}}


@contextmanager
def _reporting_steps(tools: ToolRunner, on_step: Callable[[Step], None]) -> Iterator[None]:
    """Call `on_step` with each step once it has ended. It polls, so that it works for every kind of agent."""
    _, recorder, _ = tools.rig
    steps, over = recorder.steps, threading.Event()

    def watch() -> None:
        told, last = 0, False
        while not last:
            last = over.wait(_POLL_SECONDS)
            while told < len(steps) and (last or told + 1 < len(steps) or steps[told].result):
                on_step(steps[told])
                told += 1

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()
