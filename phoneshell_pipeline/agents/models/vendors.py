"""Each vendor's client, settings and prices. Slow to import, as are the clients, so each is loaded only if used."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module
from typing import Any, cast
from urllib.parse import urlsplit

from pydantic_ai.exceptions import UserError
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings
from pydantic_ai.usage import RequestUsage

from phoneshell_pipeline.agents.keys import read_key
from phoneshell_pipeline.agents.spec import AgentSpec
from phoneshell_pipeline.errors import unknown_name_message


def connect(spec: AgentSpec) -> Model:
    """Nothing is sent yet. Raises `UserError` for settings that the library would drop in silence."""
    access = {"api_key": read_key(spec.key_env), "base_url": spec.base_url or None}
    with _no_proxy_for_loopback(spec):
        model = _build(spec, access)
    thinks = model.profile.get("supports_thinking") or model.profile.get("thinking_always_enabled")
    if spec.thinking not in (None, "", "off") and not thinks:
        raise UserError(f"`thinking` would not reach {spec.model}; give the vendor's own option under `settings`")
    return model


@contextmanager
def _no_proxy_for_loopback(spec: AgentSpec) -> Iterator[None]:
    """A client reads the proxy variables as it is built, and would send a local model's key to the proxy."""
    before = os.environ.get("no_proxy")
    if urlsplit(spec.base_url).hostname in ("127.0.0.1", "localhost", "::1"):
        os.environ["no_proxy"] = "*"
    try:
        yield
    finally:
        os.environ.pop("no_proxy", None)
        os.environ.update({} if before is None else {"no_proxy": before})


def _headers_meant_for_openai(spec: AgentSpec) -> dict[str, Any]:
    """OpenAI's client adds headers from the environment, whichever server it talks to. These entries remove them."""
    if spec.provider not in ("openrouter", "openai-compatible"):
        return {}
    from openai import omit

    custom = (line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines())
    names = ("OpenAI-Organization", "OpenAI-Project", *custom)
    return {name: omit for name in names if name and name.lower() != "authorization"}


def _build(spec: AgentSpec, access: dict[str, Any]) -> Model:
    if spec.provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(spec.model, provider=AnthropicProvider(**access))
    if spec.provider == "google":
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        return GoogleModel(spec.model, provider=GoogleProvider(**access))
    if spec.provider == "openrouter":
        from pydantic_ai.models.openrouter import OpenRouterModel
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        return OpenRouterModel(spec.model, provider=OpenRouterProvider(**access))
    if spec.provider == "openai":
        from pydantic_ai.models.openai import OpenAIResponsesModel
        from pydantic_ai.providers.openai import OpenAIProvider

        # Of OpenAI's two APIs, only Responses carries a model's reasoning from one turn to the next.
        return OpenAIResponsesModel(spec.model, provider=OpenAIProvider(**access))
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    # Every such server knows `max_tokens`; and `thinking` must reach a model that the library has never heard of.
    profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=False, supports_thinking=True)
    return OpenAIChatModel(spec.model, provider=OpenAICompatibleProvider(spec.provider, profile=profile, **access))


def settings_for(spec: AgentSpec) -> ModelSettings:
    chosen = spec.model_dump(include={"temperature", "top_p", "seed", "max_tokens", "cache"}, exclude_none=True)
    if spec.thinking:
        chosen["thinking"] = {"on": True, "off": False}.get(spec.thinking, spec.thinking)
    secret = {name: read_key(variable) for name, variable in spec.headers_env.items()}
    if headers := _headers_meant_for_openai(spec) | spec.headers | secret:
        chosen["extra_headers"] = headers
    # A retry inside a vendor's client would be timed as thinking, and could sleep through Ctrl-C.
    return cast(ModelSettings, chosen | spec.settings | {"max_retries": 0, "timeout": spec.request_seconds + 1})


def settings_problem(spec: AgentSpec) -> str:
    """The library ignores a setting that it does not know, and the comparison would then not be the one asked for."""
    module, kind = {
        "anthropic": ("anthropic", "AnthropicModelSettings"),
        "google": ("google", "GoogleModelSettings"),
        "openai": ("openai", "OpenAIResponsesModelSettings"),
        "openrouter": ("openrouter", "OpenRouterModelSettings"),
    }.get(spec.provider, ("openai", "OpenAIChatModelSettings"))
    known = getattr(import_module(f"pydantic_ai.models.{module}"), kind).__annotations__
    return next((unknown_name_message("setting", name, known) for name in spec.settings if name not in known), "")


def cost_of(spec: AgentSpec, response: ModelResponse) -> float | None:
    """By the agent's own prices, or the provider's bill, or the price list that ships with the library."""
    usage = response.usage
    if usage.cost is not None and not spec.prices:
        return float(usage.cost)
    if not usage.input_tokens:  # the server did not count
        return None
    if prices := spec.prices:
        cached = {"cache_read_usd": usage.cache_read_tokens, "cache_write_usd": usage.cache_write_tokens}
        total = usage.input_tokens * prices.input_usd + usage.output_tokens * prices.output_usd
        for key, tokens in cached.items():
            if (price := getattr(prices, key)) is not None:
                total += tokens * (price - prices.input_usd)
        return total / 1e6
    if spec.provider == "openai-compatible":  # priced by its address alone: a local model is not its hosted namesake
        response = replace(response, provider_name="unlisted")
    for name in (response.model_name, spec.model):
        with suppress(LookupError, ValueError):
            return float(replace(response, model_name=name).cost().total_price)
    return None


def has_price(spec: AgentSpec) -> bool:
    """Whether replies will have a cost, which a dollar budget needs."""
    usage = RequestUsage(input_tokens=1)
    sample = ModelResponse([], usage=usage, provider_name=spec.provider, provider_url=spec.base_url or None)
    return spec.provider == "openrouter" or cost_of(spec, sample) is not None
