"""Models that call tools through their provider's API."""

from collections.abc import Sequence

from pydantic_ai.messages import ModelMessage

from phoneshell_pipeline.agents.models.client import ModelReply
from phoneshell_pipeline.agents.models.conversation import Conversation
from phoneshell_pipeline.agents.models.dialects import recognise
from phoneshell_pipeline.agents.models.dialects.dialect import Dialect, ParsedReply
from phoneshell_pipeline.agents.prompt import joined, system_prompt, view
from phoneshell_pipeline.agents.spec import AgentSpec
from phoneshell_pipeline.agents.tool_runner import ToolResult
from phoneshell_pipeline.agents.tools import schemas
from phoneshell_pipeline.evidence import Finish

_WHY_NOTHING_WAS_DONE = {
    Finish.CUT_OFF: "Your reply was cut off, so nothing was done. Reply more briefly, with a tool call.",
    Finish.MALFORMED: "Your tool call was malformed, so nothing was done. Reply with a tool call.",
    Finish.INTERIM: "Nothing was done, since your reply held no tool call. Go on.",
    Finish.EMPTY: "Your reply was empty. Reply with a tool call; if you have finished, call done.",
    Finish.COMPLETE: "You wrote an action as text, so nothing was done. Make it a call of one of your tools.",
}


class ToolCalling(Dialect):
    def __init__(self, spec: AgentSpec) -> None:
        self.prompt, self.schemas = system_prompt(spec), schemas()
        self._spec, self._talk = spec, Conversation(self.prompt, spec.screens_kept)
        self._finish = Finish.COMPLETE

    @property
    def messages(self) -> Sequence[ModelMessage]:
        return self._talk.messages

    def start(self, instruction: str, max_turns: int, screen: ToolResult) -> str:
        task, seen = f"Task: {instruction}\nYou have {max_turns} turns.", view(self._spec, screen)
        self._talk.add_user(task, seen.text, seen.images)
        return joined(task, seen.text)

    def parse(self, reply: ModelReply) -> ParsedReply:
        self._talk.add_reply(reply)
        self._finish = reply.finish
        if reply.calls or reply.finish is not Finish.COMPLETE or recognise(reply.text):
            return ParsedReply(reply.calls)
        return ParsedReply(answer=reply.text)

    def feedback(self, results: Sequence[ToolResult], screen: ToolResult) -> str:
        if not results:
            self._talk.add_user(why := _WHY_NOTHING_WAS_DONE[self._finish])
            return why
        for result in results[:-1]:
            self._talk.add_tool_result(result.text)
        seen = view(self._spec, screen)
        self._talk.add_tool_result(results[-1].text, seen.text, seen.images)
        return joined(*(result.text for result in results), seen.text)
