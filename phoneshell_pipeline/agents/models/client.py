"""Requests one reply from a model, with timeouts and retries. Slow to import, so import it late."""

import asyncio
import json
import os
import re
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cache
from random import uniform

from pydantic_ai import exceptions
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.messages import ModelMessage, ModelResponse, ModelResponsePart, TextPart, ThinkingPart, ToolCallPart
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.tools import ToolDefinition

from phoneshell_pipeline.agents.keys import key_problem, read_key, redactor
from phoneshell_pipeline.agents.models import connections, endings, vendors
from phoneshell_pipeline.agents.spec import AgentSpec
from phoneshell_pipeline.agents.tool_runner import AgentFault
from phoneshell_pipeline.agents.tool_schema import Schema
from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.base.text import encodable
from phoneshell_pipeline.errors import FaultReason
from phoneshell_pipeline.evidence import Finish

_POLL_SECONDS = 0.05
_MAX_BACKOFF_SECONDS = 60
_MAX_PARK_SECONDS = 7 * 86400
_MAX_DETAIL = 600
_ESCAPED_SURROGATE = re.compile(r"\\ud[89a-f]", re.IGNORECASE)
_ADDRESS_HINTS = {
    "openai-compatible": ", which usually ends in /v1",
    "azure": ": they are the deployment's name and the resource's address",
}
# Advice for a rejected request, by its error text. Row 2 matches vLLM, llama.cpp and Ollama, and row 3 vLLM.
_REJECTIONS = (
    (r"thinking\.type", "name the model in base_model"),
    (
        r"tool choice requires|requires --jinja|does not support tools",
        "if the model writes its actions as text, set its dialect; otherwise switch on the server's tool calls",
    ),
    (r"At most \d+ image", "lower screens_kept, or raise the server's limit on images"),
)


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON, or whatever the model sent in its place."""


@dataclass(frozen=True)
class ModelReply:
    """One reply, with secrets removed from its texts."""

    text: str
    reasoning: str
    calls: tuple[ToolCall, ...]
    """Empty unless the reply is complete: a call that was cut short may still parse."""
    served_model: str
    input_tokens: int | None
    cached_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    seconds: float
    """How long the successful request took. The agent is not charged for failed requests or pauses."""
    response: ModelResponse
    """The reply as it was received, to be sent back in later requests."""
    finish: Finish = Finish.COMPLETE
    finish_reason: str = ""
    """In the provider's own words."""
    thinking: str = ""
    """JSON: the thinking options that were really sent."""
    thinking_is_bound: bool = False
    """The provider refuses this model's thinking once anything before it in the history has changed."""


@dataclass
class _Progress:
    """What is known of a request while it runs."""

    began: float = field(default_factory=time.monotonic)
    heard: float = field(default_factory=time.monotonic)
    """When the latest part of a streamed reply came."""
    stream: StreamedResponse | None = None
    bodies: list[bytes] = field(default_factory=list)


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
        if problem := vendors.thinking_problem(spec, self._model):
            raise AgentFault(FaultReason.BAD_SETTINGS, problem)
        self._settings = vendors.settings_for(spec)

    def request(
        self,
        messages: Sequence[ModelMessage],
        tools: Sequence[Schema] = (),
        check: Callable[[], object] = lambda: None,
        wasted: Callable[[float], object] = lambda usd: None,
        seconds_left: float = float("inf"),
    ) -> ModelReply:
        """The next reply, or an `AgentFault`. `conversation.Conversation` builds the messages.

        `check` is called many times a second, and whatever it raises ends the request. `wasted` is told the dollars
        that each discarded reply cost. A reply that is still arriving after `seconds_left` is returned as cut off.
        """
        spec, failures, throttles, throttled, was_empty = self._spec, 0, 0, 0.0, False
        definitions = [
            ToolDefinition(name=t.name, description=t.description, parameters_json_schema=t.parameters, strict=False)
            for t in tools
        ]
        messages, parameters = vendors.adapted(spec, messages), ModelRequestParameters(function_tools=definitions)
        while True:
            outcome = self._send(messages, parameters, check, wasted, seconds_left)
            if isinstance(outcome, ModelReply):
                # One empty reply may be the provider's fault, so repeat the request. A second counts as the model's.
                if outcome.finish is not Finish.EMPTY or was_empty:
                    return outcome
                wasted(outcome.cost_usd or 0)
                was_empty = True
                continue
            reason = endings.reason_for(outcome)
            detail = self._word(outcome, reason)
            asked = min(endings.retry_after(outcome), _MAX_PARK_SECONDS)
            if asked > 0 and (reason.policy.repeats_request or reason is FaultReason.OUT_OF_CREDIT):
                pause = max(asked, spec.backoff_seconds)
                if (throttled := throttled + pause) > spec.max_wait_seconds:
                    raise AgentFault(reason, detail, retry_at=now() + timedelta(seconds=pause))
            elif reason is FaultReason.RATE_LIMITED:  # most limits are by the minute, which outlasts the usual retries
                out_of_retries = "retries" in spec.model_fields_set and throttles >= spec.retries
                if out_of_retries or throttled >= spec.max_wait_seconds:
                    raise AgentFault(reason, detail, retry_at=now() + timedelta(seconds=self._backoff(throttles)))
                pause = min(self._backoff(throttles), spec.max_wait_seconds - throttled)
                throttles, throttled = throttles + 1, throttled + pause
            elif reason.policy.repeats_request and failures < spec.retries:
                pause, failures = self._backoff(failures), failures + 1
            else:
                raise AgentFault(reason, detail)
            deadline = time.monotonic() + pause
            while (left := deadline - time.monotonic()) > 0:
                check()
                time.sleep(min(left, _POLL_SECONDS))

    def _backoff(self, pauses: int) -> float:
        """The next pause. It is partly random, so that phones that hit a limit together do not retry together."""
        return min(self._spec.backoff_seconds * 2.0 ** min(pauses, 30), _MAX_BACKOFF_SECONDS) * uniform(1, 1.25)

    def _send(
        self,
        messages: Sequence[ModelMessage],
        parameters: ModelRequestParameters,
        check: Callable[[], object],
        wasted: Callable[[float], object],
        seconds_left: float,
    ) -> ModelReply | BaseException:
        check()
        progress, limit = _Progress(), self._spec.request_seconds
        future = asyncio.run_coroutine_threadsafe(self._ask(messages, parameters, progress, seconds_left), self._loop)
        try:
            while wait([future], _POLL_SECONDS).not_done and time.monotonic() - progress.heard <= limit:
                check()
        finally:
            hung = future.cancel()
        silence = exceptions.ModelTimeoutError(self._spec.model, f"no reply in {limit:g} s")
        if not (error := silence if hung else future.exception()):
            response = future.result()
            if isinstance(finish := endings.finish_of(response), Finish):
                return self._read(response, finish, progress)
            wasted(vendors.cost_of(self._spec, response) or 0)
            return finish
        if endings.is_refusal(error):
            details = {"finish_reason": endings.wording(error)}
            reply = self._read(ModelResponse([], provider_details=details), Finish.REFUSED, progress)
            return replace(reply, input_tokens=0, cached_tokens=0, output_tokens=0, cost_usd=0.0)
        if progress.stream:
            wasted(vendors.cost_of(self._spec, progress.stream.get()) or 0)
        return error

    async def _ask(
        self, messages: Sequence[ModelMessage], parameters: ModelRequestParameters, progress: _Progress, seconds: float
    ) -> ModelResponse:
        connections.SENT.set(progress.bodies)
        model, settings = self._model, self._settings
        if not vendors.is_streamed(self._spec):
            return await model_request(
                model, messages, model_settings=settings, model_request_parameters=parameters, instrument=False
            )
        async with model_request_stream(
            model, messages, model_settings=settings, model_request_parameters=parameters, instrument=False
        ) as stream:
            progress.stream = stream
            async for _ in stream:
                progress.heard = time.monotonic()
                # A late reply may go on until `request_seconds`, so that its whole cost is known.
                if progress.heard - progress.began > max(seconds, self._spec.request_seconds):
                    details = {"finish_reason": "the attempt's time ran out"}
                    return replace(stream.get(), finish_reason="length", provider_details=details, state="complete")
        if not (response := stream.get()).finish_reason:
            raise exceptions.ModelAPIError(self._spec.model, "the reply broke off")
        return response

    def _read(self, response: ModelResponse, finish: Finish, progress: _Progress) -> ModelReply:
        seconds = time.monotonic() - progress.began
        response = replace(response, parts=[_encodable(part) for part in response.parts])
        usage, redact = response.usage, self._redact
        calls = response.tool_calls if finish is Finish.COMPLETE else []
        # A reply that was cut off may be nothing but the start of a call, which a reviewer should be able to read.
        begun = [f"{c.tool_name} {_as_text(c.args or {})}" for c in response.tool_calls if finish is Finish.CUT_OFF]
        counted = bool(usage.input_tokens)
        return ModelReply(
            text=redact("\n".join([response.text or "", *begun]).strip()),
            reasoning=redact(response.thinking or ""),
            calls=tuple(ToolCall(c.tool_call_id, redact(c.tool_name), redact(_as_text(c.args or {}))) for c in calls),
            served_model=redact(response.model_name or ""),
            input_tokens=usage.input_tokens if counted else None,
            cached_tokens=usage.cache_read_tokens if counted else None,
            output_tokens=usage.output_tokens if counted else None,
            cost_usd=vendors.cost_of(self._spec, response),
            seconds=seconds,
            response=response,
            finish=finish,
            finish_reason=redact(endings.finish_reason(response))[:_MAX_DETAIL],
            thinking=vendors.thinking_sent(progress.bodies[-1]) if progress.bodies else "",
            thinking_is_bound=bool(self._model.profile.get("anthropic_binds_thinking_blocks")),
        )

    def _word(self, error: BaseException, reason: FaultReason) -> str:
        spec, text = self._spec, endings.wording(error)
        key = spec.key_env or ("its credentials" if spec.region else "whether it needs api_key_env")
        advice = {
            FaultReason.BAD_KEY: f"check {key}",
            FaultReason.FORBIDDEN: f"a guardrail may have blocked this request; if it keeps happening, check {key}",
            FaultReason.UNKNOWN_MODEL: f"check model and base_url{_ADDRESS_HINTS.get(spec.provider, '')}",
            FaultReason.CONTEXT_WINDOW: "lower screens_kept, or give the server a longer context",
            FaultReason.PROVIDER_TIMEOUT: "if the model thinks for longer, raise request_seconds",
            FaultReason.PROVIDER_UNREACHABLE: f"check that {self._model.base_url} is up",
            FaultReason.REQUEST_REJECTED: next((hint for sign, hint in _REJECTIONS if re.search(sign, text)), ""),
        }.get(reason)
        return " ".join(self._redact(text).split())[:_MAX_DETAIL] + (f" ({advice})" if advice else "")


def _as_text(arguments: object) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def _encodable(part: ModelResponsePart) -> ModelResponsePart:
    """Replace half a surrogate pair with `?`. A model can write one, and it could not be sent back as UTF-8."""
    if isinstance(part, TextPart | ThinkingPart):
        return replace(part, content=encodable(part.content))
    if not isinstance(part, ToolCallPart):
        return part
    arguments, call = part.args, copy(part)
    if isinstance(arguments, str) and _ESCAPED_SURROGATE.search(arguments):
        with suppress(ValueError):
            arguments = json.loads(arguments)
    if (text := _as_text(arguments)) != encodable(text):
        call.args = encodable(text)
    call.tool_name = encodable(part.tool_name)
    return call


_SETTING_UP = threading.Lock()


@cache
def _loop(_process: int) -> asyncio.AbstractEventLoop:
    """Connections belong to the loop that opened them, so all phones share one."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="models", daemon=True).start()
    return loop


@cache
def _model(spec: str, _key: str, _process: int) -> Model:
    return connections.connect(AgentSpec.model_validate_json(spec))
