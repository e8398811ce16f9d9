"""The loop of a model agent, the same for every dialect. Slow to import, so import it late."""

from dataclasses import replace

from phoneshell_pipeline.agents.models.client import Client
from phoneshell_pipeline.agents.models.conversation import screens_left_out
from phoneshell_pipeline.agents.models.dialects.dialect import Dialect
from phoneshell_pipeline.agents.tool_runner import ToolRunner
from phoneshell_pipeline.errors import Fault, FaultReason
from phoneshell_pipeline.evidence import Finish, StopReason


def run(client: Client, dialect: Dialect, instruction: str, tools: ToolRunner) -> None:
    shown = dialect.start(instruction, tools.meter.budget.turns, tools.screen)
    while True:
        tools.require_turn()
        messages, seconds_left = dialect.messages, tools.meter.budget.seconds - tools.meter.seconds
        # Until a reply arrives, thinking looks the same as a provider's hang. So the time is charged afterwards.
        with tools.meter.waiting():
            reply = client.request(messages, dialect.schemas, tools.check, tools.charge_sweep, seconds_left)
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
            finish=reply.finish,
            finish_reason=reply.finish_reason,
            thinking=reply.thinking,
            screens_left_out=screens_left_out(messages),
        )
        if reply.finish is Finish.REFUSED:
            tools.check()
            if not tools.asked_in_turn:
                tools.crash = Fault(FaultReason.REFUSED, f"the model or its provider refused: {reply.finish_reason}")
            tools.stop(StopReason.REFUSED)
        # Part of a reply may read as a whole action or answer, so no dialect is shown it.
        parsed = dialect.parse(replace(reply, text="") if reply.finish in (Finish.CUT_OFF, Finish.MALFORMED) else reply)
        results = [tools.run(call.name, call.arguments) for call in parsed.calls]
        if parsed.answer is not None:
            results.append(tools.answer_in_text(parsed.answer))
        shown = dialect.feedback(results, tools.screen)
