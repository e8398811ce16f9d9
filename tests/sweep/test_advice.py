"""The summary of a sweep names a model that never made a valid call."""

import pytest

from phoneshell_pipeline.sweep.advice import setup_advice
from phoneshell_pipeline.sweep.plan import load_plan
from testkit.model_server import Say, by_turn, call, serving

pytestmark = pytest.mark.slow

TARS = Say("Thought: I open it.\nAction: click(point='<point>100 200</point>')")
AS_TEXT = Say('<tool_call>{"name": "tap", "arguments": {"id": 1}}</tool_call>')


def test_each_cause_has_its_remedy_and_one_valid_call_is_enough(lab):
    scripts = {
        "text": by_turn(AS_TEXT),
        "prose": by_turn(Say("Open Settings, then tap General.")),
        "short": by_turn(Say("I will", cut_off=True)),
        "slipped": by_turn(AS_TEXT, call("tap", text="No Such Row")),
    }
    with serving(lambda request: scripts[request.model](request)) as server:
        lab.configure(agents={name: server.agent(model=name) for name in scripts})
        lab.task(max_steps=2)
        lab.phone()
        lab.sweep(agents=[*scripts, "idle"])
    advice = {line.split()[0]: line for line in setup_advice(lab.store, load_plan(lab.store, "test"))}
    assert advice.keys() == {"text", "prose", "short"}
    assert "tool-call parser" in advice["text"] and "GUI model" in advice["prose"] and "max_tokens" in advice["short"]


def test_the_sweep_command_suggests_the_dialect(lab):
    with serving([TARS]) as server:
        lab.configure(agents={"tars": server.agent()})
        lab.task(max_steps=2)
        lab.phone()
        said = " ".join(lab.cli("sweep", "--agent", "tars").stderr.split())
    assert "tars made no valid call in 2 replies" in said and "`dialect: ui-tars`" in said
