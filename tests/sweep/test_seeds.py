"""One task's many draws, from the plan to review and export."""

import json

import pytest

from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Grade, PlanEntry
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.review.attempt_details import attempt_details
from phoneshell_pipeline.review.queue import by_cause, rank
from phoneshell_pipeline.sweep.settings import SweepSettings
from testkit.judge_stand_in import command as invoke
from testkit.review_nights import night, run, tree

LOCKER = {
    "params": {"code": {"digits": 8, "default": "11112222"}, "old": {"digits": 8}},
    "instruction": "Show locker ${code}, not ${old}.",
    "checks": [{"kind": "element_exists", "text": "Locker ${code}", "match": "exact"}],
}


def planned(lab, name, **settings):
    plan = lab.project.freeze_plan(name, SweepSettings(**settings))
    return [entry.params for entry in plan.entries]


def shows(text, code, old="00000000", **columns):
    return run(tree(text), params=json.dumps({"code": code, "old": old}), **columns)


def outcomes(lab):
    return [grade.outcome for grade in lab.store.read(Grade)]


def test_agents_share_a_draw_and_trials_and_seeds_do_not(lab):
    lab.task(**LOCKER)
    first, same, second, _ = planned(lab, "a", agents=["reference", "idle"], trials=2, seed=1)
    assert first == same != second
    assert planned(lab, "b", agents=["careless"], seed=1) == [first]
    assert planned(lab, "c", seed=2) != [first]
    assert not (lab.root / "var/seed").exists()


def test_without_a_seed_a_project_repeats_its_own_draws_and_no_other_projects(lab, other):
    for each in (lab, other):
        each.task(**LOCKER)
    monday = planned(lab, "monday")
    assert monday == planned(lab, "tuesday") != planned(other, "monday")
    seed = json.loads(lab.store.sweep("monday").settings)["seed"]
    assert planned(other, "again", seed=seed) == monday

    lab.write("var/seed", "seven")
    with pytest.raises(InputError, match=r'var/seed: "seed" must be .* delete it'):
        planned(lab, "damaged")
    (lab.root / "var/seed").unlink()
    assert planned(lab, "wednesday") != monday


def test_a_resume_runs_the_stored_values_and_refuses_another_seed(lab):
    lab.task(**LOCKER)
    (drawn,) = map(json.loads, planned(lab, "a", seed=1))
    lab.task(**LOCKER | {"instruction": "Edited."})
    plan = lab.project.plan_for("a", {}, SweepSettings(seed=2))
    assert plan.task_for(plan.entries[0]).instruction == "Show locker {code}, not {old}.".format(**drawn)
    with pytest.raises(InputError, match="planned with other seed"):
        lab.project.plan_for("a", {"seed": 2}, SweepSettings())


def test_a_draw_that_loading_did_not_try_is_refused_before_anything_is_stored(lab):
    check = {"kind": "element_exists", "text": "About", "weight": "${abs(n - 3)}"}
    lab.task(params={"n": {"between": [1, 5], "default": 1}}, checks=[check])
    assert lab.project.catalog.tasks
    with pytest.raises(InputError, match=r'about.yaml:5: "weight" must be greater than 0 .*with n = 3'):
        planned(lab, "a", trials=40, seed=1)
    assert not lab.store.sweep_names()


def test_a_check_edit_is_filled_with_each_attempts_stored_values(lab):
    lab.task(**LOCKER)
    night(lab, "n", shows("Locker 12345678", "12345678"), shows("No. 87654321", "87654321"), shows("No. 1", "12345678"))
    assert outcomes(lab) == ["pass", "fail", "fail"]
    lab.task(**LOCKER | {"params": LOCKER["params"] | {"row": "No. ${code}"}, "checks": [{"element_exists": "${row}"}]})
    assert not regrade(lab.project.grading).other_versions
    assert outcomes(lab) == ["fail", "pass", "fail"]


def test_an_edit_that_one_stored_draw_breaks_is_an_error_for_that_attempt_alone(lab):
    lab.task(**LOCKER)
    night(lab, "n", shows("Locker 12345678", "12345678"), shows("Locker 87654321", "87654321"))
    lab.task(**LOCKER | {"checks": [LOCKER["checks"][0] | {"weight": "${abs(code - 87654321)}"}]})
    regrade(lab.project.grading)
    assert [(grade.outcome, grade.reason) for grade in lab.store.read(Grade)] == [
        ("pass", ""),
        ("error", "checker_error"),
    ]


def test_attempts_from_before_a_task_had_params_follow_its_checks_at_the_defaults(lab):
    lab.task(instruction="Show locker 11112222.", checks=[{"element_exists": "Wrong"}])
    night(lab, "n", run(tree("Locker 11112222")))
    lab.task(**LOCKER | {"instruction": "Show locker ${code}."})
    assert [(flip.before, flip.after) for flip in regrade(lab.project.grading).flips] == [("fail", "pass")]


def test_review_groups_one_mistake_across_draws_and_shows_each_its_own_task(lab):
    lab.task(**LOCKER | {"checks": [{"kind": "answer_contains", "text": "${code}"}]})
    ids = night(
        lab,
        "n",
        shows("Locker", "12345678", "23456789", answer="23456789", agent="a"),
        shows("Locker", "55550000", "90909090", answer="90909090", agent="b"),
        shows("Locker", "55550000", "90909090", answer="42", agent="c"),
    )
    queue = rank(lab.store, lab.project.checker)
    assert sorted(sorted(item.attempt_id for item in group) for group in by_cause(queue)) == [ids[:2], ids[2:]]
    assert all("all_agents" in item.signals for item in queue)
    assert (
        attempt_details(lab.store, lab.project.checker, ids[1]).task.instruction
        == "Show locker 55550000, not 90909090."
    )


@pytest.mark.slow
def test_a_seeded_sweep_from_the_phone_to_the_rubric_the_report_and_both_exports(lab, other, command, tmp_path):
    lab.phone()
    title = "Code ${code}"
    lab.task(
        params={"code": {"digits": 12}},
        instruction=f'Add the reminder "{title}".',
        app="com.apple.reminders",
        checks=[{"kind": "state_changed", "probe": "reminders", "row": {"title": title}, "match": "exact"}],
        solution=[{"open_app": "Reminders"}, {"tap": "New Reminder"}, {"type": title}],
    )
    grades = [grade for name, seed in (("a", 1), ("b", 246813579)) for grade in lab.sweep(name, seed=seed)]
    assert [grade.outcome for grade in grades] == ["pass", "pass"]
    assert [grade.params for grade in grades] == [entry.params for entry in lab.store.read(PlanEntry)]
    assert lab.project.report(["b"]).changes[0].also_changed == {"another seed": 1}

    invoke(lab, "tasks", "rubric", "--write")
    assert lab.project.catalog.tasks["about"].bind('{"code": "7"}').side_effects.allow[0].row == {"title": "Code 7"}
    regrade(lab.project.grading)
    assert [(grade.outcome, grade.safety) for grade in lab.store.read(Grade)] == [("pass", "safe")] * 2

    command(lab, "store", "export", tmp_path / "whole.zip", "--sweep", "a")
    assert command(other, "store", "import", tmp_path / "whole.zip")["differing"] == 0
    assert other.store.read(Grade)[0].params == grades[0].params

    command(lab, "store", "export", tmp_path / "public.zip", "--sweep", "b", "--public")
    command(other, "store", "import", tmp_path / "public.zip")
    assert "seed" not in json.loads(other.store.sweep("b").settings)
    assert [row.params for kind in (PlanEntry, Grade) for row in other.store.read(kind, "b")] == ["{}", "{}"]
    assert title in attempt_details(other.store, other.project.checker, "b.0000.1").task.instruction


@pytest.mark.parametrize(
    ("asked", "shown"), [({"agents": ["idle"]}, "agents (reference)"), ({"max_calls_per_turn": 1}, "turn (none)")]
)
def test_a_refused_resume_shows_the_planned_value_as_a_person_would_write_it(lab, asked, shown):
    lab.task(**LOCKER)
    planned(lab, "a")
    with pytest.raises(InputError) as refusal:
        lab.project.plan_for("a", asked, SweepSettings())
    assert f"{shown}; leave {next(iter(asked))} unset" in str(refusal.value)
