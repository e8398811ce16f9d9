"""A sweep's plan: frozen when it starts, so that a resume runs the same tasks with the same agents."""

from dataclasses import dataclass
from importlib.metadata import version
from itertools import product

import orjson

from phoneshell_pipeline.agents import AgentSpec
from phoneshell_pipeline.agents.build import prompt_of
from phoneshell_pipeline.claims import Key, waiting_for
from phoneshell_pipeline.errors import InputError, unknown
from phoneshell_pipeline.evidence import PlanEntry, Store, Sweep, SweepTask, check_sweep_name, now
from phoneshell_pipeline.probes import Probe
from phoneshell_pipeline.project import Project, SweepSettings
from phoneshell_pipeline.sweep.regrade import stored_task
from phoneshell_pipeline.tasks import Task


@dataclass(frozen=True)
class Plan:
    sweep: str
    settings: SweepSettings
    agents: dict[str, AgentSpec]
    tasks: dict[str, Task]
    probes: dict[str, Probe]
    entries: list[PlanEntry]
    """Task by task, so that a sweep cut short is still a balanced comparison."""


def draft_plan(project: Project, name: str, settings: SweepSettings) -> Plan:
    """What a sweep would run. Nothing is written."""
    check_sweep_name(name)
    if problems := [
        unknown("agent", agent, project.agents) for agent in settings.agents if agent not in project.agents
    ]:
        raise InputError(*problems)
    agents = {agent: project.agents[agent] for agent in settings.agents}
    tasks = {task.id: task for task in project.catalog.select(settings.tasks)}
    entries = [
        PlanEntry(sweep=name, entry=entry, task_id=task_id, agent=agent, trial=trial)
        for entry, (task_id, trial, agent) in enumerate(product(tasks, range(1, settings.trials + 1), agents))
    ]
    return Plan(name, settings, agents, tasks, dict(project.checker.probes), entries)


def freeze_plan(project: Project, name: str, settings: SweepSettings) -> Plan:
    """The plan of this name: the stored one, or else a new one, stored now."""
    with waiting_for(project.claims, Key.TABLES.of(check_sweep_name(name))):
        if project.store.has_sweep(name):
            return load_plan(project.store, name)
        plan = draft_plan(project, name, settings)
        sweep = Sweep(
            sweep=name,
            created_at=now(),
            agents=_json(
                {agent: spec.model_dump(mode="json", exclude_unset=True) for agent, spec in plan.agents.items()}
            ),
            prompts=_json({agent: prompt_of(spec) for agent, spec in plan.agents.items()}),
            settings=settings.model_dump_json(),
            probes=_json([probe.model_dump(mode="json", exclude_defaults=True) for probe in plan.probes.values()]),
            version=version("phoneshell-pipeline"),
        )
        is_private = project.catalog.is_private
        tasks = [
            SweepTask(
                sweep=name, task_id=key, run_hash=task.run_hash, private=is_private(key), definition=task.to_json()
            )
            for key, task in plan.tasks.items()
        ]
        project.store.create(sweep, tasks, plan.entries)
        return plan


def load_plan(store: Store, name: str) -> Plan:
    sweep = store.sweep(name)
    if sweep.imported_from:
        raise InputError(
            f'"{name}" was imported from {sweep.imported_from}, so it cannot run here; choose another name'
        )
    return Plan(
        name,
        SweepSettings.model_validate_json(sweep.settings),
        {agent: AgentSpec.model_validate(spec) for agent, spec in orjson.loads(sweep.agents).items()},
        {row.task_id: stored_task(row.definition) for row in store.read(SweepTask, name)},
        {probe.name: probe for probe in map(Probe.model_validate, orjson.loads(sweep.probes))},
        store.read(PlanEntry, name),
    )


def _json(value: object) -> str:
    return orjson.dumps(value).decode()
