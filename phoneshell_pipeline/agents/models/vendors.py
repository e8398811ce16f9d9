"""What differs between vendors in a request: settings, headers, history and prices. Slow to import."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from typing import Any, cast

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    TextPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings
from pydantic_ai.usage import RequestUsage

from phoneshell_pipeline.agents.keys import read_key
from phoneshell_pipeline.agents.spec import AgentSpec
from phoneshell_pipeline.errors import unknown_name_message

_CACHE_WRITE_FACTOR = 1.25
_LONG_REPLY_TOKENS = 20_000
_THINKING_OPTIONS = ("thinking", "output_config", "reasoning", "reasoning_effort", "thinkingConfig")
_MISTRAL = re.compile(r"(mis|mix|minis|magis|pix|devs|codes)tral", re.IGNORECASE)
_SETTINGS_CLASSES = {
    "anthropic": ("anthropic", "AnthropicModelSettings"),
    "google": ("google", "GoogleModelSettings"),
    "openai": ("openai", "OpenAIResponsesModelSettings"),
    "openrouter": ("openrouter", "OpenRouterModelSettings"),
    "openai-compatible": ("openai", "OpenAIChatModelSettings"),
    "bedrock": ("bedrock", "BedrockModelSettings"),
}


def settings_for(spec: AgentSpec) -> ModelSettings:
    chosen = spec.model_dump(include={"temperature", "top_p", "seed", "max_tokens", "cache"}, exclude_none=True)
    if spec.thinking:
        chosen["thinking"] = {"on": True, "off": False}.get(spec.thinking, spec.thinking)
    if spec.api == "openai":  # or it keeps every screen for 30 days
        chosen["openai_store"] = False
    secret = {name: read_key(variable) for name, variable in spec.headers_env.items()}
    if spec.provider == "bedrock" and spec.key_env:
        secret["Authorization"] = f"Bearer {read_key(spec.key_env)}"
    if headers := _without_the_environments_headers(spec) | spec.headers | secret:
        chosen["extra_headers"] = headers
    # A retry inside a vendor's client would be timed as thinking, and could sleep through Ctrl-C.
    limits = {} if spec.provider == "bedrock" else {"max_retries": 0, "timeout": spec.request_seconds + 1}
    return cast(ModelSettings, chosen | spec.settings | limits)


def _without_the_environments_headers(spec: AgentSpec) -> dict[str, Any]:
    """Headers that cancel those which Anthropic's and OpenAI's clients take from the environment for any server."""
    if spec.api in ("google", "bedrock") or (spec.provider in ("anthropic", "openai") and not spec.base_url):
        return {}
    key = read_key(spec.key_env)
    if spec.api == "anthropic":
        library, names, own = "anthropic", [], {"x-api-key": key}
    else:
        library, names, own = "openai", ["OpenAI-Organization", "OpenAI-Project"], {"authorization": f"Bearer {key}"}
    custom = os.environ.get(f"{library.upper()}_CUSTOM_HEADERS", "").splitlines()
    names += filter(None, (line.partition(":")[0].strip() for line in custom))
    omit = import_module(library).omit
    return {name: own.get(name.lower(), omit) if key else omit for name in names}


def settings_problem(spec: AgentSpec) -> str:
    """Why `settings` cannot be used, or empty. Pydantic AI would silently ignore a setting that it does not know."""
    if spec.provider == "bedrock" and not find_spec("boto3"):
        return "it needs the `bedrock` extra; in the checkout, run: pip install -c constraints.txt '.[bedrock]'"
    module, kind = _SETTINGS_CLASSES[spec.api]
    known = getattr(import_module(f"pydantic_ai.models.{module}"), kind).__annotations__
    if not (unknown := [name for name in spec.settings if name not in known]):
        return ""
    return f'{unknown_name_message("setting", unknown[0], known)} (put an option of your server under "extra_body")'


def thinking_problem(spec: AgentSpec, model: Model) -> str:
    """Why the library would drop `thinking`, or send `off` as the lowest level. Empty if it would not."""
    profile: dict[str, Any] = dict(model.profile)
    always = profile.get("thinking_always_enabled")
    if spec.thinking == "off":
        by_level = profile.get("supports_thinking") and profile.get("google_supports_thinking_level")
        if always or (by_level and not profile.get("google_disables_thinking_with_zero_budget")):
            return f"{spec.model} cannot stop thinking, so `thinking: off` cannot apply; write `thinking: low`"
    elif spec.thinking and not (always or profile.get("supports_thinking")):
        return (
            f"`thinking` would not reach {spec.model}; name the model behind it in `base_model`, "
            "or give the vendor's own option under `settings`"
        )
    return ""


def thinking_sent(body: bytes) -> str:
    """As JSON, the options in a request that set how the model thinks. The library picks the nearest that it takes."""
    request = json.loads(body)
    places = (request, request.get("generationConfig"), request.get("additionalModelRequestFields"))
    found = {key: place[key] for place in places if place for key in _THINKING_OPTIONS if place.get(key)}
    return json.dumps(found, sort_keys=True) if found else ""


def is_streamed(spec: AgentSpec) -> bool:
    """Claude's replies must be streamed if they may be long. Their events show that the model is still at work."""
    is_claude = spec.api == "anthropic" or (spec.api == "bedrock" and "claude" in (spec.base_model or spec.model))
    return is_claude and (spec.max_tokens or spec.settings.get("max_tokens") or float("inf")) > _LONG_REPLY_TOKENS


def adapted(spec: AgentSpec, messages: Sequence[ModelMessage]) -> Sequence[ModelMessage]:
    """Mistral's chat templates refuse a user message straight after a tool's result, so a reply goes between them."""
    if spec.provider != "openai-compatible" or not _MISTRAL.search(spec.base_model or spec.model):
        return messages
    spaced: list[ModelMessage] = []
    for message in messages:
        results = [part for part in message.parts if isinstance(part, ToolReturnPart)]
        said = [part for part in message.parts if isinstance(part, UserPromptPart)]
        if results and said:
            spaced += [ModelRequest(results), ModelResponse([TextPart("OK")]), ModelRequest(said)]
        else:
            spaced.append(message)
    return spaced


def cost_of(spec: AgentSpec, response: ModelResponse) -> float | None:
    """The cost from the agent's own prices, else the provider's bill, else Pydantic AI's price list."""
    usage = response.usage
    if usage.cost is not None and not spec.prices:
        return float(usage.cost)
    if not usage.input_tokens:  # the server did not count
        return None
    if prices := spec.prices:
        read, write = prices.cache_read_usd, prices.cache_write_usd
        return (
            (usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens) * prices.input_usd
            + usage.cache_read_tokens * (prices.input_usd if read is None else read)
            + usage.cache_write_tokens * (prices.input_usd * _CACHE_WRITE_FACTOR if write is None else write)
            + usage.output_tokens * prices.output_usd
        ) / 1e6
    # A local model must not get the price of a hosted one with the same name, so only its address is looked up.
    seller = {"openai-compatible": "unlisted", "vertex": "google-cloud"}.get(spec.provider, spec.provider)
    for name in (spec.base_model, response.model_name, spec.model):
        with suppress(LookupError, ValueError):
            return float(replace(response, model_name=name, provider_name=seller).cost().total_price)
    return None


def has_price(spec: AgentSpec) -> bool:
    """Whether replies will have a cost, which a dollar budget needs."""
    sample = ModelResponse([], usage=RequestUsage(input_tokens=1), provider_url=spec.base_url or None)
    return spec.provider == "openrouter" or cost_of(spec, sample) is not None
