"""The interface between the loop of a model agent and a dialect."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from pydantic_ai.messages import ModelMessage

from phoneshell_pipeline.agents.models.client import ModelReply, ToolCall
from phoneshell_pipeline.agents.tool_runner import ToolResult
from phoneshell_pipeline.agents.tool_schema import Schema


@dataclass(frozen=True)
class ParsedReply:
    """What a model asked for. A reply with no calls and no answer only costs its turn."""

    calls: Sequence[ToolCall] = ()
    """Calls of our tools, with coordinates as the model wrote them."""
    answer: str | None = None
    """A final answer that came without a call of `done`."""


class Dialect(Protocol):
    """How one family of models is prompted, shown the screen and understood. One object serves one attempt.

    `start` and `feedback` choose the picture that is sent, and return the new text, which is kept as `Turn.shown`.
    """

    prompt: str
    schemas: Sequence[Schema]
    """The tools that the provider is told of. Empty for a model that writes its actions as text."""

    @property
    def messages(self) -> Sequence[ModelMessage]:
        """The next request, with as much history as the model expects."""

    def start(self, instruction: str, max_turns: int, screen: ToolResult) -> str:
        """Give the model its task and the first screen."""

    def parse(self, reply: ModelReply) -> ParsedReply:
        """Add a reply to the history, and read what it asks for."""

    def feedback(self, results: Sequence[ToolResult], screen: ToolResult) -> str:
        """Tell the model what each of its calls did or, if there were none, why its reply was of no use."""
