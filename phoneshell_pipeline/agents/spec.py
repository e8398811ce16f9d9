"""An agent's settings in `pipeline.yaml`. They are stored with each sweep, so they must never contain an API key."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import urlsplit

import pydantic

from phoneshell_pipeline.agents.key_shapes import contains_a_key
from phoneshell_pipeline.base.text import read_text
from phoneshell_pipeline.base.yaml import FreeForm, Keyword, Model, Seconds, keyword, refusal
from phoneshell_pipeline.errors import InputError, unknown_name_message

Script = Literal["reference", "sloppy", "careless", "opener", "idle", "hasty"]
Vendor = Literal["anthropic", "openai", "google", "openrouter", "openai-compatible", "azure", "bedrock", "vertex"]
Thinking = Literal["off", "on", "minimal", "low", "medium", "high", "xhigh", "max"]
DialectName = Literal["tools", "ui-tars", "mobile-use", "autoglm"]
Coordinates = Literal["points", "pixels", 1000]

PLACEHOLDER = re.compile(r"(?<!\$)\{([a-z_]+)\}")
_IN_ANY_COMMAND = ("instruction", "url", "project", "python", "max_turns", "max_cost_usd")
_PLACEHOLDERS = {"mcp": (*_IN_ANY_COMMAND, "prompt", "config"), "wda": (*_IN_ANY_COMMAND, "host", "port")}
_AZURE_KEYS = 'azure takes base_url: "https://NAME.openai.azure.com", the deployment as "model", and no API version'
_USUAL_KEY_ENV = {
    "anthropic": "ANTHROPIC_API_KEY",
    "openai": "OPENAI_API_KEY",
    "google": "GOOGLE_API_KEY",
    "openrouter": "OPENROUTER_API_KEY",
    "azure": "AZURE_OPENAI_API_KEY",
}

USUAL_SCREENS_KEPT = 3
_SCREENSHOTS = {"observation": "screenshot", "picture_size": "full"}
_DIALECT_DEFAULTS: dict[str, dict[str, Any]] = {
    "ui-tars": _SCREENSHOTS | {"coordinates": "pixels", "screens_kept": 6},
    "mobile-use": _SCREENSHOTS | {"coordinates": 1000, "screens_kept": 3},
    "autoglm": _SCREENSHOTS | {"coordinates": 1000, "screens_kept": 1},
}

_EVERY_AGENTS_KEYS = {"max_cost_usd", "max_calls_per_turn"}
_SEEING = {"observation", "coordinates", "picture_size", "prompt", "api_key_env"}
_MODEL_KEYS = _SEEING | {"dialect"} | {
    "model", "base_url", "headers", "headers_env", "temperature", "top_p", "seed", "max_tokens", "thinking", "cache",
    "settings", "prices", "screens_kept", "request_seconds", "retries", "backoff_seconds", "max_wait_seconds",
    "base_model",
}  # fmt: skip
_KEYS = {
    "bedrock": _MODEL_KEYS | {"region"},
    "vertex": _MODEL_KEYS - {"api_key_env"} | {"region", "project"},
    "scripted": {"script", "think_seconds"},
    "python": _SEEING | {"object", "options", "start_seconds", "max_wait_seconds"},
    "mcp": _SEEING | {"command", "start_seconds", "exit_seconds"},
    "wda": {"command", "start_seconds", "api_key_env", "port", "screenshot_scale", "answer_pattern"},
}
_REQUIRED = {
    "scripted": (),
    "python": ("object",),
    "mcp": ("command",),
    "wda": ("command",),
    "openai-compatible": ("model", "base_url"),
    "azure": ("model", "base_url"),
    "bedrock": ("model", "region"),
    "vertex": ("model", "region", "project"),
}


def _variable(name: str) -> str:
    # The value is not repeated in the message, since it may well be the key itself.
    if name and not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[A-Za-z_]\w{,23}", name):
        raise ValueError("give the name of an environment variable, such as MY_API_KEY, and put the key in .env")
    return name


def _screens(value: Any, read: pydantic.ValidatorFunctionWrapHandler) -> Any:
    try:
        return read(keyword(value) if isinstance(value, str) else value)
    except pydantic.ValidationError:
        raise ValueError(f'"screens_kept" must be a number from 1 to 10, auto or all (found "{value}")') from None


def _add_prompt_file(schema: dict[str, Any]) -> None:
    """`prompt_file` is not a field, because loading turns it into `prompt`. Editors must accept it all the same."""
    schema["properties"]["prompt_file"] = {"type": "string", "description": "A file that contains the system prompt."}


Variable = Annotated[str, pydantic.AfterValidator(_variable)]
ScreensKept = Annotated[
    Annotated[int, pydantic.Field(ge=1, le=10)] | Literal["auto", "all"], pydantic.WrapValidator(_screens)
]


class Prices(Model):
    """Dollars per million tokens."""

    input_usd: pydantic.NonNegativeFloat
    output_usd: pydantic.NonNegativeFloat
    cache_read_usd: pydantic.NonNegativeFloat | None = None
    """By default, the input price."""
    cache_write_usd: pydantic.NonNegativeFloat | None = None
    """By default, 1.25 times the input price."""


class AgentSpec(Model):
    model_config = pydantic.ConfigDict(json_schema_extra=_add_prompt_file)

    provider: Annotated[Literal["scripted", Vendor, "python", "mcp", "wda"], Keyword]
    """The kind of agent: a model's provider, a script, Python code, or a program that speaks MCP or WebDriverAgent."""
    max_cost_usd: pydantic.PositiveFloat | None = None
    """The most that one attempt may cost, in dollars."""
    max_calls_per_turn: pydantic.PositiveInt | None = None
    """The most tool calls that are carried out in one turn. The agent is told that further calls were not made."""

    script: Annotated[Script, Keyword] = "reference"
    """For a scripted agent: the script to play."""
    think_seconds: pydantic.NonNegativeFloat = 0
    """For a scripted agent: a pause before each turn."""

    observation: Annotated[Literal["tree", "screenshot", "both"], Keyword] = "tree"
    """How the agent is shown the screen. `tree` is a numbered list of elements."""
    dialect: Annotated[DialectName, Keyword] = "tools"
    """How a model writes its actions: as tool calls, or as text in the form of one family of phone models."""
    coordinates: Coordinates | None = None
    """The unit of x and y: points, pixels of the picture, or thousandths of the screen's width and height."""
    picture_size: Annotated[int, pydantic.Field(ge=200, le=8000)] | Literal["full"] | None = None
    """The longer side of the picture in pixels, or `full`. By default, the picture has one pixel per point."""
    prompt: str = ""
    """Replaces the standard system prompt. `prompt_file` fills it from a file."""
    api_key_env: Variable = ""
    """The environment variable that holds the API key, if it is not the provider's usual one."""

    model: str = ""
    """The model's id, or a deployment's name."""
    base_model: str = ""
    """If `model` is a deployment's name or an alias: the vendor's id of the model behind it."""
    base_url: str = ""
    """The server's address, such as http://127.0.0.1:8080/v1. By default, the vendor's."""
    region: Annotated[str, pydantic.Field(pattern=r"^[a-z0-9-]*$")] = ""
    """For Bedrock and Vertex, such as us-east-1 or global."""
    project: str = ""
    """For Vertex: the Google Cloud project."""
    headers: dict[str, str] = pydantic.Field(default_factory=dict)
    headers_env: dict[str, Variable] = pydantic.Field(default_factory=dict)
    """Secret headers: for each, the environment variable that holds its value."""
    temperature: Annotated[float, pydantic.Field(ge=0, le=2)] | None = None
    top_p: Annotated[float, pydantic.Field(gt=0, le=1)] | None = None
    seed: int | None = None
    max_tokens: pydantic.PositiveInt | None = None
    thinking: Annotated[Thinking, Keyword] | None = None
    cache: bool = True
    """Whether to request prompt caching from vendors that do not cache by themselves."""
    settings: FreeForm = pydantic.Field(default_factory=dict)
    """Further Pydantic AI model settings, passed on as they are."""
    prices: Prices | None = None
    screens_kept: ScreensKept = "auto"
    """The model sees at least this many of the latest screens, and at most twice as many. It may also be `all`."""
    request_seconds: Seconds = 180
    """A request is treated as hung once the provider has sent nothing for this long."""
    retries: Annotated[int, pydantic.Field(ge=0, le=20)] = 5
    """How often a failed request is sent again. It applies to rate limits only if you set it."""
    backoff_seconds: Seconds = 1
    """The first pause before a retry. Each further one doubles."""
    max_wait_seconds: Seconds = 120
    """The longest that a phone waits for rate limits in one turn."""

    object: str = ""
    """For a Python agent: `module:name`, or `file.py:name`."""
    options: FreeForm = pydantic.Field(default_factory=dict)
    """Keyword arguments for that object."""
    command: tuple[str, ...] = ()
    """For an MCP or WebDriverAgent agent: a program and its arguments. No shell reads them."""
    start_seconds: Seconds = 60
    """How long a program may take to start. That time does not count against its budget."""
    exit_seconds: pydantic.NonNegativeFloat = 15
    """How long an MCP agent has after `done` to print its cost and exit."""
    port: Annotated[int, pydantic.Field(ge=1, le=65535)] | None = None
    """For a WebDriverAgent agent whose address is fixed: the port on which the proxy listens."""
    screenshot_scale: Annotated[int, pydantic.Field(ge=1, le=4)] | None = None
    """For a WebDriverAgent agent: the pixels per point in its screenshots. By default, the phone's own."""
    answer_pattern: str = ""
    """For a WebDriverAgent agent: a regex whose one group finds the answer in the program's output."""

    @property
    def scripted(self) -> bool:
        return self.provider == "scripted"

    @property
    def is_model(self) -> bool:
        return self.provider in get_args(Vendor)

    @property
    def api(self) -> str:
        """The provider whose API the model speaks. Azure and Vertex serve the APIs of the models' makers."""
        if self.provider == "vertex":
            return "anthropic" if (self.base_model or self.model).startswith("claude") else "google"
        return "openai" if self.provider == "azure" else self.provider

    @property
    def gets_screenshots(self) -> bool:
        """A scripted agent counts as getting screenshots, because it can play any solution without them."""
        return self.scripted or self.provider == "wda" or self.observation != "tree"

    def capped(self, calls: int | None) -> Self:
        """A copy with the sweep's `max_calls_per_turn`, if that is lower. A script makes one call a turn anyway."""
        if not calls or self.scripted:
            return self
        return self.model_copy(update={"max_calls_per_turn": min(calls, self.max_calls_per_turn or calls)})

    @property
    def key_env(self) -> str:
        """The environment variable that holds the key; empty if none is needed."""
        return self.api_key_env or _USUAL_KEY_ENV.get(self.provider, "")

    @pydantic.model_validator(mode="before")
    @classmethod
    def _read_prompt_file(cls, data: Any, info: pydantic.ValidationInfo) -> Any:
        """Replace the path with the file's text, so that a resumed sweep does not see later edits."""
        if not isinstance(data, dict) or not (key := next((k for k in data if keyword(k) == "prompt_file"), None)):
            return data
        rest = {name: value for name, value in data.items() if name != key}
        if data[key] is None:
            return rest
        if data.get("prompt") or not isinstance(data[key], str):
            raise ValueError('give either "prompt", the text, or "prompt_file", one path')
        try:
            text = read_text((info.context or {}).get("root", Path()) / Path(data[key]).expanduser())
        except InputError as error:
            raise ValueError(f'"prompt_file" cannot be read: {error}') from None
        if not text.strip():
            raise ValueError(f'"prompt_file" {data[key]} is empty')
        return rest | {"prompt": re.sub(r"\r\n?", "\n", text)}  # a model reads a carriage return as another token

    @pydantic.model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, data: Any) -> Any:
        """Refuse an unknown key, and suggest only keys that this provider takes."""
        given = {keyword(key): value for key, value in data.items()} if isinstance(data, dict) else {}
        if not (unknown := [key for key in given if key not in cls.model_fields and key != "prompt_file"]):
            return data
        provider = str(keyword(given.get("provider")))
        known = {"provider", *_EVERY_AGENTS_KEYS, *_KEYS.get(provider, _MODEL_KEYS)}
        known |= {"prompt_file"} if "prompt" in known else set()
        hint = _AZURE_KEYS if provider == "azure" else 'other options of the model go under "settings"'
        messages = {key: unknown_name_message("key", str(key), known) for key in unknown}
        raise refusal(((key,), f"{text}; {hint}" if "none of" in text else text) for key, text in messages.items())

    @pydantic.model_validator(mode="before")
    @classmethod
    def _fill_in_for_the_dialect(cls, data: Any) -> Any:
        """Add the dialect's defaults as if the user had written them, so that the sweep stores them."""
        if not isinstance(data, dict):
            return data
        given = {keyword(key): value for key, value in data.items() if keyword(value) not in (None, "auto")}
        defaults = _DIALECT_DEFAULTS.get(str(keyword(given.get("dialect"))), {})
        return data | {key: value for key, value in defaults.items() if key not in given}

    @pydantic.field_validator("coordinates", "picture_size", mode="wrap")
    @classmethod
    def _word_or_number(cls, value: Any, handler: Callable[[Any], Any], info: pydantic.ValidationInfo) -> Any:
        try:
            return handler(int(value) if str(value).isdecimal() else keyword(value))
        except pydantic.ValidationError:
            choices = "points, pixels or 1000" if info.field_name == "coordinates" else "full, or 200 to 8000 pixels"
            raise ValueError(f'"{info.field_name}" must be {choices} (found "{value}")') from None

    @pydantic.model_validator(mode="after")
    def _sees_what_it_needs(self) -> Self:
        if self.dialect != "tools" and not self.is_model:
            raise ValueError(f'provider {self.provider} does not take "dialect"; remove it')
        if self.dialect != "tools" and self.observation != "screenshot":
            raise ValueError(f'dialect {self.dialect} is sent only screenshots; remove "observation"')
        if self.observation == "tree" and (self.picture_size or self.coordinates == "pixels"):
            raise ValueError('this agent is sent no picture, so pixels do not apply; set "observation" to both')
        return self

    @pydantic.field_validator("prompt")
    @classmethod
    def _not_a_path(cls, prompt: str) -> str:
        if re.fullmatch(r"\S+\.(txt|md)", prompt):
            raise ValueError(f'"prompt" is the text itself; for a file, write prompt_file: {prompt}')
        return prompt

    @pydantic.field_validator("base_url")
    @classmethod
    def _plain_address(cls, url: str, info: pydantic.ValidationInfo) -> str:
        parts = urlsplit(url)
        if info.data.get("provider") == "azure" and re.search(r"/deployments\b|/responses|/chat/|api-version=", url):
            raise ValueError(f'"base_url" is the address of the resource alone; {_AZURE_KEYS}')
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError(
                '"base_url" is stored, so it must not have a password or query; use api_key_env or headers_env'
            )
        if url and not (parts.scheme in ("http", "https") and parts.hostname and parts.port != 0):
            raise ValueError('"base_url" must be an address such as http://127.0.0.1:8080/v1')
        return url

    @pydantic.field_validator("object")
    @classmethod
    def _importable_name(cls, name: str) -> str:
        if name and not re.fullmatch(r".+:\w+", name):
            raise ValueError(f'"object" must be written module:name or file.py:name (found "{name}")')
        return name

    @pydantic.field_validator("answer_pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            if pattern and re.compile(pattern).groups != 1:
                raise ValueError('"answer_pattern" needs one group around the answer, as in "^Result: (.*)"')
        except re.error as error:
            raise ValueError(f'"answer_pattern" is not a regular expression: {error}') from None
        return pattern

    @pydantic.field_validator("command")
    @classmethod
    def _known_placeholders(cls, command: tuple[str, ...], info: pydantic.ValidationInfo) -> tuple[str, ...]:
        known = _PLACEHOLDERS.get(info.data.get("provider", ""), _PLACEHOLDERS["mcp"])
        for argument in command:
            for name in PLACEHOLDER.findall(argument):
                if name not in known:
                    raise ValueError(unknown_name_message("placeholder", name, known))
                if name in ("instruction", "prompt") and not re.fullmatch(rf"(--[\w-]+=)?\{{{name}\}}", argument):
                    raise ValueError(f"{{{name}}} must be an argument of its own, so that no shell can read it as code")
        return command

    @pydantic.model_validator(mode="after")
    def _keys_fit_the_provider(self) -> Self:
        given = {
            key: value
            for key, field in type(self).model_fields.items()
            if key != "provider" and (value := getattr(self, key)) != field.get_default(call_default_factory=True)
        }
        if self.screens_kept == USUAL_SCREENS_KEPT:  # the usual number counts as the default, for any provider
            del given["screens_kept"]
        if strays := sorted(given.keys() - _EVERY_AGENTS_KEYS - _KEYS.get(self.provider, _MODEL_KEYS)):
            raise ValueError(f'provider {self.provider} does not take "{strays[0]}"; remove it')
        for key in _REQUIRED.get(self.provider, ("model",)):
            if key not in given:
                raise ValueError(f'provider {self.provider} needs "{key}"')
        if not self.max_cost_usd and any("{max_cost_usd}" in argument for argument in self.command):
            raise ValueError('the command uses {max_cost_usd}, so "max_cost_usd" must be set')
        for key in given.keys() - {"headers_env", "prompt"}:
            if contains_a_key(key, given[key]):
                raise ValueError(
                    f'"{key}" seems to contain an API key, and an agent\'s settings are stored with every sweep; '
                    "put it in .env, and name the variable in api_key_env or headers_env"
                )
        return self


BUILT_IN = {name: AgentSpec(provider="scripted", script=name) for name in get_args(Script)}
