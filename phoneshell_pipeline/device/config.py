"""Device files: one for each phone, in `device_pool/`."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar
from urllib.parse import urlsplit

import pydantic

from phoneshell_pipeline.base.yaml import FreeForm, Keyword, Model, Name, Seconds, load_all, refusal, yaml_files
from phoneshell_pipeline.device.apps import NAMES, bundle_id
from phoneshell_pipeline.device.capabilities import PLACEHOLDER, Capabilities, Variable, capability
from phoneshell_pipeline.errors import InputError, unknown_name_message

_XCTEST_MAX_DEPTH = 62


class Timeouts(Model):
    read_seconds: Seconds = 30
    """How long one read may take."""
    action_seconds: Seconds = 60
    """How long one action may take, and the port forward to start."""
    effect_seconds: Seconds = 5
    """How long an action's effect may take to show, and a screen to stop moving."""
    session_seconds: Seconds = 300
    """How long Appium may take to open a session. It may build WebDriverAgent first, and a cloud may queue."""


class RecoverySettings(Model):
    faults: pydantic.PositiveInt = 3
    """After this many faults in a row, the phone is quarantined: it gets no entries until it works again."""
    pause_seconds: Seconds = 10
    """How long to wait after a fault that needs a restart."""
    rejoin_seconds: Seconds = 120
    """The time between checks of a quarantined phone."""
    last_tries: pydantic.NonNegativeInt = 3
    """How many more times a quarantined phone is checked when no other phone works, as after a USB hub's reset."""
    restart_seconds: Seconds = 180
    """How long the restart command may take, and the runner to become ready."""


class Prompt(Model):
    """A system prompt that may be dismissed between attempts."""

    text: Annotated[str, pydantic.Field(min_length=1)]
    """Words that the prompt contains."""
    button: str
    """The label of the button to press."""


class Device(Model):
    """One phone."""

    name: Name
    """The phone's name in commands and reports."""
    backend: Annotated[Literal["wda", "appium"], Keyword] = "wda"
    """What answers at `url`: WebDriverAgent itself, or an Appium server."""
    url: str = ""
    """Where the back end answers, such as `http://127.0.0.1:8100`."""
    capabilities: Capabilities = pydantic.Field(default_factory=dict)
    """For Appium: what each session asks for. `${NAME}` in a value stands for that environment variable."""
    user_env: Variable = ""
    """For Appium: the environment variable that holds the user name for HTTP authentication."""
    key_env: Variable = ""
    """For Appium: the environment variable that holds that user's access key."""
    simulated: bool = False
    """Makes this a built-in phone, which is started and stopped for each use."""
    simulator: FreeForm = pydantic.Field(default_factory=dict)
    """The settings and faults of a built-in phone."""
    udid: str = ""
    """The phone's UDID. No two files may have the same one."""
    forward: bool = False
    """Start and supervise a port forward from `url` to the phone with this `udid`."""
    host: str = ""
    """In a cluster, the worker that the phone is plugged into."""
    tags: tuple[str, ...] = ()
    """A task runs here only if the phone has all of its `requires.tags`."""
    network: bool = True
    """The phone can reach the internet."""
    keep_awake: bool = True
    """Set Auto-Lock to Never for the length of a sweep."""
    restart: tuple[str, ...] = ()
    """A program and its arguments that restart WebDriverAgent after a fault. It runs without a shell."""
    runner: tuple[str, ...] = ()
    """A program and its arguments that run WebDriverAgent. It is kept running while the phone is in use."""
    prompts: tuple[Prompt, ...] = (
        Prompt(text="Software Update", button="Later"),
        Prompt(text="Low Battery", button="Close"),
    )
    """The system prompts to dismiss between attempts. Your list replaces the default."""
    apps: dict[str, str] = pydantic.Field(default_factory=dict)
    """Bundle ids by display name, for apps that are not Apple's."""
    allowed_apps: tuple[str, ...] | None = None
    """The only apps that an agent may open. The home screen is always allowed."""
    max_depth: pydantic.PositiveInt = 50
    """The depth at which WebDriverAgent cuts a tree."""
    always_read_visibility: bool = False
    """Ask at every read which elements are visible. It is slow, but some apps keep hidden pages in the tree."""
    timeouts: Timeouts = Timeouts()
    recovery: RecoverySettings = RecoverySettings()

    @property
    def asked_udid(self) -> str:
        """The UDID of the one phone that this file asks for; empty if it names none."""
        udid = str(self.capability("udid") or self.udid)
        return "" if udid.lower() == "auto" else udid

    @property
    def takes_any_phone(self) -> bool:
        """The server chooses the phone, and may choose another for each session."""
        return self.backend == "appium" and not self.asked_udid

    @property
    def variables(self) -> list[str]:
        """The environment variables that it names, any of which may hold a secret."""
        return [self.user_env, self.key_env, *PLACEHOLDER.findall(f"{self.url} {self.capabilities}")]

    def capability(self, name: str) -> Any:
        return capability(self.capabilities, name)

    @pydantic.field_validator("url")
    @classmethod
    def _plain_http(cls, url: str) -> str:
        # facebook-wda also takes usbmux URLs, but ignores timeouts on them.
        if "@" in url or "?" in url:
            raise ValueError(
                '"url" must look like http://127.0.0.1:8100, with no user or key in it. For Appium, put those in the '
                'environment, and name the variables in "user_env" and "key_env"'
            )
        if url and not _is_http(url):
            hint = "; a ${NAME} may stand only in its host or its path" * bool(PLACEHOLDER.search(url))
            raise ValueError(f'"url" must look like http://127.0.0.1:8100{hint}')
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
        if self.simulated and self.runner:
            raise refusal([(("runner",), '"runner" needs a "url"; a phone with "simulated: true" is started for you')])
        for app in self.allowed_apps or ():
            if not bundle_id(app, self.apps):
                problem = unknown_name_message("app", app, [*NAMES, *self.apps])
                raise ValueError(f'"allowed_apps" takes bundle ids and known names: {problem}')
        local = urlsplit(self.url)
        if self.forward and not (self.udid and local.hostname in ("127.0.0.1", "localhost") and local.port):
            raise ValueError('"forward" needs the phone\'s "udid", and a "url" such as http://127.0.0.1:8100')
        return self

    @pydantic.model_validator(mode="after")
    def _keys_fit_the_backend(self) -> Self:
        for key in ("simulated", "forward") if self.backend == "appium" else ():
            if getattr(self, key):
                problem = f'"{key}" is not for "backend: appium", where Appium reaches the phone; remove it'
                raise refusal([((key,), problem)])
        for key in ("capabilities", "user_env", "key_env") if self.backend != "appium" else ():
            if getattr(self, key):
                raise refusal([((key,), f'"{key}" needs "backend: appium"')])
        if self.backend != "appium" and PLACEHOLDER.search(self.url):
            raise refusal([(("url",), 'a ${NAME} in "url" needs "backend: appium"')])
        if bool(self.user_env) != bool(self.key_env):
            given = "user_env" if self.user_env else "key_env"
            raise refusal([((given,), 'give both "user_env" and "key_env", or neither')])
        if self.udid and self.asked_udid != self.udid:
            raise refusal([(("udid",), '"udid" and the capability "appium:udid" differ; remove one')])
        return self


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:  # its message repeats the port, which may be a key that was pasted after a user's name
        return False


D = TypeVar("D", bound=Device)


def load_pool(root: Path, model: type[D]) -> dict[str, D]:
    """The project's phones by name."""
    loaded = load_all(yaml_files(root / "device_pool"), model, lambda device: device.name)
    reached: dict[tuple[str, str], str] = {}
    problems = []
    for name, item in loaded.items():
        device = item.value
        own_url = device.url if device.backend == "wda" else device.capability("webDriverAgentUrl")
        server = device.host if device.backend == "wda" else f"{device.host} {device.url}"  # it may serve many phones
        for key, where, value in (("url", server, str(own_url or "")), ("udid", "", device.asked_udid)):
            if value and (other := reached.setdefault((where, value), name)) != name:
                problems.append(
                    f'{item.source.at((key,))}: "{name}" has the same {key} as "{other}"; keep one file per phone'
                )
    if problems:
        raise InputError(*problems)
    return {name: item.value for name, item in loaded.items()}
