"""Sends requests to the judge's model within a spending cap, keeps a transcript, and parses the JSON replies."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import pydantic

from phoneshell_pipeline.agents import AgentFault, AgentSpec
from phoneshell_pipeline.agents.tool_schema import Schema
from phoneshell_pipeline.errors import FaultReason
from phoneshell_pipeline.evidence import Finish

if TYPE_CHECKING:
    from phoneshell_pipeline.agents.models.client import Client, ModelReply

T = TypeVar("T")

IMAGES_KEPT = 8
"""A request contains at most twice this many images, which every vendor accepts."""
SECOND_CHANCES = 2
_FAULTS_IN_A_ROW = 3
_SHAPES_A_REPLY = {
    "provider",
    "model",
    "base_model",
    "base_url",
    "temperature",
    "top_p",
    "seed",
    "max_tokens",
    "thinking",
    "settings",
}


def sees_images(spec: AgentSpec) -> bool:
    """An agent gets no screenshots by default, but a judge does unless it is set to `observation: tree`."""
    return spec.observation != "tree" or "observation" not in spec.model_fields_set


def as_data(*values: object) -> str:
    """Quote untrusted values, one JSON value a line. No text in them can end the block or imitate our own lines."""
    lines = "\n".join(json.dumps(value, ensure_ascii=False) for value in values)
    return "<data>\n" + lines.replace("<", "\\u003c") + "\n</data>"


def read_json(text: str) -> dict[str, Any]:
    """The last JSON object in a reply, whatever prose or fences are around it. Raises `ValueError`."""
    found, end = None, 0
    while (start := text.find("{", end)) >= 0:
        try:
            found, end = json.JSONDecoder().raw_decode(text, start)
        except (ValueError, RecursionError) as error:  # what is nested in a broken object is not the reply
            end = max(getattr(error, "pos", len(text)), start + 1)
    if found is None:
        raise ValueError("the reply holds no whole JSON object")
    return dict(found)


def complaint(error: ValueError) -> str:
    """What is wrong with a reply, for the model and for people."""
    if not isinstance(error, pydantic.ValidationError):
        return str(error)
    return "; ".join(f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors()[:5])


class Judge:
    """One model and its spending total. After a lasting fault, such as a bad key, every request raises that fault."""

    def __init__(self, spec: AgentSpec, spend: Callable[[float], float], cap_usd: float | None) -> None:
        """`spend` adds to that total, and returns it."""
        self.spec, self._spend, self._cap_usd = spec, spend, cap_usd
        self.sees_images = sees_images(spec)
        self.identity = [spec.model_dump(mode="json", include=_SHAPES_A_REPLY, exclude_defaults=True), self.sees_images]
        """The part of a cache key that stands for the model."""
        self._stopped_by: AgentFault | None = None
        self._faults = 0

    @cached_property
    def _client(self) -> "Client":
        from phoneshell_pipeline.agents.models.client import Client

        return Client(self.spec)

    def request(self, messages: Sequence[Any], tools: Sequence[Schema], record: "JudgeUsage") -> "ModelReply":
        def charge(usd: float) -> None:
            self._spend(usd)
            record.known_usd += usd

        if self._stopped_by:
            raise self._stopped_by
        if self._cap_usd is not None and (total := self._spend(0)) >= self._cap_usd:
            detail = f"${total:.2f} of the cap of ${self._cap_usd:.2f} is spent; raise it with --max-spend-usd"
            raise AgentFault(FaultReason.SPEND_CAP, detail)
        try:
            reply = self._client.request(messages, tools, wasted=charge)
        except AgentFault as fault:
            record.refused, self._faults = True, self._faults + 1
            if fault.fatal or fault.retry_at or self._faults >= _FAULTS_IN_A_ROW:
                self._stopped_by = fault
            raise
        self._faults = 0
        charge(reply.cost_usd or 0)
        record.requests += 1
        record.unpriced |= reply.cost_usd is None
        record.served_model = reply.served_model
        return reply


@dataclass
class JudgeUsage:
    """What one judgment or one proposal has cost so far, and all that was said."""

    transcript: list[dict[str, Any]] = field(default_factory=list)
    requests: int = 0
    known_usd: float = 0.0
    unpriced: bool = False
    refused: bool = False
    """A request met a provider's fault."""
    served_model: str = ""

    @property
    def cost_usd(self) -> float | None:
        return None if self.unpriced else self.known_usd


class Exchange:
    """One conversation. Any `ask` may raise `AgentFault`."""

    def __init__(self, judge: Judge, record: JudgeUsage, stage: str, system_prompt: str) -> None:
        from phoneshell_pipeline.agents.models.conversation import Conversation

        self._judge, self._record, self._stage = judge, record, stage
        self._talk = Conversation(system_prompt, IMAGES_KEPT)
        self._note("system", system_prompt)

    def add_user(self, text: str, images: Sequence[bytes] = ()) -> None:
        self._talk.add_user(text, images=images)
        self._note("user", text, images=len(images))

    def add_tool_result(self, text: str, images: Sequence[bytes] = ()) -> None:
        """Add the result of the first unanswered tool call."""
        self._talk.add_tool_result(text, images=images)
        self._note("tool", text, images=len(images))

    def ask(self, tools: Sequence[Schema] = ()) -> "ModelReply":
        reply = self._judge.request(self._talk.messages, tools, self._record)
        if tools or not reply.calls:  # a request without tools may not carry a call in its history either
            self._talk.add_reply(reply)
        self._note("judge", reply.text, calls=[{"tool": c.name, "arguments": c.arguments} for c in reply.calls])
        if reply.finish is Finish.REFUSED:
            raise AgentFault(FaultReason.BAD_REPLY, f"the model or its provider refused: {reply.finish_reason}")
        # A reply that was cut off may contain a complete draft, which must not be taken for the verdict.
        return replace(reply, text="") if reply.finish is Finish.CUT_OFF else reply

    def ask_for(self, read: Callable[[dict[str, Any]], T]) -> T:
        """A JSON reply, with no tools attached. While `read` raises `ValueError`, the model is told why."""
        for _ in range(1 + SECOND_CHANCES):
            try:
                return read(read_json(self.ask().text))
            except ValueError as error:
                problem = complaint(error)
            self.add_user(f"That cannot be used: {problem}. Reply again with the whole JSON object.")
        raise AgentFault(FaultReason.BAD_REPLY, f"the model's reply cannot be used: {problem}")

    def _note(self, role: str, text: str, **more: object) -> None:
        entry = {"stage": self._stage, "role": role, "text": text}
        self._record.transcript.append(entry | {key: value for key, value in more.items() if value})
