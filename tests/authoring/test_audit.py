import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from phoneshell_pipeline.authoring.audit import Flaw, audit
from phoneshell_pipeline.authoring.lint import lint
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import DeviceNote, Grade, Store
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.simulator.apps import INSTALLED
from testkit.lab import CHECKOUT, wait_until


def audited(lab, *patterns):
    project = lab.project
    return audit(project.sweeping, project.catalog, project.config.sweep, patterns)


def flaws(result):
    return {task.task_id: [finding.flaw for finding in task.findings] for task in result.tasks}


@pytest.mark.slow
def test_a_sound_task_has_no_finding_and_its_evidence_stays_out_of_the_projects_store(lab):
    lab.phone()
    lab.task(side_effects={})
    lab.configure(agents={"idle": {"provider": "scripted", "script": "reference"}})  # not the audit's `idle`

    result = audited(lab)

    (task,) = result.tasks
    assert task.outcomes == {"reference": "pass", "idle": "fail", "opener": "fail", "hasty": "fail", "careless": "fail"}
    assert task.findings == []
    assert lab.store.sweep_names() == []
    assert len(Store(lab.root / "var" / "audit").read(Grade, result.sweep)) == 5


@pytest.mark.slow
def test_each_shortcut_that_passes_is_named(lab):
    lab.phone()
    lab.task("loose", checks=[{"element_exists": "About"}])
    lab.task("nothing", checks=[{"answer_contains": "Done"}], solution=None)

    assert flaws(audited(lab)) == {
        "loose": [Flaw.HASTY_PASSES, Flaw.CARELESS_PASSES],
        "nothing": [Flaw.IDLE_PASSES, Flaw.OPENER_PASSES],
    }


@pytest.mark.slow
def test_a_question_is_tried_with_a_wrong_answer_and_a_hedge(lab):
    lab.phone()
    question = {"solution": [{"answer": "8:50 AM"}], "side_effects": {}}
    lab.task("loose", checks=[{"answer_contains": "8:50"}], **question)
    lab.task("typed", checks=[{"kind": "answer_is", "type": "time", "value": "8:50 AM"}], **question)

    assert flaws(audited(lab)) == {"loose": [Flaw.WRONG_ANSWER_PASSES, Flaw.HEDGE_PASSES], "typed": []}


@pytest.mark.slow
def test_opening_the_app_may_pass_where_that_is_the_whole_solution(lab):
    lab.phone()
    checks = [{"foreground_app": "com.apple.Preferences"}]
    lab.task(checks=checks, solution=[{"open_app": "Settings"}], side_effects={})

    assert flaws(audited(lab)) == {"about": []}


@pytest.mark.slow
def test_a_careless_agent_that_fails_for_another_cause_proves_nothing(lab):
    lab.phone()
    lab.task(max_steps=4)
    lab.task("unsolved", max_steps=2)

    assert flaws(audited(lab)) == {"about": [Flaw.SIDE_EFFECT_MISSED], "unsolved": [Flaw.SOLUTION_FAILS]}


@pytest.mark.slow
def test_an_attempt_that_was_not_scored_is_a_finding(lab):
    lab.phone()
    lab.task("needy", requires={"tags": ["cellular"]})
    lab.task("solved", checks=[{"foreground_app": "com.apple.springboard"}], solution=None)

    result = audited(lab)

    assert flaws(result) == {"needy": [Flaw.NOT_SCORED], "solved": [Flaw.STARTS_SOLVED]}
    assert "not tagged cellular" in result.tasks[0].findings[0].detail


@pytest.mark.slow
def test_the_audit_waits_for_a_phone_that_a_sweep_of_the_project_holds(lab):
    lab.phone()
    lab.task(solution=None)
    claim, store = lab.project.claims.take("device/phone-1", "sweep night"), Store(lab.root / "var" / "audit")

    with ThreadPoolExecutor() as threads:
        running = threads.submit(audited, lab)
        try:
            wait_until(lambda: any("waiting for sweep night" in note.doing for note in store.read(DeviceNote)))
        finally:
            claim.release()

    assert running.result().tasks[0].outcomes == {"idle": "fail", "opener": "fail"}


def test_an_empty_suite_is_bad_input(lab):
    with pytest.raises(InputError, match="no task to audit"):
        audited(lab)


@pytest.mark.slow
def test_the_command_exits_with_1_and_says_what_a_dead_phone_needs(lab):
    lab.phone(faults=[{"kind": "dead_input"}], device={"recovery": {"faults": 1}})
    lab.task(solution=None)

    result = lab.json("tasks", "audit", status=1)

    assert result["tasks"][0]["outcomes"] == {"idle": "not_run", "opener": "not_run"}
    assert [finding["flaw"] for finding in result["tasks"][0]["findings"]] == ["not_scored"]
    assert "restart WebDriverAgent" in result["needs"][0]


@pytest.mark.slow
def test_three_of_phoneshells_tasks_pass_by_opening_an_app(lab, corpus):
    lab.phone()
    shutil.copytree(corpus / "phoneshell" / "environments", lab.root / "environments")
    weak = ["clock.stopwatch.start", "clock.tab.alarms", "settings.bluetooth.reach"]

    found = flaws(audited(lab, *weak, "clock.alarm.set_time"))

    assert found == {"clock.alarm.set_time": []} | {task_id: [Flaw.OPENER_PASSES] for task_id in weak}


def test_our_suite_is_complete_and_lints_clean():
    catalog = Project(CHECKOUT).catalog
    tasks = catalog.tasks.values()

    assert lint(catalog) == []
    assert {task.app for task in tasks} >= set(INSTALLED)
    for task in tasks:
        assert task.solution and task.side_effects is not None, task.id
        assert catalog.sources[task.id].path.stem == task.id
        assert "sandbox" in task.requires.tags or "com.apple.MobileSMS" not in task.apps, task.id
