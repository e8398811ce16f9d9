import shutil
from dataclasses import replace
from itertools import count

import pandas as pd
import pytest

from phoneshell_pipeline.evidence import CheckResult, Grade, Label, PastGrade, Reflection, StopReason
from phoneshell_pipeline.evidence.files import Files
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.evidence.verify import verify
from phoneshell_pipeline.grading import checker
from phoneshell_pipeline.regrading.frozen import checker_for, graded_tasks
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.regrading.stale import stale_sweeps
from phoneshell_pipeline.review.labels import add_label
from testkit.captured_nights import contents, evidence, folder, night, outcomes

SERIAL = [{"element_exists": "Serial Number"}]
KIND = """
from phoneshell_pipeline.grading import check_kind

@check_kind("mine")
def mine(check, view):
    return {}
"""


def flips(result):
    return [(flip.task_id, flip.agent, flip.before, flip.after) for flip in result.flips]


def test_an_edit_makes_exactly_that_tasks_grades_stale(lab):
    lab.task("untouched")
    night(lab, "before")
    lab.task("edited")
    night(lab)
    was = {grade.attempt_id: grade.graded_at for grade in lab.store.read(Grade)}
    assert stale_sweeps(lab.project.grading) == []

    lab.task("edited", checks=SERIAL)
    assert stale_sweeps(lab.project.grading) == ["night"]
    result = regrade(lab.project.grading)

    assert result.regraded == 2
    assert flips(result) == [("edited", "reference", "pass", "fail"), ("edited", "sloppy", "fail", "pass")]
    assert {grade.task_id for grade in lab.store.read(Grade) if grade.graded_at != was[grade.attempt_id]} == {"edited"}
    assert [(past.agent, past.outcome) for past in lab.store.read(PastGrade)] == [
        ("reference", "pass"),
        ("sloppy", "fail"),
    ]
    assert len(pd.read_parquet(folder(lab) / "check_results")) == 6
    assert stale_sweeps(lab.project.grading) == []


def test_a_dry_run_and_a_second_run_change_nothing(lab):
    lab.task()
    night(lab)
    lab.task(checks=SERIAL)
    before = contents(lab)
    preview = regrade(lab.project.grading, dry_run=True)
    assert contents(lab) == before
    assert regrade(lab.project.grading) == preview

    after = contents(lab)
    assert regrade(lab.project.grading).regraded == 0
    assert contents(lab) == after


def test_notes_and_layout_make_nothing_stale(lab):
    lab.task()
    night(lab)
    path = lab.task(notes="new", checks=[{"kind": "element_exists", "text": "Model Number", "note": "why"}])
    path.write_text("# a comment\n" + path.read_text(encoding="utf-8"), encoding="utf-8")
    assert stale_sweeps(lab.project.grading) == []


def test_new_checker_code_makes_every_grade_stale(lab, monkeypatch):
    lab.task()
    night(lab)
    monkeypatch.setattr(checker, "checker_version", lambda: "another")
    result = regrade(lab.project.grading)
    assert (result.regraded, result.flips) == (2, [])


def test_a_changed_instruction_is_another_version_and_keeps_the_checks_it_last_had(lab):
    lab.task()
    night(lab)
    lab.task(checks=SERIAL)
    regrade(lab.project.grading)
    lab.task(instruction="Find the storage page.", checks=[{"element_exists": "Storage"}])

    result = regrade(lab.project.grading)
    assert (result.regraded, result.other_versions) == (0, {"about": 2})
    assert regrade(lab.project.grading, force=True).flips == []
    assert graded_tasks(lab.store, "night")["about"].checks[0].text == "Serial Number"


def test_a_check_that_needs_what_was_never_captured_is_ungradable_and_says_what(lab):
    lab.task()
    plan = night(lab)
    tried = evidence(plan, plan.entries[0], "Model Number", try_number=2)
    Journal(lab.store, "night").commit(type(tried)(**vars(tried) | {"read_tree": lambda _: None}))
    (folder(lab) / "trees" / "night" / "data.parquet").unlink()
    result = regrade(lab.project.grading, force=True)
    assert set(outcomes(lab).values()) == {"ungradable"}
    assert all("the tree of frame 2 is not in the evidence" in detail for _, _, detail in result.unsettled)


def test_a_label_and_every_verdict_outlive_two_regrades_and_conflicts_are_listed(lab):
    lab.task()
    night(lab)
    label = add_label(lab.store, "night.0001.1", "genuine_failure", "ana", "wrong row")
    lab.task(checks=[{"element_exists": "Number"}])
    (flip,) = regrade(lab.project.grading).flips
    assert flip.contradicts == label
    lab.task(checks=SERIAL)
    result = regrade(lab.project.grading)

    assert [(conflict.outcome, conflict.label) for conflict in result.conflicts] == [("pass", label)]
    assert lab.store.read(Label) == [label]
    history = sorted(lab.store.read(PastGrade, "night", [label.attempt_id]), key=lambda past: past.replaced_at)
    assert [past.outcome for past in history] == ["fail", "pass"]


class Killed(BaseException):
    pass


@pytest.mark.slow
def test_a_regrade_killed_at_any_write_leaves_each_sweep_wholly_old_or_wholly_new(lab, monkeypatch, tmp_path):
    lab.task()
    night(lab, "one")
    night(lab, "two")
    lab.task(checks=SERIAL)
    start = shutil.copytree(folder(lab), tmp_path / "start")

    def state(sweep):
        store = lab.store
        return (
            [grade.outcome for grade in store.read(Grade, sweep)],
            [check.holds for check in store.read(CheckResult, sweep)],
            graded_tasks(store, sweep)["about"].checks[0].text,
            len(store.read(PastGrade, sweep)),
        )

    old, new = (
        (["pass", "fail"], [True, False], "Model Number", 0),
        (["fail", "pass"], [False, True], "Serial Number", 2),
    )
    seen = set()
    for survived in count():
        shutil.rmtree(folder(lab))
        shutil.copytree(start, folder(lab))
        calls = count()

        def dying(real, calls=calls, survived=survived):
            def call(*arguments):
                if next(calls) == survived:
                    raise Killed
                return real(*arguments)

            return call

        with monkeypatch.context() as patch:
            patch.setattr(Files, "create", dying(Files.create))
            patch.setattr(Files, "delete", dying(Files.delete))
            try:
                regrade(lab.project.grading)
                break
            except Killed:
                pass
        assert state("one") in (old, new) and state("two") in (old, new)
        seen.add((state("one") == new, state("two") == new))
        assert stale_sweeps(lab.project.grading)
        regrade(lab.project.grading)
        assert state("one") == state("two") == new
        assert [len(list((folder(lab) / table).glob("*/*"))) for table in ("check_results", "grade_history")] == [2, 2]
    assert seen == {(False, False), (True, False), (True, True)}


def test_history_that_a_killed_pass_filed_does_not_surface_later(lab):
    lab.task()
    plan = night(lab, graded=False)
    (folder(lab) / "journal" / "night" / "night.0001.1").unlink()
    regrade(lab.project.grading)
    (grade,) = lab.store.read(Grade)
    lab.store.write(PastGrade, "night", [PastGrade(**vars(grade), replaced_at=grade.graded_at)], grade.grade_id)
    Journal(lab.store, "night").commit(evidence(plan, plan.entries[1], "Serial Number"))
    assert regrade(lab.project.grading).graded == 1
    assert lab.store.read(PastGrade) == []


def test_the_last_try_is_the_grade_and_a_reflection_is_graded_apart(lab):
    lab.task()
    plan = night(lab, endings={"reference": ""}, stop_reason=StopReason.FAULT, fault="screen_locked")
    journal, (entry,) = Journal(lab.store, "night"), plan.entries
    journal.commit(evidence(plan, entry, "Serial Number", try_number=2))
    journal.commit(evidence(plan, entry, "Model Number", try_number=3, reflects="night.0000.2"))
    regrade(lab.project.grading)
    assert [(g.attempt_id, g.outcome, g.tries) for g in lab.store.read(Grade)] == [("night.0000.2", "fail", 2)]
    assert [row.outcome for row in lab.store.read(Reflection)] == ["pass"]
    assert stale_sweeps(lab.project.grading) == []

    lab.task(checks=SERIAL)
    regrade(lab.project.grading)
    assert [row.outcome for kind in (Grade, Reflection) for row in lab.store.read(kind)] == ["pass", "fail"]


def test_a_projects_own_check_kind_is_versioned_by_its_code(lab):
    lab.write("checks/mine.py", KIND.format("view.is_final"))
    lab.task("custom", checks=[{"kind": "mine"}])
    lab.task()
    night(lab)
    lab.write("checks/mine.py", "# a comment\n" + KIND.format("view.is_final"))
    assert stale_sweeps(lab.project.grading) == []

    lab.write("checks/mine.py", KIND.format("bool(view.screen.find('Model'))"))
    result = regrade(lab.project.grading)
    assert (result.regraded, flips(result)) == (2, [("custom", "sloppy", "pass", "fail")])


def test_a_check_kind_that_raises_is_an_error_for_those_attempts_only_until_it_is_mended(lab):
    lab.write("checks/mine.py", KIND.format("view.is_final and view.screen.find('Model')[0].visible"))
    lab.task("custom", checks=[{"kind": "mine"}])
    lab.task()
    night(lab)
    assert list(outcomes(lab).values()) == ["pass", "fail", "pass", "error"]
    assert "IndexError" in lab.store.read(Grade)[-1].detail

    lab.write("checks/mine.py", KIND.format("bool(view.screen.find('Model'))"))
    assert flips(regrade(lab.project.grading)) == [("custom", "sloppy", "error", "fail")]


def test_grades_stand_when_their_task_and_its_check_kind_are_both_gone(lab):
    paths = lab.write("checks/mine.py", KIND.format("view.is_final")), lab.task(checks=[{"kind": "mine"}])
    night(lab)
    for path in paths:
        path.unlink()
    result = regrade(lab.project.grading, force=True)
    assert (result.regraded, result.missing_kinds) == (0, {"mine": 2})
    assert set(outcomes(lab).values()) == {"pass"}


@pytest.mark.parametrize("table", ["grades", "frames"])
def test_a_damaged_sweep_does_not_hold_up_the_others(lab, table):
    lab.task()
    night(lab, "a")
    night(lab, "b")
    (folder(lab) / table / "a" / "data.parquet").write_bytes(b"PAR1")
    lab.task(checks=SERIAL)
    result = regrade(lab.project.grading, keep_going=True)
    assert result.regraded == 2 and f"{table}/a/data.parquet is damaged" in result.damaged[0]
    assert stale_sweeps(lab.project.grading) == ["a"]
    assert [problem.path for problem in verify(lab.store).problems] == [f"{table}/a/data.parquet"]


@pytest.mark.slow
def test_the_command_lists_flips_labels_and_other_versions(lab):
    lab.task()
    lab.task("reworded")
    night(lab)
    add_label(lab.store, "night.0001.1", "genuine_failure", "ana")
    lab.task(checks=SERIAL)
    lab.task("reworded", instruction="Something else.")

    text = " ".join(lab.cli("regrade", "--dry-run").stdout.split())
    for line in ("about reference pass fail 1", "night.0001.1 about pass (flip) genuine_failure ana", "reworded 2"):
        assert line in text
    done = lab.json("regrade", "--no-refresh")
    assert (done["regraded"], done["other_versions"]) == (2, {"reworded": 2})
    assert done["flips"][1] == {
        "attempt_id": "night.0001.1",
        "task_id": "about",
        "agent": "sloppy",
        "from": "fail",
        "to": "pass",
        "contradicts_label": {"verdict": "genuine_failure", "author": "ana", "reason": ""},
    }


def test_an_imported_sweep_is_read_with_its_own_probes_and_any_other_with_todays(lab):
    lab.task()
    night(lab)
    lab.write("probes/notes.yaml", {"name": "notes", "app": "a.b", "title": "Mine", "rows": [{"fields": {"t": {}}}]})
    ours = lab.store.sweep("night")
    assert checker_for(lab.project.checker, ours).probes["notes"].title == "Mine"
    assert checker_for(lab.project.checker, replace(ours, imported_from="theirs.zip")).probes["notes"].title != "Mine"
