"""Device files: one for each phone, in `device_pool/`."""

from pathlib import Path
from typing import Annotated, Self, TypeVar
from urllib.parse import urlsplit

import pydantic

from phoneshell_pipeline.base.yaml import FreeForm, Model, Name, Seconds, load_all, yaml_files
from phoneshell_pipeline.device.apps import NAMES, bundle_id
from phoneshell_pipeline.errors import InputError, unknown_name_message

_XCTEST_MAX_DEPTH = 62


class Timeouts(Model):
    read_seconds: Seconds = 30
    action_seconds: Seconds = 60
    effect_seconds: Seconds = 5
    """How long an effect may take to show, and a screen to stop moving."""


class RecoverySettings(Model):
    faults: pydantic.PositiveInt = 3
    """Faults in a row that quarantine the phone."""
    pause_seconds: Seconds = 10
    """The wait after a fault, before the phone is tried again."""
    rejoin_seconds: Seconds = 120
    """How often a quarantined phone is tried again, while other phones work."""
    last_tries: pydantic.NonNegativeInt = 3
    """How often it is tried again when no other phone works either, as after a USB hub's reset."""
    restart_seconds: Seconds = 180
    """How long the restart command may take."""


class Prompt(Model):
    """A system prompt that may be dismissed between attempts."""

    text: Annotated[str, pydantic.Field(min_length=1)]
    button: str


class Device(Model):
    """One phone."""

    name: Name
    url: str = ""
    """Where WebDriverAgent answers, such as `http://127.0.0.1:8100`."""
    simulated: bool = False
    """A sweep starts and stops this phone itself."""
    simulator: FreeForm = pydantic.Field(default_factory=dict)
    udid: str = ""
    forward: bool = False
    """Start and supervise a port forward from `url` to the phone with this `udid`."""
    host: str = ""
    """In a cluster, the worker that the phone is plugged into."""
    tags: tuple[str, ...] = ()
    network: bool = True
    """The phone can reach the internet."""
    keep_awake: bool = True
    """Set Auto-Lock to Never for the length of a sweep."""
    restart: tuple[str, ...] = ()
    """A program and its arguments that restart WebDriverAgent. No shell reads them."""
    prompts: tuple[Prompt, ...] = (
        Prompt(text="Software Update", button="Later"),
        Prompt(text="Low Battery", button="Close"),
    )
    apps: dict[str, str] = pydantic.Field(default_factory=dict)
    """Bundle ids by display name, for apps that are not Apple's."""
    allowed_apps: tuple[str, ...] | None = None
    """The only apps that an agent may enter, beside the home screen."""
    max_depth: pydantic.PositiveInt = 50
    """The depth at which WebDriverAgent cuts a tree."""
    always_read_visibility: bool = False
    """Pay for visibility attributes on every read, for apps that stack hidden pages."""
    timeouts: Timeouts = Timeouts()
    recovery: RecoverySettings = RecoverySettings()

    @pydantic.field_validator("url")
    @classmethod
    def _plain_http(cls, url: str) -> str:
        # facebook-wda also takes usbmux URLs, but ignores timeouts on them.
        parts = urlsplit(url)
        if url and (parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or parts.username):
            raise ValueError('"url" must look like http://127.0.0.1:8100')
        return url.rstrip("/")

    @pydantic.field_validator("max_depth")
    @classmethod
    def _within_what_xctest_reads(cls, depth: int) -> int:
        return min(depth, _XCTEST_MAX_DEPTH)

    @pydantic.model_validator(mode="after")
    def _reachable(self) -> Self:
        if self.simulated == bool(self.url):
            raise ValueError('give either "url", for a phone that is running, or "simulated: true", but not both')
        if not self.simulated and "simulator" in self.model_fields_set:
            raise ValueError('"simulator" needs "simulated: true"')
        for app in self.allowed_apps or ():
            if not bundle_id(app, self.apps):
                problem = unknown_name_message("app", app, [*NAMES, *self.apps])
                raise ValueError(f'"allowed_apps" takes bundle ids and known names: {problem}')
        local = urlsplit(self.url)
        if self.forward and not (self.udid and local.hostname in ("127.0.0.1", "localhost") and local.port):
            raise ValueError('"forward" needs the phone\'s "udid", and a "url" such as http://127.0.0.1:8100')
        return self


D = TypeVar("D", bound=Device)


def load_pool(root: Path, model: type[D]) -> dict[str, D]:
    """The project's phones by name."""
    loaded = load_all(yaml_files(root / "device_pool"), model, lambda device: device.name)
    reached: dict[tuple[str, str], str] = {}
    problems = []
    for name, item in loaded.items():
        for key, where, value in (("url", item.value.host, item.value.url), ("udid", "", item.value.udid)):
            if value and (other := reached.setdefault((where, value), name)) != name:
                problems.append(
                    f'{item.source.at((key,))}: "{name}" has the same {key} as "{other}"; one phone, one file'
                )
    if problems:
        raise InputError(*problems)
    return {name: item.value for name, item in loaded.items()}
