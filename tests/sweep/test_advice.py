"""A sweep and a try name an agent whose results point to a fault of its setup."""

import re

import pytest

from phoneshell_pipeline.review.attempt_details import in_words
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


def test_a_try_suggests_the_dialect_and_its_page_says_what_the_model_was_told(lab):
    with serving([TARS]) as server:
        lab.configure(agents={"tars": server.agent()})
        lab.task(max_steps=2)
        lab.phone()
        tried = lab.cli("tasks", "try", "about", "--agent", "tars", status=1)
    assert "`dialect: ui-tars`" in " ".join(tried.stderr.split())
    lab.cli("review", "show", re.search(r"review show (\S+)", tried.stdout)[1], "--html", lab.root / "page.html")
    assert "It was told: You wrote an action as text" in (lab.root / "page.html").read_text("utf-8")


def test_a_program_whose_answer_is_lost_among_its_logs_is_named(lab):
    lab.write("agent.py", "import wda\nwda.Client().session('com.apple.Preferences')\nprint('step 1\\nResult: 42')")
    program = {"provider": "wda", "command": ["{python}", "agent.py"]}
    patterns = {"logs": "", "missed": "^Answer: (.*)", "found": "^Result: (.*)"}
    lab.configure(agents={name: program | {"answer_pattern": pattern} for name, pattern in patterns.items()})
    lab.task(checks=[{"kind": "answer_is", "type": "number", "value": "42"}], solution=None)
    lab.phone()
    grades = lab.sweep(agents=list(patterns))
    logs, missed = setup_advice(lab.store, load_plan(lab.store, "test"))
    assert logs.startswith("logs printed several lines") and missed.startswith("missed's `answer_pattern` found no")
    evidence = lab.store.evidence_of(next(grade.attempt_id for grade in grades if grade.agent == "missed"))
    assert in_words(evidence.steps[0]) == "open_app com.apple.Preferences"
    assert evidence.turns[-1].said == "step 1\nResult: 42"


def test_a_resume_says_that_it_ignores_an_edit_to_an_agent(lab):
    model = {"provider": "openai-compatible", "model": "m", "base_url": "http://127.0.0.1:1/v1", "dialect": "ui-tars"}
    program = {"provider": "wda", "command": ["{python}"], "port": 8100}
    lab.configure(agents={"kept": model, "own": program}, sweep={"agents": ["kept", "own"], "max_calls_per_turn": 2})
    lab.task()
    lab.phone()
    lab.project.freeze_plan("one", lab.project.config.sweep)
    lab.configure(agents={"kept": model, "own": program | {"port": 8200}})
    said = " ".join(lab.cli("sweep", "one", "--dry-run").stderr.split())
    assert "changed own's port, but one keeps" in said and "kept" not in said
