"""A sweep's plan: frozen when it starts, so that a resume runs the same tasks with the same agents."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from itertools import product

import orjson

from phoneshell_pipeline.agents import AgentSpec
from phoneshell_pipeline.agents.build import prompt_of
from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.claims import Claims, Key, waiting_for
from phoneshell_pipeline.errors import InputError, unknown_name_message
from phoneshell_pipeline.evidence import PlanEntry, Store, Sweep, SweepTask, check_sweep_name
from phoneshell_pipeline.probes import Probe
from phoneshell_pipeline.regrading.frozen import stored_task
from phoneshell_pipeline.sweep.settings import SweepSettings
from phoneshell_pipeline.tasks import BrokenFile, Catalog, Task


@dataclass(frozen=True)
class Plan:
    sweep: str
    settings: SweepSettings
    agents: dict[str, AgentSpec]
    tasks: dict[str, Task]
    probes: dict[str, Probe]
    entries: list[PlanEntry]
    """Task by task, so that a sweep cut short is still a balanced comparison."""
    private: frozenset[str]
    """The ids of the tasks that a public export leaves out."""
    left_out: tuple[str, ...] = ()
    """What is wrong with each task file that was asked for and could not be used."""

    def task_for(self, entry: PlanEntry) -> Task:
        """The task as this entry runs it."""
        return self.tasks[entry.task_id].bind(entry.params)


def draft_plan(
    name: str, settings: SweepSettings, known: Mapping[str, AgentSpec], catalog: Catalog, probes: Mapping[str, Probe]
) -> Plan:
    """What a sweep would run. Nothing is written."""
    check_sweep_name(name)
    if problems := [unknown_name_message("agent", agent, known) for agent in settings.agents if agent not in known]:
        raise InputError(*problems)
    agents = {agent: known[agent].capped(settings.max_calls_per_turn) for agent in settings.agents}
    tasks = {task.id: task for task in catalog.select(settings.tasks)}
    trials = range(1, settings.trials + 1)
    draws, left_out = [], [file.message_for_reports for file in catalog.left_out(settings.tasks)]
    for key in list(tasks):
        try:
            draws += [(key, trial, catalog.draw(key, settings.seed or 0, trial)) for trial in trials]
        except InputError as error:  # its values for this seed make no valid task
            del tasks[key]
            if key in settings.tasks or not tasks:
                raise
            left_out.append(BrokenFile(key, error.problems, catalog.is_private(key)).message_for_reports)
    entries = [
        PlanEntry(sweep=name, entry=entry, task_id=task_id, agent=agent, trial=trial, params=params)
        for entry, ((task_id, trial, params), agent) in enumerate(product(draws, agents))
    ]
    private = frozenset(filter(catalog.is_private, tasks))
    return Plan(name, settings, agents, tasks, dict(probes), entries, private, tuple(left_out))


def freeze_plan(store: Store, claims: Claims, plan: Plan) -> Plan:
    """Store a draft. If a sweep of its name is there already, that one's plan is returned instead."""
    name = plan.sweep
    with waiting_for(claims, Key.TABLES.of(name)):
        if store.has_sweep(name):
            return load_plan(store, name)
        sweep = Sweep(
            sweep=name,
            created_at=now(),
            agents=_json(
                {agent: spec.model_dump(mode="json", exclude_unset=True) for agent, spec in plan.agents.items()}
            ),
            prompts=_json({agent: prompt_of(spec) for agent, spec in plan.agents.items()}),
            settings=plan.settings.model_dump_json(),
            probes=_json([probe.model_dump(mode="json", exclude_defaults=True) for probe in plan.probes.values()]),
            version=version("phoneshell-pipeline"),
            left_out=plan.left_out,
        )
        tasks = [
            SweepTask(
                sweep=name, task_id=key, run_hash=task.run_hash, private=key in plan.private, definition=task.to_json()
            )
            for key, task in plan.tasks.items()
        ]
        store.create(sweep, tasks, plan.entries)
        return plan


def load_plan(store: Store, name: str) -> Plan:
    sweep = store.sweep(name)
    if sweep.imported_from:
        raise InputError(
            f'"{name}" was imported from {sweep.imported_from}, so it cannot run here; choose another name'
        )
    tasks = store.read(SweepTask, name)
    return Plan(
        name,
        SweepSettings.model_validate_json(sweep.settings),
        {agent: AgentSpec.model_validate(spec) for agent, spec in orjson.loads(sweep.agents).items()},
        {row.task_id: stored_task(row.definition) for row in tasks},
        {probe.name: probe for probe in map(Probe.model_validate, orjson.loads(sweep.probes))},
        store.read(PlanEntry, name),
        frozenset(row.task_id for row in tasks if row.private),
        sweep.left_out,
    )


def _json(value: object) -> str:
    return orjson.dumps(value).decode()
