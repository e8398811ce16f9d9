"""Building each provider's client. Slow to import, as are the clients, so each is loaded only if used."""

import logging
import os
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import httpx2
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model

from phoneshell_pipeline.agents.keys import read_key
from phoneshell_pipeline.agents.spec import AgentSpec
from phoneshell_pipeline.agents.tool_runner import AgentFault
from phoneshell_pipeline.errors import FaultReason

log = logging.getLogger(__name__)

SENT: ContextVar[list[bytes]] = ContextVar("sent")
"""Set it to a list, and the body of each request that is made in this context is added to it."""

_MAX_CONNECTIONS = 1000
# Each vendor's address, and the environment variable with which its client would override that address.
_ADDRESSES = {
    "anthropic": ("https://api.anthropic.com", "ANTHROPIC_BASE_URL"),
    "openai": ("https://api.openai.com/v1", "OPENAI_BASE_URL"),
    "google": ("https://generativelanguage.googleapis.com/", "GOOGLE_GEMINI_BASE_URL"),
    "openrouter": ("https://openrouter.ai/api/v1", "OPENROUTER_BASE_URL"),
}

_Maker = Callable[..., Model]
"""Takes a model's name, and optionally its `profile`."""


def connect(spec: AgentSpec) -> Model:
    """Nothing is sent to the model yet. Raises `UserError` for settings that cannot work."""
    make = _MAKERS[spec.provider](spec)
    if not spec.base_model:
        return make(spec.model)
    profile = make(spec.base_model).profile
    return make(spec.model, profile=lambda _: profile)


def _access(spec: AgentSpec) -> dict[str, Any]:
    """The address is always given, so that a request goes where the stored settings say that it went."""
    usual, variable = _ADDRESSES.get(spec.provider, ("", ""))
    if not spec.base_url and os.environ.get(variable):
        log.warning("%s is ignored; to send %s there, give the agent that address as base_url", variable, spec.model)
    return {"api_key": read_key(spec.key_env), "base_url": spec.base_url or usual, "http_client": _http_client(spec)}


def _is_local(spec: AgentSpec) -> bool:
    return urlsplit(spec.base_url).hostname in ("127.0.0.1", "localhost", "::1")


def _http_client(spec: AgentSpec) -> httpx2.AsyncClient:
    async def note(request: httpx2.Request) -> None:
        SENT.get([]).append(await request.aread())

    limits = httpx2.Limits(max_connections=_MAX_CONNECTIONS)
    # A client with a transport of its own ignores the proxy variables, so a local model's key stays on this host.
    transport = httpx2.AsyncHTTPTransport(limits=limits) if _is_local(spec) else None
    return httpx2.AsyncClient(
        timeout=spec.request_seconds + 1, limits=limits, transport=transport, event_hooks={"request": [note]}
    )


def _anthropic(spec: AgentSpec) -> _Maker:
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    return partial(AnthropicModel, provider=AnthropicProvider(**_access(spec)))


def _google(spec: AgentSpec) -> _Maker:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    return partial(GoogleModel, provider=GoogleProvider(**_access(spec)))


def _openrouter(spec: AgentSpec) -> _Maker:
    from pydantic_ai.models.openrouter import OpenRouterModel
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    return partial(OpenRouterModel, provider=OpenRouterProvider(**_access(spec)))


def _openai(spec: AgentSpec) -> _Maker:
    from pydantic_ai.models.openai import OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    # Of OpenAI's two APIs, only Responses carries a model's reasoning from one turn to the next.
    return partial(OpenAIResponsesModel, provider=OpenAIProvider(**_access(spec)))


def _openai_compatible(spec: AgentSpec) -> _Maker:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    # Every such server knows `max_tokens`; and `thinking` must reach a model that the library has never heard of.
    profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=False, supports_thinking=True)
    return partial(OpenAIChatModel, provider=OpenAICompatibleProvider(spec.provider, profile=profile, **_access(spec)))


def _azure(spec: AgentSpec) -> _Maker:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIResponsesModel
    from pydantic_ai.providers.azure import AzureProvider

    address = spec.base_url.rstrip("/").removesuffix("/v1").removesuffix("/openai") + "/openai/v1"
    access = _access(spec.model_copy(update={"base_url": address}))
    client: Any = AsyncOpenAI(**access)  # Azure's v1 API takes the plain client, and no dated version
    return partial(OpenAIResponsesModel, provider=AzureProvider(openai_client=client))


def _bedrock(spec: AgentSpec) -> _Maker:
    import boto3
    from botocore import UNSIGNED
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError
    from pydantic_ai.models.bedrock import BedrockConverseModel
    from pydantic_ai.providers.bedrock import BedrockProvider

    config = Config(
        signature_version=UNSIGNED if spec.key_env else "v4",  # an API key goes in a header, with the settings
        retries={"total_max_attempts": 1},
        read_timeout=spec.request_seconds + 1,
        max_pool_connections=_MAX_CONNECTIONS,
        proxies={} if _is_local(spec) else None,
        ignore_configured_endpoint_urls=True,  # AWS_ENDPOINT_URL may be meant for the store's bucket
    )
    try:
        session = boto3.Session(region_name=spec.region)
        if not (spec.key_env or session.get_credentials()):
            advice = "set AWS_PROFILE or AWS_ACCESS_KEY_ID, or name a Bedrock API key in api_key_env"
            raise AgentFault(FaultReason.MISSING_KEY, f"no AWS credentials were found; {advice}")
        client = session.client("bedrock-runtime", endpoint_url=spec.base_url or None, config=config)
    except BotoCoreError as error:
        raise UserError(str(error)) from None
    client.meta.events.register("before-send", lambda request, **_: SENT.get([]).append(request.body))
    return partial(BedrockConverseModel, provider=BedrockProvider(bedrock_client=client))


def _vertex(spec: AgentSpec) -> _Maker:
    import google.auth
    from google.auth.exceptions import DefaultCredentialsError

    try:
        credentials, _ = google.auth.default(["https://www.googleapis.com/auth/cloud-platform"])
    except DefaultCredentialsError as error:
        advice = "set GOOGLE_APPLICATION_CREDENTIALS, or run: gcloud auth application-default login"
        raise AgentFault(FaultReason.MISSING_KEY, f"{error} ({advice})") from None
    host = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}.get(spec.region)
    address = spec.base_url.rstrip("/") or f"https://{host or spec.region + '-aiplatform'}.googleapis.com"
    access: dict[str, Any] = {"credentials": credentials, "http_client": _http_client(spec)}
    if spec.api == "anthropic":
        from anthropic import AsyncAnthropicVertex
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        client = AsyncAnthropicVertex(project_id=spec.project, region=spec.region, base_url=f"{address}/v1", **access)
        return partial(AnthropicModel, provider=AnthropicProvider(anthropic_client=client))
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google_cloud import GoogleCloudProvider

    provider = GoogleCloudProvider(project=spec.project, location=spec.region, base_url=address, **access)
    return partial(GoogleModel, provider=provider)


_MAKERS = {
    "anthropic": _anthropic,
    "openai": _openai,
    "google": _google,
    "openrouter": _openrouter,
    "openai-compatible": _openai_compatible,
    "azure": _azure,
    "bedrock": _bedrock,
    "vertex": _vertex,
}
