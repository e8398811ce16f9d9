import os
import shutil
from dataclasses import replace
from datetime import timedelta

import dagster as dg
import pytest

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Attempt, CheckResult, Frame, Sweep, screenshot_path
from phoneshell_pipeline.evidence.files import Files
from phoneshell_pipeline.evidence.space import prune
from phoneshell_pipeline.evidence.verify import verify
from phoneshell_pipeline.orchestration.instance import open_instance
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.review.labels import add_label
from testkit.captured_nights import contents, folder, night, outcomes, png


def age(lab, sweep, days):
    lab.store.write(Sweep, sweep, [replace(lab.store.sweep(sweep), created_at=now() - timedelta(days=days))])


def has_step(lab, attempt_id):
    return lab.store.screenshot(screenshot_path(png(f"step of {attempt_id}"))) is not None


def test_usage_counts_every_file_and_the_nights_left(lab, command, monkeypatch):
    lab.task()
    for days, name in enumerate(("a", "b")):
        night(lab, name)
        age(lab, name, days)
    lab.write("var/store/someone_elses/a/notes", "12345")
    lab.write("var/dagster/history/runs.db", "x" * 100_000)
    monkeypatch.setattr(Files, "free_bytes", lambda _: 10**7)

    used = command(lab, "store", "usage")

    kinds = {kind["kind"]: (kind["files"], kind["bytes"]) for kind in used["kinds"]}
    assert (kinds["dagster"], kinds["someone_elses"], kinds["screenshots"][0]) == ((1, 100_000), (1, 5), 7)
    assert used["total_bytes"] == sum(map(len, contents(lab).values())) + 100_000
    of_no_sweep = ("0-schema", "format", "latest-sweep")
    fixed = sum(len(content) for path, content in contents(lab).items() if path.stem in of_no_sweep)
    assert used["bytes_per_night"] == round((used["total_bytes"] - fixed) / 2)
    assert used["nights_left"] == 10**7 // used["bytes_per_night"]


def test_an_empty_store_has_no_usage_and_no_problems(lab, command):
    used = command(lab, "store", "usage")
    assert (used["total_bytes"], used["nights_left"]) == (0, None)
    assert command(lab, "store", "verify") == {"files": 0, "problems": []}
    with pytest.raises(InputError, match="no sweep yet"):
        command(lab, "store", "export", lab.root / "all.zip")


def test_prune_drops_only_old_step_screenshots_that_nothing_rests_on(lab):
    for number in range(3):
        lab.task(f"task-{number}")
    night(lab, "old")
    night(lab, "new", endings={"reference": "step of old.0003.1"})
    night(lab, "running", endings={"reference": "step of old.0004.1"}, graded=False)
    age(lab, "old", 40)
    store, before = lab.store, now() - timedelta(days=30)
    add_label(store, "old.0001.1", "false_negative", "ana")
    cited = [replace(row, frame=1) if row.attempt_id == "old.0002.1" else row for row in store.read(CheckResult, "old")]
    store.write(CheckResult, "old", cited, store.grade_id("old"))
    untouched, grades = contents(lab), outcomes(lab, "old")

    preview = prune(store, before)
    assert contents(lab) == untouched
    assert prune(store, before, dry_run=False) == preview

    assert [has_step(lab, f"old.000{n}.1") for n in range(6)] == [False, True, True, True, True, False]
    assert sum(len(untouched[path]) for path in untouched.keys() - contents(lab).keys()) == preview.bytes
    assert (preview.screenshots, prune(store, before).screenshots) == (2, 0)
    assert verify(store).problems == []
    regrade(lab.project.grading, force=True)
    assert outcomes(lab, "old") == grades


def test_prune_takes_what_a_killed_writer_left_but_not_a_write_in_progress(lab):
    old, new = (lab.write(f"var/store/frames/night/.data.parquet.{name}.tmp", "half") for name in ("old", "new"))
    os.utime(old, (0, 0))
    assert prune(lab.store, now(), dry_run=False).unfinished_files == 1
    assert (old.exists(), new.exists()) == (False, True)


@pytest.mark.slow
def test_the_prune_command_previews_first_and_covers_dagsters_own_storage(lab, command):
    lab.task()
    night(lab)
    with open_instance(lab.project) as instance:
        dg.materialize([dg.asset(lambda: 1, name="one")], instance=instance)

    def dagster_files():
        return next(kind["files"] for kind in command(lab, "store", "usage")["kinds"] if kind["kind"] == "dagster")

    files = dagster_files()
    assert command(lab, "store", "prune", "--yes")["dagster_runs"] == 0
    preview = command(lab, "store", "prune", "--older-than", 0)
    assert (preview["screenshots"], preview["dagster_runs"], has_step(lab, "night.0000.1")) == (2, 1, True)
    assert command(lab, "store", "prune", "--older-than", 0, "--yes") == preview | {"dry_run": False}
    assert dagster_files() < files and not has_step(lab, "night.0000.1")
    assert list(outcomes(lab).values()) == ["pass", "fail"]


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[min(45, len(content) - 1)] ^= 0xFF
    path.write_bytes(content)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-9])


@pytest.mark.parametrize("harm", [os.remove, cut_short, flip_a_byte])
@pytest.mark.slow
def test_verify_names_whichever_file_is_harmed_and_no_other(lab, harm):
    lab.task()
    night(lab)
    store, tried = lab.store, set()
    for path, content in contents(lab).items():
        name = path.relative_to(folder(lab)).as_posix()
        holds_no_rows = harm is flip_a_byte and name.startswith("snapshots")
        if path.parent.parent.name in (folder(lab).name, "var") or holds_no_rows or name.startswith("outlines"):
            continue
        harm(path)
        assert [problem.path for problem in verify(store).problems] == [name]
        path.write_bytes(content)
        tried.add(name.partition("/")[0])
    assert tried >= {"sweeps", "attempts", "trees", "grades", "check_results", "screenshots"}


def test_verify_reads_the_journal_and_other_packages_files(lab, command):
    lab.task()
    night(lab, graded=False)
    assert command(lab, "store", "verify")["problems"] == []
    cut_short(folder(lab) / "journal" / "night" / "night.0000.1")
    lab.write("var/store/leaderboard/night/data.parquet", "not Parquet")
    lab.write("var/store/control/night/limits", "{")
    problems = command(lab, "store", "verify", status=1)["problems"]
    assert [problem["path"].partition("/")[0] for problem in problems] == ["control", "journal", "leaderboard"]


def test_verify_finds_values_that_no_record_allows(lab):
    lab.task()
    night(lab)
    store = lab.store
    store.write(Frame, "night", [replace(row, phase="middle") for row in store.read(Frame)])
    store.write(Attempt, "night", [replace(row, agent=None) for row in store.read(Attempt)])
    causes = [problem.cause for problem in verify(store).problems]
    assert causes == ['damaged: "agent" has empty values', 'damaged: "phase" holds "middle"']


def test_the_remedy_for_damaged_grades_works(lab):
    lab.task()
    night(lab)
    cut_short(next((folder(lab) / "check_results" / "night").iterdir()))
    (problem,) = verify(lab.store).problems
    assert "delete grades/night and run `regrade`" in problem.remedy
    shutil.rmtree(folder(lab) / "grades" / "night")
    regrade(lab.project.grading)
    assert verify(lab.store).problems == [] and list(outcomes(lab).values()) == ["pass", "fail"]
