"""The loop of a model agent, the same for every dialect. Slow to import, so import it late."""

from phoneshell_pipeline.agents.models.client import Client
from phoneshell_pipeline.agents.models.dialects.dialect import Dialect
from phoneshell_pipeline.agents.tool_runner import ToolRunner


def run(client: Client, dialect: Dialect, instruction: str, tools: ToolRunner) -> None:
    shown = dialect.start(instruction, tools.meter.budget.turns, tools.screen)
    while True:
        tools.require_turn()
        # Only a reply shows that the model was thinking and its provider not hanging, so time is charged after.
        with tools.meter.waiting():
            reply = client.request(dialect.messages, dialect.schemas, tools.check, tools.charge_sweep)
        tools.meter.charge(reply.seconds)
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
        parsed = dialect.parse(reply)
        results = [tools.run(call.name, call.arguments) for call in parsed.calls]
        if parsed.answer is not None:
            results.append(tools.answer_in_text(parsed.answer))
        shown = dialect.feedback(results, tools.screen)
