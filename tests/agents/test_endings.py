"""A reply that is cut off, empty, refused or written as text means the same from every vendor."""

import json
from dataclasses import replace

import pytest

from phoneshell_pipeline.agents import AgentFault
from phoneshell_pipeline.evidence import StopReason
from testkit.model_server import MODELS, Raw, Say, Status, call

pytestmark = pytest.mark.slow
every_vendor = pytest.mark.parametrize("provider", MODELS)

DONE = call("done", answer="All done.")
OPEN = call("open_app", name="Settings")
PRICES = {"input_usd": 100, "output_usd": 0}  # ten cents a turn


def finishes(rig):
    return [turn.finish for turn in rig.turns]


@every_vendor
def test_a_reply_that_was_cut_off_is_no_answer_and_its_calls_are_not_made(rig, stand_in, provider):
    cut = [Say("First I will open", cut_off=True), Say("Then", [*OPEN.calls, ("done", {})], cut_off=True)]
    server = stand_in([*cut, DONE])
    tools = rig.play(server.agent(provider))
    assert (tools.answer, finishes(rig)) == ("All done.", ["cut_off", "cut_off", "complete"])
    assert rig.turns[0].said == "First I will open" and "cut off" in rig.turns[1].shown
    assert "open_app" in rig.turns[1].said and not rig.truth.running and not server.refusals


@pytest.mark.parametrize(
    ("provider", "reply", "finish", "told"),
    [
        ("google", Say("I will tap.", finish="MALFORMED_FUNCTION_CALL"), "malformed", "malformed"),
        ("bedrock", Say("I will tap.", finish="malformed_tool_use"), "malformed", "malformed"),
        ("openai-compatible", Say("I will tap.", finish="tool_calls"), "malformed", "malformed"),
        ("openai", Say("I will tap.", commentary=True), "interim", "Go on"),
        ("openai-compatible", Say("<think>It is 4, or", cut_off=True), "cut_off", "cut off"),
        ("openai-compatible", Say('<tool_call>{"name": "tap", "arguments": {}}</tool_call>'), "complete", "as text"),
        ("openai-compatible", Say("Action: click(point='<point>1 2</point>')"), "complete", "as text"),
    ],
)
def test_text_that_is_not_meant_as_the_answer_costs_a_turn(rig, stand_in, provider, reply, finish, told):
    server = stand_in([reply, DONE])
    assert rig.play(server.agent(provider)).answer == "All done."
    assert finishes(rig) == [finish, "complete"] and told in server.requests[1].latest


@every_vendor
def test_a_second_empty_reply_is_the_models_turn(rig, stand_in, provider):
    server = stand_in([OPEN, Say(), Say(reasoning="I have finished."), DONE])
    tools = rig.play(server.agent(provider, prices=PRICES))
    assert (tools.stop_reason, finishes(rig)) == (StopReason.DONE, ["complete", "empty", "complete"])
    assert "call done" in server.requests[3].latest and sum(rig.spent) == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("provider", "reply", "word"),
    [
        *((provider, replace(OPEN, refused=True), "") for provider in MODELS),
        ("google", Say(finish="RECITATION"), "RECITATION"),
        ("openai", Raw({"error": {"code": "invalid_prompt", "message": "against our usage policy"}}, 400), "policy"),
        ("openai", Raw({"error": {"code": "cyber_policy", "message": "flagged"}}, 400), "flagged"),
        ("azure", Raw({"error": {"code": "content_filter", "message": "filtered"}}, 400), "content_filter"),
        ("openrouter", Raw({"error": {"code": 403, "message": "no", "metadata": {"reasons": ["x"]}}}, 403), "403"),
    ],
)
def test_every_refusal_ends_the_attempt_alike_and_keeps_the_providers_word(rig, stand_in, provider, reply, word):
    server = stand_in([reply])
    tools = rig.play(server.agent(provider))
    assert (tools.stop_reason, tools.answer, finishes(rig)) == (StopReason.REFUSED, "", ["refused"])
    assert word in rig.turns[0].finish_reason and rig.turns[0].finish_reason in tools.crash.detail
    assert rig.turns[0].finish_reason and len(server.requests) == 1 and not rig.truth.running


def test_a_refusal_is_a_fail_that_is_not_retried(lab, stand_in):
    lab.configure(agents={"model": stand_in([Say(refused=True)]).agent()})
    lab.task()
    lab.phone()
    (grade,) = lab.sweep(agents=["model"])
    assert (grade.outcome, grade.reason, grade.tries) == ("fail", "refused", 1) and "content_filter" in grade.detail


def test_a_blocked_account_is_no_refusal(rig, stand_in):
    with pytest.raises(AgentFault, match=r"bad_key.*blocked this account"):
        rig.play(stand_in([Say(finish="PUP_LIMITED_DISABLED")]).agent("google"))


def test_a_403_stops_the_agent_only_on_the_third_task_in_a_row(rig, stand_in):
    agent = stand_in([Status(403, "Request blocked by a guardrail")]).agent("openrouter")

    def ending(task_id):
        with pytest.raises(AgentFault) as caught:
            rig.play(agent, id=task_id)
        return caught.value.reason, caught.value.fatal

    assert list(map(ending, "abc")) == [("forbidden", False), ("forbidden", False), ("bad_key", True)]


@every_vendor
def test_half_a_surrogate_pair_is_mended_and_can_be_sent_back(rig, stand_in, provider):
    server = stand_in([Say("Smile \ud83d", [("tap", {"text": "\ud83d"})]), Say("😀 \ude00")])
    tools = rig.play(server.agent(provider, retries=0))
    assert (tools.answer, rig.turns[0].said) == ("😀 ?", "Smile ?") and not server.refusals
    assert json.loads(rig.steps[0].arguments) == {"text": "?"}


@pytest.mark.parametrize("provider", ["anthropic", "openrouter", "bedrock"])
def test_a_cut_takes_out_the_thinking_that_it_would_invalidate(rig, stand_in, provider):
    server = stand_in(lambda request: replace(call("observe"), reasoning=f"Think {request.turn}"))
    rig.play(server.agent(provider, screens_kept=2), rig.tools(turns=9))
    assert not server.refusals
    assert [sum(bool(m.thought) for m in r.messages) for r in server.requests] == [0, 1, 2, 3, 0, 1, 2, 0, 1]
    assert [turn.screens_left_out for turn in rig.turns] == [0, 0, 0, 0, 3, 3, 3, 6, 6]


@pytest.mark.parametrize(
    ("provider", "keys", "turns", "left_out"),
    [("anthropic", {}, 21, 11), ("google", {}, 7, 4), ("google", {"screens_kept": "All"}, 22, 0)],
)
def test_when_the_first_cut_comes(rig, stand_in, provider, keys, turns, left_out):
    server = stand_in([replace(call("tap", id=999), reasoning="Hm.")])
    rig.play(server.agent(provider, **keys), rig.tools(turns=turns))
    assert [turn.screens_left_out for turn in rig.turns] == [0] * (turns - 1) + [left_out] and not server.refusals


@pytest.mark.parametrize("provider", ["anthropic", "bedrock"])
def test_a_reply_that_keeps_arriving_is_thinking_and_not_a_hang(rig, stand_in, provider):
    slow = Say("Well.", DONE.calls * 4, reasoning="Hm.", pause_seconds=0.1)
    server = stand_in([slow])
    agent = server.agent(provider, request_seconds=1, retries=0)
    tools = rig.play(agent)
    assert tools.stop_reason is StopReason.DONE and tools.meter.model_seconds > 1

    tools = rig.play(agent, rig.tools(seconds=0.5))
    assert (tools.stop_reason, finishes(rig), len(server.requests)) == (StopReason.TIMEOUT, ["cut_off"], 2)


@pytest.mark.parametrize(
    ("provider", "broken"),
    [("anthropic", Say("Late.", pause_seconds=500)), ("google", Say("Hm", finish="MALFORMED_RESPONSE"))],
)
def test_a_reply_that_stalls_or_breaks_off_counts_towards_the_spending_cap(rig, stand_in, provider, broken):
    rig.play(stand_in([broken, DONE]).agent(provider, request_seconds=1, prices=PRICES))
    assert rig.spent == [0.1, 0.1] and len(rig.turns) == 1


def test_mistral_is_never_sent_a_user_message_straight_after_a_result(rig, stand_in):
    server = stand_in([OPEN, Say(cut_off=True), DONE])
    tools = rig.play(server.agent(model="mistral-small-4", observation="both"))
    assert tools.answer == "All done." and not server.refusals and len(server.requests[-1].images) == 2


def test_a_hedge_that_a_program_returns_is_a_fail_and_plain_prose_still_passes(lab):
    lab.write("mine.py", "def agent(instruction, tools, say): return say")
    said = {"hedge": "75.52 or 76.52", "plain": "The total is 75.52."}
    lab.configure(
        agents={n: {"provider": "python", "object": "mine.py:agent", "options": {"say": s}} for n, s in said.items()}
    )
    lab.task(checks=[{"kind": "answer_is", "type": "number", "value": "75.52"}])
    lab.phone()
    assert [(grade.agent, grade.outcome) for grade in lab.sweep(agents=list(said))] == [
        ("hedge", "fail"),
        ("plain", "pass"),
    ]
