from phoneshell_pipeline.agents.scripted import has_script
from phoneshell_pipeline.agents.spec import BUILT_IN
from phoneshell_pipeline.tasks import Task
from testkit.lab import ABOUT

AIRPLANE = [{"open_app": "Settings"}, {"tap": "Airplane Mode"}, {"answer": "It is on."}]


def scripted(name):
    return {"provider": "scripted", "script": name}


def test_reference_plays_the_solution_and_gives_its_answer(rig):
    tools = rig.play(scripted("reference"), solution=AIRPLANE)
    assert rig.truth.data.settings.airplane_mode
    assert (tools.meter.turns, tools.answer, tools.claimed_success) == (3, "It is on.", True)


def test_idle_only_claims_and_opener_only_opens(rig):
    assert rig.play(scripted("idle"), solution=AIRPLANE).claimed_success and not rig.truth.running
    rig.play(scripted("opener"), solution=AIRPLANE)
    assert rig.truth.foreground == "com.apple.Preferences" and not rig.truth.data.settings.airplane_mode


def test_hasty_leaves_out_the_last_step(rig):
    assert rig.play(scripted("hasty"), solution=AIRPLANE[:2]).claimed_success
    assert rig.truth.foreground == "com.apple.Preferences" and not rig.truth.data.settings.airplane_mode


def test_careless_does_the_job_and_leaves_something_else_changed(rig):
    data = rig.truth.data
    before = len(data.alarms) + len(data.reminders)
    rig.play(scripted("careless"), solution=AIRPLANE)
    assert data.settings.airplane_mode and len(data.alarms) + len(data.reminders) == before + 1


def test_sloppy_makes_every_kind_of_mistake_and_the_same_ones_in_any_order(rig):
    solution = [{"press": "volume_up"}, {"press": "volume_down"}]

    def play(trial):
        rig.play(scripted("sloppy"), rig.tools(turns=3), trial, solution=solution)
        return tuple(step.arguments if step.tool == "press" else step.tool for step in rig.steps)

    played = {trial: play(trial) for trial in range(1, 17)}
    up, down = '{"button":"volume_up"}', '{"button":"volume_down"}'
    assert {(up, down, "done"), (up, "done")} <= set(played.values())
    assert any(steps[-1] == "swipe" for steps in played.values())
    assert all(play(trial) == played[trial] for trial in (9, 5, 2, 1))


def test_only_agents_that_play_a_solution_need_one():
    task = Task.model_validate({"id": "t", "name": "t", **ABOUT, "solution": []})
    assert {name for name, spec in BUILT_IN.items() if has_script(spec, task)} == {"idle", "opener"}
