"""Models that call tools through their provider's API."""

from collections.abc import Sequence

from pydantic_ai.messages import ModelMessage

from phoneshell_pipeline.agents.models.client import ModelReply
from phoneshell_pipeline.agents.models.conversation import Conversation
from phoneshell_pipeline.agents.models.dialects.dialect import Dialect, ParsedReply
from phoneshell_pipeline.agents.prompt import joined, system_prompt, view
from phoneshell_pipeline.agents.spec import AgentSpec
from phoneshell_pipeline.agents.tool_runner import ToolResult
from phoneshell_pipeline.agents.tools import schemas

_NOTHING_USABLE = "Your reply was cut off or malformed, so nothing was done. Reply with a tool call."


class ToolCalling(Dialect):
    def __init__(self, spec: AgentSpec) -> None:
        self.prompt, self.schemas = system_prompt(spec), schemas()
        self._spec, self._talk = spec, Conversation(self.prompt, spec.screens_kept)

    @property
    def messages(self) -> Sequence[ModelMessage]:
        return self._talk.messages

    def start(self, instruction: str, max_turns: int, screen: ToolResult) -> str:
        task, seen = f"Task: {instruction}\nYou have {max_turns} turns.", view(self._spec, screen)
        self._talk.add_user(task, seen.text, seen.images)
        return joined(task, seen.text)

    def parse(self, reply: ModelReply) -> ParsedReply:
        self._talk.add_reply(reply)
        return ParsedReply(reply.calls) if reply.calls else ParsedReply(answer=reply.text or None)

    def feedback(self, results: Sequence[ToolResult], screen: ToolResult) -> str:
        if not results:
            self._talk.add_user(_NOTHING_USABLE)
            return _NOTHING_USABLE
        for result in results[:-1]:
            self._talk.add_tool_result(result.text)
        seen = view(self._spec, screen)
        self._talk.add_tool_result(results[-1].text, seen.text, seen.images)
        return joined(*(result.text for result in results), seen.text)
