"""The project's own files, as observed sources: tasks, checks and phones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import dagster as dg

from phoneshell_pipeline.authoring.lint import lint
from phoneshell_pipeline.base.hashing import digest
from phoneshell_pipeline.errors import InputError, plural
from phoneshell_pipeline.evidence import DeviceNote
from phoneshell_pipeline.farm.status import device_state
from phoneshell_pipeline.orchestration import compat
from phoneshell_pipeline.orchestration.metadata import preview, review_link, table
from phoneshell_pipeline.orchestration.resources import GROUP, PARTITION_TAG, SWEEP_JOB, ProjectFolder
from phoneshell_pipeline.project import Project

_SHOWN_PHONES = 200
_RECENT_RUNS = 5


@dataclass(frozen=True)
class SourceReading:
    """What was found by reading a source's files."""

    version: str
    """It changes when the assets that were made from the source could be out of date."""
    shown: dict[str, Any]
    problems: list[str]
    """Any problem fails the source's check."""


@dataclass(frozen=True)
class SourceFiles:
    name: str
    description: str
    check_name: str
    check_description: str
    read: Callable[[Project, dg.DagsterInstance], SourceReading]

    def check_result(self, problems: list[str]) -> dict[str, Any]:
        more = f" (and {plural(len(problems) - 1, 'more', 'more')})" if len(problems) > 1 else ""
        return {
            "asset_key": dg.AssetKey(self.name),
            "check_name": self.check_name,
            "passed": not problems,
            "severity": dg.AssetCheckSeverity.WARN,
            "description": problems[0] + more if problems else None,
            "metadata": preview({"problem": problem} for problem in problems),
        }


def checks_version(project: Project) -> str:
    """A hash that changes when any stored grade could be stale."""
    return digest({task.id: project.checker.check_hash(task) for task in project.catalog.tasks.values()})


def _read_tasks(project: Project, _: dg.DagsterInstance) -> SourceReading:
    tasks, broken = project.catalog.tasks.values(), project.catalog.broken
    rows = [{"task": t.id, "difficulty": t.difficulty, "instruction": t.instruction} for t in tasks]
    shown = {"files that do not load": len(broken), **preview(rows)}
    return SourceReading(digest({t.id: t.run_hash for t in tasks}), shown, [file.message for file in broken])


def _read_checks(project: Project, _: dg.DagsterInstance) -> SourceReading:
    rows = [{"task": task.id, "checks": task.checks} for task in project.catalog.tasks.values()]
    return SourceReading(checks_version(project), preview(rows), lint(project.catalog))


def _read_devices(project: Project, instance: dg.DagsterInstance) -> SourceReading:
    """No phone is contacted. Health comes from the latest sweep's notes, and from what this host has yet to restore."""
    keys = ("name", "simulated", "host", "tags", "keep_awake")
    version = digest([{key: getattr(device, key) for key in keys} for device in project.devices.values()])
    sweep = _latest_sweep(project, instance)
    notes = {note.device: note for note in project.store.read(DeviceNote, sweep)} if sweep else {}
    rows, problems = [], []
    for name, device in project.devices.items():
        state, note = device_state(project.farm, device), notes.get(name)
        needs = list(dict.fromkeys([*(note.needs if note else ()), *state.owed, *state.left]))
        problems += [f"{name}: {need}" for need in needs]
        rows.append(
            {
                "phone": name + " (simulated)" * device.simulated,
                "health": "needs a person" if needs else "well" if note else "not yet known",
                "now": f"held by {state.held_by}" if state.held_by else "in use" if state.used_by else "free",
                "latest sweep": f"{sweep}: {note.status}" if note else "",
                "needs": needs,
            }
        )
    rows.sort(key=lambda row: not row["needs"])
    shown = {"dagster/row_count": len(rows), "need a person": sum(bool(row["needs"]) for row in rows)}
    phones = table("preview", [*rows], shown=_SHOWN_PHONES)
    return SourceReading(version, {**shown, **phones, "farm page": review_link("/farm")}, problems)


def _latest_sweep(project: Project, instance: dg.DagsterInstance) -> str:
    """It is taken from Dagster's records, because finding it in the store would read every sweep."""
    runs = compat.find_runs(instance, dg.RunsFilter(job_name=SWEEP_JOB), limit=_RECENT_RUNS)
    names = [run.tags.get(PARTITION_TAG, "") for run in runs if compat.BACKFILL_TAG not in run.tags]
    names += reversed(instance.get_dynamic_partitions("sweep")[-_RECENT_RUNS:])
    return next((name for name in names if name and project.store.parts(DeviceNote, name)), "")


TASK_CHECKS = SourceFiles(
    "task_checks",
    "How attempts are graded: checks, side-effect rules, probes' row rules and the checker's code.",
    "no_loose_checks",
    "`tasks lint` has no warning.",
    _read_checks,
)
SOURCES = (
    SourceFiles(
        "task_catalog",
        "What the phones are asked to do: each task's instruction, fixtures, setup and budgets.",
        "task_files_load",
        "Every task file loads. One that does not is left out, and the others still run.",
        _read_tasks,
    ),
    TASK_CHECKS,
    SourceFiles(
        "device_pool",
        "The phones, real or simulated: one device file each, and each phone's health.",
        "phones_are_ready",
        "Every device file loads, and no phone needs a person.",
        _read_devices,
    ),
)


def old_style_event(
    instance: dg.DagsterInstance, source: SourceFiles, version: str
) -> Iterator[dg.AssetMaterialization]:
    """A materialisation of the source, if the instance already has an outdated one.

    The first release materialised its sources. Dagster prefers any materialisation to a later observation when it
    records what an asset was made from, so without a new one every asset would stay stale.
    """
    event = instance.get_latest_materialization_event(dg.AssetKey(source.name))
    if event and (event.tags or {}).get(compat.DATA_VERSION_TAG) != version:
        yield dg.AssetMaterialization(source.name, tags={compat.DATA_VERSION_TAG: version})


@dg.multi_observable_source_asset(  # type: ignore[untyped-decorator]
    specs=[dg.AssetSpec(source.name, description=source.description, kinds={"yaml"}) for source in SOURCES],
    check_specs=[
        dg.AssetCheckSpec(source.check_name, asset=source.name, description=source.check_description)
        for source in SOURCES
    ],
    group_name=GROUP,
    can_subset=True,
)
def read_files(context: dg.AssetExecutionContext, project: ProjectFolder) -> Iterator[Any]:
    loaded = project.load()
    if name := context.run.tags.get(PARTITION_TAG):
        context.instance.add_dynamic_partitions("sweep", [name])  # a preview of the schedule names one and adds none
    checked = {key.asset_key for key in context.selected_asset_check_keys}
    for source in SOURCES:
        if (key := dg.AssetKey(source.name)) not in context.selected_asset_keys | checked:
            continue
        reading = source.read(loaded, context.instance)
        if key in context.selected_asset_keys:
            yield from old_style_event(context.instance, source, reading.version)
            yield dg.ObserveResult(asset_key=key, metadata=reading.shown, data_version=dg.DataVersion(reading.version))
        if key in checked:
            yield dg.AssetCheckResult(**source.check_result(reading.problems))


def news_of(source: SourceFiles, project: Project, instance: dg.DagsterInstance) -> Iterator[Any]:
    """The events that bring Dagster's picture of a source up to date: none if it already is."""
    try:
        reading = source.read(project, instance)
    except (InputError, OSError) as error:  # Dagster keeps showing the last observation
        problems = str(error).splitlines()
    else:
        problems = reading.problems
        tags = {compat.DATA_VERSION_TAG: reading.version}
        observation = dg.AssetObservation(source.name, metadata=reading.shown, tags=tags)
        records = instance.fetch_observations(dg.AssetKey(source.name), 1).records
        last = records[0].asset_observation if records else None
        if not last or (last.data_version, last.metadata) != (reading.version, observation.metadata):
            yield from old_style_event(instance, source, reading.version)
            yield observation
    result = dg.AssetCheckEvaluation(**source.check_result(problems))
    shown = compat.latest_check(instance, source.name, source.check_name)
    if not shown or (shown.passed, shown.metadata) != (result.passed, result.metadata):
        yield result
