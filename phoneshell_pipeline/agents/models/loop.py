"""The tool-calling loop of a model agent. Slow to import, so import it late."""

from phoneshell_pipeline.agents.models.client import Client
from phoneshell_pipeline.agents.models.conversation import Conversation
from phoneshell_pipeline.agents.prompt import joined, system_prompt, view
from phoneshell_pipeline.agents.spec import AgentSpec
from phoneshell_pipeline.agents.toolbox import ToolRunner
from phoneshell_pipeline.agents.tools import schemas

_NOTHING_USABLE = "Your reply was cut off or malformed, so nothing was done. Reply with a tool call."


class ModelAgent:
    def __init__(self, spec: AgentSpec) -> None:
        self._spec, self._client = spec, Client(spec)

    def __call__(self, instruction: str, tools: ToolRunner) -> None:
        spec = self._spec
        talk = Conversation(system_prompt(spec), spec.screens_kept)
        task, seen = f"Task: {instruction}\nYou have {tools.budget.turns} turns.", view(spec, tools, tools.screen)
        talk.add_user(task, seen.text, seen.images)
        shown = joined(task, seen.text)
        while True:
            tools.require_turn()
            # Only a reply shows that the model was thinking and its provider not hanging, so time is charged after.
            with tools.waiting():
                reply = self._client.request(talk.messages, schemas(), tools.check, tools.charge_sweep)
            tools.charge(reply.seconds)
            tools.begin_turn(
                shown=shown,
                said=reply.text,
                reasoning=reply.reasoning,
                served_model=reply.served_model,
                input_tokens=reply.input_tokens,
                cached_tokens=reply.cached_tokens,
                output_tokens=reply.output_tokens,
                cost_usd=reply.cost_usd,
                model_seconds=reply.seconds,
            )
            talk.add_reply(reply)
            if not reply.calls:
                if reply.text:
                    tools.conclude(reply.text)
                talk.add_user(shown := _NOTHING_USABLE)
                continue
            results = [tools.run(call.name, call.arguments).text for call in reply.calls]
            for result in results[:-1]:
                talk.add_tool_result(result)
            seen = view(spec, tools, tools.screen)
            talk.add_tool_result(results[-1], seen.text, seen.images)
            shown = joined(*results, seen.text)
