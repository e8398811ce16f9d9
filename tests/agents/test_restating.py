"""A task with a typed answer: the agent is told its form, and is asked once for the value alone."""

import pytest

from phoneshell_pipeline.evidence import StopReason
from testkit.model_server import Say, by_turn, call

pytestmark = pytest.mark.slow

TOTAL = {"checks": [{"kind": "answer_is", "type": "number", "value": "75.52", "unit": "dollars"}]}
LINE = "Give your final answer as the value alone: a number, in dollars."
PROSE, HEDGE = "The total is $75.52.", "It is $75.52 or $76.52."


def ending(rig, tools):
    return tools.stop_reason, tools.meter.turns, tools.answer, rig.recorder.attempt.asked_for_value


def python_agent(rig, *lines):
    body = "".join(f"    {line}\n" for line in lines)
    (rig.root / "mine.py").write_text(f"def agent(instruction, tools):\n{body}", encoding="utf-8")
    return {"provider": "python", "object": "mine:agent"}


def test_a_model_is_told_the_form_and_a_bare_value_ends_the_attempt(rig, stand_in):
    server = stand_in(by_turn(call("done", answer="**$75.52**")))
    tools = rig.play(server.agent(), **TOTAL)
    assert ending(rig, tools) == (StopReason.DONE, 1, "**$75.52**", False)
    assert LINE in rig.turns[0].shown and "75.52" not in rig.turns[0].shown


@pytest.mark.parametrize("say", [lambda answer: call("done", answer=answer), Say], ids=["done", "text"])
def test_right_and_wrong_prose_get_the_same_request_even_in_the_last_turn(rig, stand_in, say):
    requests = set()
    for first, second in ((PROSE, "75.52"), ("The total is $11.", "11"), (HEDGE, HEDGE)):
        server = stand_in(by_turn(say(first), say(second)))
        tools = rig.play(server.agent(), rig.tools(turns=1), **TOTAL)
        assert ending(rig, tools) == (StopReason.DONE, 1, second, True) and not server.refusals
        requests.add(rig.turns[1].shown)
    assert len(requests) == 1 and "not a value alone" in requests.pop()


def test_the_free_turn_cannot_be_spent_on_the_phone(rig, stand_in):
    opening = ("open_app", {"name": "Settings"})
    server = stand_in(by_turn(Say(calls=[("done", {"answer": HEDGE}), opening]), Say(calls=[opening])))
    tools = rig.play(server.agent(), **TOTAL)
    assert ending(rig, tools) == (StopReason.DONE, 1, HEDGE, True) and not server.refusals
    assert [step.tool for step in rig.steps] == ["done"]


def test_a_script_is_asked_too(rig):
    tools = rig.play({"provider": "scripted", "script": "reference"}, solution=[{"answer": HEDGE}], **TOTAL)
    assert ending(rig, tools) == (StopReason.DONE, 1, HEDGE, True)


def test_a_python_agent_restates(rig):
    lines = (f"assert instruction.endswith({LINE!r})", f"assert not tools.call('done', answer={HEDGE!r}).ok")
    tools = rig.play(python_agent(rig, *lines, "tools.call('done', answer=75.52)"), rig.tools(turns=1), **TOTAL)
    assert ending(rig, tools) == (StopReason.DONE, 1, "75.52", True)


@pytest.mark.parametrize(
    "then",
    [
        "return",
        "return 'finished'",
        "raise AssertionError('done never returns')",
        "tools.call('done', answer='Not found.', success=False)",
        "tools.call('done')",
        "tools.call('swipe', direction='down')",
    ],
)
def test_a_python_agent_that_expects_done_to_end_it_keeps_its_answer_and_counts_as_asked(rig, then):
    tools = rig.play(python_agent(rig, f"tools.call('done', answer={PROSE!r})", then), rig.tools(turns=1), **TOTAL)
    assert ending(rig, tools) == (StopReason.DONE, 1, PROSE, True) and tools.claimed_success


def test_what_a_python_agent_returns_is_kept_as_it_is(rig):
    tools = rig.play(python_agent(rig, f"return {HEDGE!r}"), **TOTAL)
    assert ending(rig, tools) == (StopReason.DONE, 1, HEDGE, False)
