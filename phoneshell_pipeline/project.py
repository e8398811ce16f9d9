"""A project: the folder with `pipeline.yaml`, and everything that is loaded from it."""

import re
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Annotated
from zoneinfo import available_timezones

import pydantic
from dotenv import load_dotenv

from phoneshell_pipeline.agents import BUILT_IN, AgentSpec
from phoneshell_pipeline.claims import Claims, FileClaims
from phoneshell_pipeline.cluster import ClusterSettings, this_host
from phoneshell_pipeline.device import Device, load_pool
from phoneshell_pipeline.errors import InputError, unknown
from phoneshell_pipeline.evidence import Store
from phoneshell_pipeline.files import Loaded, Model, Name, Seconds, load
from phoneshell_pipeline.grading import Checker, load_checker
from phoneshell_pipeline.tasks import Catalog, load_catalog

Names = Annotated[tuple[str, ...], pydantic.Field(min_length=1)]


def stop_time(text: str, start: datetime) -> datetime | None:
    """When `06:30` next comes in the zone of `start`, or `90m` after it."""
    if not text:
        return None
    if found := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) *([smh])", text.lower()):
        return start + timedelta(seconds=float(found[1]) * {"s": 1, "m": 60, "h": 3600}[found[2]])
    if found := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", text):
        today = start.replace(hour=int(found[1]), minute=int(found[2]), second=0, microsecond=0)
        return today if today > start else today + timedelta(days=1)
    raise InputError(f'"{text}" is not a stop time; write a time of day such as 06:30, or a length such as 90m or 6h')


class SweepSettings(Model):
    """What a sweep runs, and its limits."""

    agents: Names = ("reference",)
    tasks: Names = ("*",)
    """Globs of task ids, and `tag:` names."""
    trials: Annotated[int, pydantic.Field(ge=1, le=10_000)] = 1
    tries: pydantic.PositiveInt = 3
    """How often one plan entry is tried while the rig or a provider breaks."""
    reflections: Annotated[int, pydantic.Field(ge=0, le=2)] = 0
    """How often an agent that broke a side-effect rule is told so and tries again. The first attempt is the score."""
    max_spend_usd: pydantic.PositiveFloat | None = None
    """A cap over all phones and all launches of the sweep."""
    stop_at: str = ""
    """Start no attempt after this time of day (`06:30`), or this long after the launch (`90m`, `6h`)."""
    min_coverage: Annotated[float, pydantic.Field(ge=0, le=1)] = 0.8
    """The sweep is red in Dagster if it scores a smaller share of the entries that were not skipped."""
    device_allowance_seconds: Seconds = 10
    """The most that one tool call is charged to an agent's budget."""
    max_park_seconds: pydantic.NonNegativeFloat = 900
    """How long idle phones wait for a rate-limited agent before the sweep ends with work remaining."""

    @pydantic.field_validator("stop_at")
    @classmethod
    def _is_a_stop_time(cls, text: str) -> str:
        try:
            stop_time(text, datetime.now())
        except InputError as error:
            raise ValueError(str(error)) from None
        return text


class Nightly(SweepSettings):
    """The schedule. Keys that it leaves out are those of `sweep`."""

    cron: str = "0 1 * * *"
    timezone: str = "UTC"

    @pydantic.field_validator("timezone")
    @classmethod
    def _known_zone(cls, zone: str) -> str:
        if zone == "UTC":  # listing the zones opens hundreds of files
            return zone
        zones = {name.casefold(): name for name in available_timezones()}
        if zone.casefold() not in zones:
            raise ValueError(unknown("time zone", zone, zones.values()))
        return zones[zone.casefold()]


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

    @pydantic.field_validator("store")
    @classmethod
    def _holds_no_key(cls, store: str) -> str:
        if re.match(r"\w+://[^?]*@", store):
            raise ValueError('"store" is shown in logs; put its keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY')
        return store


class Project:
    """Each part is loaded when it is first needed, and then kept. Make a new `Project` to see later edits."""

    def __init__(self, root: str | Path = ".") -> None:
        self.root = Path(root).resolve()
        if not (self.root / "pipeline.yaml").is_file():
            raise InputError(
                f"{self.root} has no pipeline.yaml; go to a project, name one with --project, or make one with "
                "`phoneshell-pipeline init DIR`"
            )
        load_dotenv(
            self.root / ".env", override=True, encoding="utf-8-sig"
        )  # as Dagster does, so a changed key needs no restart

    @cached_property
    def config_file(self) -> Loaded[Config]:
        return load(self.root / "pipeline.yaml", Config, {"root": self.root})

    @property
    def config(self) -> Config:
        return self.config_file.value

    @property
    def agents(self) -> dict[str, AgentSpec]:
        return BUILT_IN | self.config.agents

    @property
    def nightly_settings(self) -> SweepSettings:
        overrides = self.config.nightly.model_dump(exclude_unset=True, exclude={"cron", "timezone"})
        return self.config.sweep.model_copy(update=overrides)

    @cached_property
    def checker(self) -> Checker:
        return load_checker(self.root)

    @cached_property
    def catalog(self) -> Catalog:
        return load_catalog(self.root, self.checker.kinds, self.checker.probes)

    @cached_property
    def devices(self) -> dict[str, Device]:
        return load_pool(self.root, Device)

    @cached_property
    def store(self) -> Store:
        location = self.config.store
        return Store(location if "://" in location else self.root / Path(location).expanduser())

    @cached_property
    def claims(self) -> Claims:
        return self.config.cluster.claims() if self.config.cluster else FileClaims(self.root / "var" / "claims")

    def is_here(self, device: Device) -> bool:
        """In a cluster, a phone's URL and its folder mean something only on its own host."""
        return not self.config.cluster or device.host == this_host(self.root)

    def device_folder(self, name: str) -> Path:
        """Where the host keeps what it must remember of one phone: its identity, and what is still to be undone."""
        return self.root / "var" / "devices" / name
