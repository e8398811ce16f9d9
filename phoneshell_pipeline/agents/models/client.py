"""Asking a model for one reply, through whatever its provider does wrong. Slow to import, so import it late."""

import asyncio
import json
import os
import re
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from random import uniform

from pydantic_ai import exceptions
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from phoneshell_pipeline.agents.keys import key_problem, read_key, redactor
from phoneshell_pipeline.agents.models import vendors
from phoneshell_pipeline.agents.spec import AgentSpec
from phoneshell_pipeline.agents.tool_runner import AgentFault
from phoneshell_pipeline.agents.tools import Schema
from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.errors import FaultReason

_POLL_SECONDS = 0.05
_MAX_BACKOFF_SECONDS = 60
_MAX_PARK_SECONDS = 7 * 86400
_MAX_DETAIL = 600

# The first row that fits decides.
_FAULTS: tuple[tuple[type[Exception], FaultReason], ...] = (
    (exceptions.ModelAuthenticationError, FaultReason.BAD_KEY),
    (exceptions.ModelQuotaExceededError, FaultReason.OUT_OF_CREDIT),
    (exceptions.ModelNotFoundError, FaultReason.UNKNOWN_MODEL),
    (exceptions.UserError, FaultReason.BAD_SETTINGS),
    (exceptions.ModelContextWindowExceededError, FaultReason.CONTEXT_WINDOW),
    (exceptions.ModelRequestRejectedError, FaultReason.REQUEST_REJECTED),
    (exceptions.ModelRateLimitError, FaultReason.RATE_LIMITED),
    (exceptions.ModelTimeoutError, FaultReason.PROVIDER_TIMEOUT),
    (exceptions.ModelConnectionError, FaultReason.PROVIDER_UNREACHABLE),
    (Exception, FaultReason.PROVIDER_ERROR),
)


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON, or whatever the model sent in its place."""


@dataclass(frozen=True)
class ModelReply:
    """One reply. No key is in its texts."""

    text: str
    reasoning: str
    calls: tuple[ToolCall, ...]
    served_model: str
    input_tokens: int | None
    cached_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    seconds: float
    """Of the request that succeeded. All other time in `Client.request` was the provider's."""
    response: ModelResponse
    """As it came, to be sent back in later requests."""


class Client:
    """One model. Any number of threads may use it at once."""

    def __init__(self, spec: AgentSpec) -> None:
        """Raises a fatal `AgentFault` if a key is missing or the settings cannot work."""
        if problem := key_problem(spec):
            raise AgentFault(FaultReason.MISSING_KEY, problem)
        self._spec, self._redact = spec, redactor(spec)
        try:
            with _SETTING_UP:
                self._loop = _loop(os.getpid())
                self._model = _model(spec.model_dump_json(), read_key(spec.key_env), os.getpid())
        except (exceptions.UserError, ImportError) as error:  # a SOCKS proxy needs a package of its own
            raise AgentFault(FaultReason.BAD_SETTINGS, self._redact(str(error))) from None
        self._settings = vendors.settings_for(spec)

    def request(
        self,
        messages: Sequence[ModelMessage],
        tools: Sequence[Schema] = (),
        check: Callable[[], object] = lambda: None,
        wasted: Callable[[float], object] = lambda usd: None,
    ) -> ModelReply:
        """The next reply, or an `AgentFault`. `conversation.Conversation` builds the messages.

        `check` is called many times a second, and whatever it raises ends the request. `wasted` is told the dollars
        that each empty reply cost.
        """
        spec, failures, throttled = self._spec, 0, 0.0
        definitions = [
            ToolDefinition(name=t.name, description=t.description, parameters_json_schema=t.parameters, strict=False)
            for t in tools
        ]
        while True:
            outcome = self._send(messages, ModelRequestParameters(function_tools=definitions), check)
            if isinstance(outcome, ModelReply):
                if outcome.calls or outcome.text or _silent_by_choice(outcome.response):
                    return outcome
                wasted(outcome.cost_usd or 0)
                outcome = exceptions.ModelEmptyResponseError(spec.model, "the reply was empty")
            reason = next(reason for kind, reason in _FAULTS if isinstance(outcome, kind))
            detail = self._word(outcome, reason)
            asked = min(_retry_after(outcome), _MAX_PARK_SECONDS)
            if asked > 0 and (reason.policy.repeats_request or reason is FaultReason.OUT_OF_CREDIT):
                pause = max(asked, spec.backoff_seconds)
                if (throttled := throttled + pause) > spec.max_wait_seconds:
                    raise AgentFault(reason, detail, retry_at=now() + timedelta(seconds=pause))
            elif reason.policy.repeats_request and failures < spec.retries:
                # Spread out, so that phones which were turned away together do not come back together.
                pause = min(spec.backoff_seconds * 2**failures, _MAX_BACKOFF_SECONDS) * uniform(1, 1.25)
                failures += 1
            else:
                raise AgentFault(reason, detail)
            deadline = time.monotonic() + pause
            while (left := deadline - time.monotonic()) > 0:
                check()
                time.sleep(min(left, _POLL_SECONDS))

    def _send(
        self, messages: Sequence[ModelMessage], parameters: ModelRequestParameters, check: Callable[[], object]
    ) -> ModelReply | BaseException:
        check()
        began = time.monotonic()
        asking = model_request(
            self._model, messages, model_settings=self._settings, model_request_parameters=parameters, instrument=False
        )
        future = asyncio.run_coroutine_threadsafe(asking, self._loop)
        try:
            while wait([future], _POLL_SECONDS).not_done:
                check()
                if time.monotonic() - began > (limit := self._spec.request_seconds):
                    return exceptions.ModelTimeoutError(self._spec.model, f"no reply in {limit:g} s")
        finally:
            future.cancel()
        return future.exception() or self._read(future.result(), time.monotonic() - began)

    def _read(self, response: ModelResponse, seconds: float) -> ModelReply | Exception:
        usage, redact, details = response.usage, self._redact, response.provider_details or {}
        if response.finish_reason == "error" and not _silent_by_choice(response):
            return exceptions.ModelAPIError(self._spec.model, f"the reply broke off: {details}")
        text = (response.text or "").strip()
        if response.finish_reason == "content_filter":
            text = text or str(details.get("refusal") or "(The model refused.)")
        calls = [
            ToolCall(c.tool_call_id, redact(c.tool_name), redact(_as_text(c.args or {}))) for c in response.tool_calls
        ]
        counted = bool(usage.input_tokens)
        return ModelReply(
            text=redact(text),
            reasoning=redact(response.thinking or ""),
            calls=tuple(calls),
            served_model=redact(response.model_name or ""),
            input_tokens=usage.input_tokens if counted else None,
            cached_tokens=usage.cache_read_tokens if counted else None,
            output_tokens=usage.output_tokens if counted else None,
            cost_usd=vendors.cost_of(self._spec, response),
            seconds=seconds,
            response=response,
        )

    def _word(self, error: BaseException, reason: str) -> str:
        """The provider's own message, where it gave one."""
        said = getattr(error, "body", None)
        while isinstance(said, dict):
            said = said.get("error") or said.get("message")
        text = str(said or error) or type(error).__name__
        if status := getattr(error, "status_code", None):
            text = f"HTTP {status}: {text}"
        advice = {
            "bad_key": f"check {self._spec.key_env or 'whether it needs api_key_env'}",
            "unknown_model": "check model and base_url",
            "context_window": "lower screens_kept, or give the server a longer context",
            "provider_unreachable": f"check that {self._model.base_url} is up",
        }.get(reason)
        return " ".join(self._redact(text).split())[:_MAX_DETAIL] + (f" ({advice})" if advice else "")


def _retry_after(error: BaseException) -> float:
    """The library reads whole seconds and dates; some gateways send a fraction."""
    header = (getattr(error, "headers", None) or {}).get("retry-after", "")
    return float(getattr(error, "retry_after", None) or (header if re.fullmatch(r"\d+\.\d+", header) else 0))


def _as_text(arguments: object) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def _silent_by_choice(response: ModelResponse) -> bool:
    """The model spent all its tokens on thinking, or wrote a tool call so broken that the provider withheld it."""
    stated = (response.provider_details or {}).get("finish_reason")
    return response.finish_reason == "length" or stated in ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL")


_SETTING_UP = threading.Lock()


@cache
def _loop(_process: int) -> asyncio.AbstractEventLoop:
    """Connections belong to the loop that opened them, so all phones share one."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="models", daemon=True).start()
    return loop


@cache
def _model(spec: str, _key: str, _process: int) -> Model:
    return vendors.connect(AgentSpec.model_validate_json(spec))
