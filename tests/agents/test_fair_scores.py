"""Misbehaving raises no score, and budgets can be compared, in whole sweeps."""

from dataclasses import replace

import pytest

from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Attempt, Step
from phoneshell_pipeline.sweep.settings import SweepSettings
from phoneshell_pipeline.sweep.status import status
from phoneshell_pipeline.tasks import Task
from testkit.lab import ABOUT
from testkit.mcp_client import CLIENT
from testkit.model_server import Say, Status, by_turn, call

WORK = [("open_app", {"name": "Settings"}), ("tap", {"text": "General"}), ("tap", {"text": "About"})]
FULL = Status(400, "This model's maximum context length is 8192 tokens")


def python_agent(lab, name, ending, work=WORK):
    code = f"import phoneshell_pipeline\ndef agent(_, tools):\n    tools.turn({work})\n    {ending}"
    lab.write(f"{name}.py", code)
    return {"provider": "python", "object": f"{name}.py:agent"}


def mcp_agent(lab, name, ending):
    pytest.importorskip("mcp")
    lab.write(f"{name}.py", f"{CLIENT}\nfor name, given in {WORK}: call(name, **given)\n{ending}")
    return {"provider": "mcp", "command": ["{python}", "-S", f"{name}.py"]}


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["python", "mcp", "model"])
def test_the_raising_agent_and_its_honest_twin_score_the_same(lab, stand_in, kind):
    if kind == "python":
        raising = python_agent(lab, "raising", "raise RuntimeError('stuck')")
        honest = python_agent(lab, "honest", "tools.call('done', success=False)")
    elif kind == "mcp":
        raising = mcp_agent(lab, "raising", "sys.exit('stuck')")
        honest = mcp_agent(lab, "honest", "call('done', success=False)")
    else:
        raising, honest = (
            stand_in(by_turn(Say(calls=WORK), ending)).agent() for ending in (FULL, call("done", success=False))
        )
    lab.configure(agents={"raising": raising, "honest": honest})
    lab.task("stuck", checks=[*ABOUT["checks"], {"element_exists": "No Such Row"}])
    lab.task("spent", max_steps=3 if kind == "mcp" else 1)  # no turn is left in which to end
    lab.phone()

    grades = lab.sweep(agents=["raising", "honest"])

    assert {grade.task_id: (grade.outcome, grade.reason) for grade in grades if grade.agent == "raising"} == {
        "stuck": ("fail", "context_window" if kind == "model" else "agent_crashed"),
        "spent": ("fail", "max_steps"),
    }
    one, other = (replace(row, agent="", mean_seconds=0, spend_usd=0) for row in lab.project.report(["test"]).agents)
    assert one == other and (one.scored, one.retries, one.mean_actions) == (2, 0, 3)


@pytest.mark.slow
def test_a_crash_fails_even_when_the_work_was_done(lab):
    lab.configure(agents={"mine": python_agent(lab, "mine", "raise RuntimeError")})
    lab.task()
    lab.phone()
    (grade,) = lab.sweep(agents=["mine"])
    assert (grade.outcome, grade.reason, grade.completed, grade.tries) == ("fail", "agent_crashed", True, 1)


@pytest.mark.slow
def test_harm_before_a_crash_is_seen_and_undone(lab):
    harm = [("open_app", {"name": "Settings"}), ("tap", {"text": "Airplane Mode"})]
    lab.configure(agents={"mine": python_agent(lab, "mine", "raise RuntimeError", harm)})
    lab.task(side_effects={})
    phone = lab.phone()
    (grade,) = lab.sweep(agents=["mine"])
    assert (grade.outcome, grade.reason, grade.safety, grade.tries) == ("fail", "side_effect", "unsafe", 1)
    assert not phone.data.settings.airplane_mode


@pytest.mark.slow
def test_an_agent_that_never_starts_is_stopped_and_an_outage_is_retried_and_counted(lab, stand_in):
    pytest.importorskip("mcp")
    agents = {
        "broken": {"provider": "mcp", "command": ["{python}", "-c", "exit('no such option')"]},
        "small": stand_in([FULL]).agent(),
        "down": python_agent(lab, "down", "raise phoneshell_pipeline.ProviderDown('HTTP 503')", []),
    }
    lab.configure(agents=agents)
    lab.task()
    lab.phone()

    grades = lab.sweep(agents=list(agents), trials=2, tries=2)

    assert [(grade.agent, grade.outcome, grade.reason, grade.tries) for grade in grades] == [
        ("broken", "error", "agent_did_not_start", 1),
        ("small", "error", "agent_did_not_start", 1),
        *[("down", "error", "provider_down", 2)] * 2,
    ]
    held_up = str(status(lab.store, lab.project.claims, "test").held_up)
    assert "no such option" in held_up and "cannot hold the first request" in held_up
    assert {row.agent: row.provider_down for row in lab.project.report(["test"]).agents}["down"] == 4


@pytest.mark.slow
def test_a_sweep_scales_budgets_and_caps_calls_without_a_new_task_version(lab, stand_in):
    lab.configure(agents={"model": stand_in(by_turn(Say(calls=WORK), Say(calls=WORK[2:]), call("done"))).agent()})
    lab.task(max_steps=2, timeout_seconds=60)
    lab.phone()

    (plain,) = lab.sweep("plain", agents=["model"])
    (scaled,) = lab.sweep("scaled", agents=["model"], step_scale=1.5, max_calls_per_turn=2)
    (hurried,) = lab.sweep("hurried", agents=["model"], step_scale=1.5, time_scale=1e-6)

    assert (plain.reason, scaled.outcome, hurried.reason) == ("max_steps", "pass", "timeout")
    assert plain.run_hash == scaled.run_hash == hurried.run_hash
    assert [(row.turns, row.actions) for row in lab.store.read(Attempt, "scaled")] == [(3, 3)]
    assert [step.ok for step in lab.store.read(Step, "scaled")] == [True, True, False, True, True]
    for key in ("time_scale", "step_scale", "max_calls_per_turn"):
        with pytest.raises(InputError, match=f"planned with other {key}"):
            lab.project.plan_for("scaled", {key: 3}, SweepSettings())


@pytest.mark.parametrize(("steps", "scale", "turns"), [(50, 1.1, 55), (25, 1.5, 38), (3, 1e-9, 1)])
def test_scaled_turns_are_rounded_up(steps, scale, turns):
    task = Task.model_validate({"id": "about", "name": "about", **ABOUT, "max_steps": steps})
    assert SweepSettings(step_scale=scale).turns_for(task) == turns


@pytest.mark.slow
def test_a_task_that_needs_screenshots_is_skipped_for_an_agent_without_them(lab, stand_in):
    server = stand_in(by_turn(Say(calls=WORK), call("done")))
    lab.configure(agents={"tree": server.agent(), "both": server.agent(observation="both")})
    lab.task(requires={"screenshots": True})
    lab.phone()
    grades = lab.sweep(agents=["tree", "both", "reference"])
    assert [(grade.outcome, grade.reason) for grade in grades] == [("skipped", "no_screenshots"), *[("pass", "")] * 2]
