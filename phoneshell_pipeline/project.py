"""A project: the one place that loads the folder with `pipeline.yaml`, and wires the parts together."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

import pydantic

from phoneshell_pipeline.agents import BUILT_IN, AgentSpec, keys
from phoneshell_pipeline.authoring.audit import audit_store
from phoneshell_pipeline.backends.connection import connect, load_devices
from phoneshell_pipeline.base.text import read_env
from phoneshell_pipeline.base.yaml import MAX_FILE_BYTES, Loaded, Model, Name, load
from phoneshell_pipeline.claims import Claims, FileClaims
from phoneshell_pipeline.cluster import ClusterSettings, this_host
from phoneshell_pipeline.cluster.connection import cluster_claims
from phoneshell_pipeline.cluster.fingerprint import code_fingerprint
from phoneshell_pipeline.cluster.retry import RetryingFiles
from phoneshell_pipeline.device import Device
from phoneshell_pipeline.errors import InputError, unknown_name_message
from phoneshell_pipeline.evidence import Store, check_sweep_name, sweep_of
from phoneshell_pipeline.farm.context import Farm
from phoneshell_pipeline.grading import Checker, load_checker
from phoneshell_pipeline.judge.run import JudgeContext
from phoneshell_pipeline.regrading.context import GradingContext
from phoneshell_pipeline.regrading.stale import stale_sweeps
from phoneshell_pipeline.report import Report, build_report
from phoneshell_pipeline.report.compare import SweepComparison, compare_sweeps
from phoneshell_pipeline.sweep.context import SweepContext
from phoneshell_pipeline.sweep.plan import Plan, draft_plan, freeze_plan, load_plan
from phoneshell_pipeline.sweep.progress import ProgressReader, sweep_to_watch
from phoneshell_pipeline.sweep.seed import with_seed
from phoneshell_pipeline.sweep.settings import Nightly, SweepSettings
from phoneshell_pipeline.tasks import BrokenFile, Catalog, load_catalog

_SINGLE_HOST_OUTAGE_SECONDS = 600


class Config(Model):
    """`pipeline.yaml`."""

    agents: dict[Name, AgentSpec] = pydantic.Field(default_factory=dict)
    sweep: SweepSettings = SweepSettings()
    nightly: Nightly = Nightly()
    judge: str = ""
    """The model agent that `judge` and `tasks rubric` ask."""
    store: str = "var/store"
    """A folder, or an `s3://` address."""
    webhook_env: str = ""
    """The environment variable that holds a URL to call when a night goes wrong."""
    cluster: ClusterSettings | None = None

    @property
    def variables(self) -> list[str]:
        """The environment variables that it names, all of which hold secrets."""
        urls = [self.cluster.database_env, self.cluster.broker_env] if self.cluster else []
        return [self.webhook_env, *urls, *(name for spec in self.agents.values() for name in keys.variables_of(spec))]

    @pydantic.field_validator("store")
    @classmethod
    def _holds_no_key(cls, store: str) -> str:
        if re.match(r"\w+://[^?]*@", store):
            raise ValueError('"store" is shown in logs; put its keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY')
        return store


def _content_hash(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.sha256(file.read(MAX_FILE_BYTES + 1)).digest()
    return b""


@lru_cache(maxsize=1)
def _catalog_of(root: Path, _inputs: frozenset[tuple[Path, bytes]]) -> Catalog:
    """Each step and each sensor's tick loads the project anew, and checking every task takes most of a second."""
    checker = load_checker(root)
    return load_catalog(root, checker.kinds, checker.probes)


class Project:
    """Each part is loaded when it is first needed, and then kept. Make a new `Project` to see later edits."""

    def __init__(self, root: str | Path = ".") -> None:
        self.root = Path(root).resolve()
        if not (self.root / "pipeline.yaml").is_file():
            raise InputError(
                f"{self.root} has no pipeline.yaml; go to a project, name one with --project, or make one with "
                "`phoneshell-pipeline init DIR`"
            )

    @classmethod
    def open(cls, root: str | Path) -> Self:
        """For an entry point: also load the project's `.env`. It overrides the environment, as it does in Dagster."""
        project = cls(root)
        os.environ.update(read_env(project.root))
        return project

    @cached_property
    def config_file(self) -> Loaded[Config]:
        loaded = load(self.root / "pipeline.yaml", Config, {"root": self.root})
        keys.protect(loaded.value.variables, read_env(self.root).values())
        return loaded

    @property
    def config(self) -> Config:
        return self.config_file.value

    @property
    def agents(self) -> dict[str, AgentSpec]:
        return BUILT_IN | self.config.agents

    @property
    def nightly_settings(self) -> SweepSettings:
        return self.config.sweep.model_copy(update=self.config.nightly.overrides)

    @cached_property
    def checker(self) -> Checker:
        return load_checker(self.root)

    @cached_property
    def catalog(self) -> Catalog:
        inputs = (*self.root.glob("environments*/*"), *self.root.glob("checks/*.py"), *self.root.glob("probes/*"))
        return _catalog_of(self.root, frozenset((path, _content_hash(path)) for path in inputs))

    def catalog_with(self, task_id: str) -> Catalog:
        """One that holds this task, as its file is now. It is quicker than `catalog`, and may hold no other."""
        return load_catalog(self.root, self.checker.kinds, self.checker.probes, only=task_id)

    def store_with(self, attempt_id: str) -> Store:
        """The project's store, unless the attempt is one of an audit, a try or a recording."""
        sweep, audits = sweep_of(attempt_id), audit_store(self.root)
        return audits if sweep in audits.sweep_names() and sweep not in self.store.sweep_names() else self.store

    @cached_property
    def devices(self) -> Mapping[str, Device]:
        devices = load_devices(self.root)
        keys.protect(variable for device in devices.values() for variable in device.variables)
        return devices

    @cached_property
    def store(self) -> Store:
        location = self.config.store
        return Store(location if "://" in location else self.root / Path(location).expanduser())

    @cached_property
    def claims(self) -> Claims:
        return cluster_claims(self.config.cluster) if self.config.cluster else FileClaims(self.root / "var" / "claims")

    @property
    def cluster(self) -> ClusterSettings:
        if not self.config.cluster:
            raise InputError(f"{self.root / 'pipeline.yaml'} has no `cluster` block; add `cluster: {{}}` on every host")
        return self.config.cluster

    @property
    def code_fingerprint(self) -> dict[str, str]:
        return code_fingerprint(self.root, self.agents, self.devices)

    def outlast_outages(self) -> None:
        """From now on, wait for a cluster's database or bucket that is away, where a command would give up."""
        cluster_claims(self.cluster).outlast_outages()
        self.store = self._waiting_store(self.cluster.outage_seconds)

    def _waiting_store(self, seconds: float) -> Store:
        return Store(RetryingFiles(self.config.store, seconds)) if "://" in self.config.store else self.store

    @property
    def farm(self) -> Farm:
        return Farm(
            self.root, self.claims, self.devices, connect, this_host(self.root) if self.config.cluster else None
        )

    @property
    def sweeping(self) -> SweepContext:
        """Phone time is dear, so a sweep waits for a bucket that is away. A cluster calls `outlast_outages`."""
        store = self.store if self.config.cluster else self._waiting_store(_SINGLE_HOST_OUTAGE_SECONDS)
        return SweepContext(store, self.farm, self.checker)

    @property
    def grading(self) -> GradingContext:
        unloaded = frozenset(file.task_id for file in self.catalog.broken).difference(self.catalog.tasks)
        return GradingContext(self.store, self.claims, self.checker, self.catalog.tasks, unloaded)

    def judging(self, agent: str = "") -> JudgeContext:
        spec = self.model_agent(agent)
        return JudgeContext(spec, self.store, self.claims, self.checker, self.config.sweep.max_spend_usd)

    def model_agent(self, name: str = "") -> AgentSpec:
        """The agent of that name, or else the project's judge."""
        place = "--agent" if name else self.config_file.source.at(("judge",))
        if not (name := name or self.config.judge):
            raise InputError(
                'no judge is set; add "judge: NAME" to pipeline.yaml, or pass --agent NAME, naming a model agent'
            )
        if name not in self.agents:
            models = (key for key, spec in self.agents.items() if spec.is_model)
            raise InputError(f"{place}: {unknown_name_message('model agent', name, models)}")
        if not (spec := self.agents[name]).is_model:
            raise InputError(f'{place}: "{name}" is a {spec.provider} agent, so it cannot judge; name a model agent')
        return spec

    def draft_plan(self, name: str, settings: SweepSettings) -> Plan:
        settings = with_seed(settings, self.root, self.catalog)
        return draft_plan(name, settings, self.agents, self.catalog, self.checker.probes)

    def plan_for(self, name: str, asked: Mapping[str, object], defaults: SweepSettings) -> Plan:
        """The plan that a launch with these settings would run. It is not stored, and a resume cannot change it."""
        settings = defaults.updated(asked)
        if not self.store.has_sweep(check_sweep_name(name)):
            return self.draft_plan(name, settings.model_copy(update={"stop_at": defaults.stop_at}))  # for one launch
        plan = load_plan(self.store, name)
        budgets = "time_scale", "step_scale", "max_calls_per_turn"
        for key in ("agents", "tasks", "trials", "seed", "reflections", *budgets):
            if key in asked and getattr(settings, key) != (planned := getattr(plan.settings, key)):
                shown = ", ".join(planned) if isinstance(planned, tuple) else "none" if planned is None else planned
                raise InputError(
                    f'"{name}" was planned with other {key} ({shown}); '
                    f"leave {key} unset to resume it, or choose a new name"
                )
        return plan

    def freeze_plan(self, name: str, settings: SweepSettings) -> Plan:
        """The plan of this name: the stored one, or else a new one, stored now."""
        if self.store.has_sweep(check_sweep_name(name)):
            return load_plan(self.store, name)
        return freeze_plan(self.store, self.claims, self.draft_plan(name, settings))

    def progress(self, sweep: str = "") -> ProgressReader:
        """Of the sweep of this name; else of the one that is running, or the latest."""
        plan = load_plan(self.store, sweep or sweep_to_watch(self.store, self.farm))
        return ProgressReader(self.store, self.farm, plan)

    def report(self, sweeps: list[str]) -> Report:
        return build_report(self.store, self.claims, sweeps, self._find_stale, audit_store(self.root))

    def compare(self, baseline: str, candidate: str) -> SweepComparison:
        return compare_sweeps(self.store, baseline, candidate, self._find_stale)

    def _find_stale(self, sweeps: list[str]) -> tuple[list[str], Sequence[BrokenFile]]:
        return stale_sweeps(self.grading, sweeps), self.catalog.broken
