"""A task file that does not load stops only itself."""

import pytest

from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Grade
from phoneshell_pipeline.regrading.run import regrade

DRAFT = "id: clock.draft\nname: Draft\ninstruction: Do it.\nchecks:\n  - kind: element_exist\n"


def plan_of(lab, *tasks):
    project = lab.project
    return project.draft_plan("night", project.config.sweep.updated({"tasks": tasks}))


@pytest.mark.parametrize(
    ("patterns", "named"), [(["*"], True), (["tag:smoke"], True), (["clock.*"], True), (["clock.set"], False)]
)
def test_the_rest_are_planned_and_the_file_is_named_if_it_might_have_been_chosen(lab, patterns, named):
    lab.task("clock.set", tags=["smoke"])
    lab.write("environments/draft.yaml", DRAFT)
    plan = plan_of(lab, *patterns)
    assert list(plan.tasks) == ["clock.set"]
    assert ['draft.yaml:5: unknown check kind "element_exist"' in line for line in plan.left_out] == [True] * named


@pytest.mark.parametrize(("text", "name"), [(DRAFT, "clock.draft"), ("{{{", "draft")])
def test_asking_for_it_by_name_gives_its_own_problem(lab, text, name):
    lab.task("about")
    lab.write("environments/draft.yaml", text)
    with pytest.raises(InputError, match=r"draft\.yaml:\d"):
        plan_of(lab, "about", name)


def test_a_glob_that_matches_only_the_broken_file_stops_no_other_task(lab):
    lab.task("about")
    lab.write("environments/draft.yaml", DRAFT)
    plan = plan_of(lab, "about", "clock.*")
    assert list(plan.tasks) == ["about"] and "draft.yaml:5" in plan.left_out[0]
    with pytest.raises(InputError, match=r"draft\.yaml:5"):
        plan_of(lab, "clock.*")


def test_a_tag_that_only_broken_files_have_stops_no_other_task_but_a_misspelt_tag_does(lab):
    lab.task("about")
    lab.write("environments/draft.yaml", DRAFT + "tags: [smoke, ios-26.4]\n")
    lab.write("environments/twin copy.yaml", lab.task("twin", tags=["twice"]).read_text())
    plan = plan_of(lab, "about", "tag:smoke", "tag:ios-26.4", "tag:twice")
    assert list(plan.tasks) == ["about"] and "draft.yaml:5" in plan.left_out[0]
    with pytest.raises(InputError, match=r"draft\.yaml:5"):
        plan_of(lab, "tag:smoke")
    with pytest.raises(InputError, match='tag "smok"'):
        plan_of(lab, "about", "tag:smok")


def test_the_plan_and_so_the_report_quote_nothing_from_a_private_file(lab):
    lab.task("about")
    lab.write("environments-private/draft.yaml", DRAFT)
    assert "element_exist" in lab.project.catalog.broken[0].message
    (line,) = plan_of(lab, "*").left_out
    assert "draft.yaml:5" in line and "element_exist" not in line


def test_neither_of_two_files_with_one_id_runs(lab):
    lab.task("about")
    lab.write("environments/twin copy.yaml", lab.task("twin").read_text())
    plan = plan_of(lab, "*")
    assert list(plan.tasks) == ["about"]
    assert '"twin" is also in' in plan.left_out[0]


@pytest.mark.slow
def test_a_sweep_says_what_it_left_out_and_the_stored_grades_stay(lab):
    lab.phone()
    lab.task("about")
    other = lab.task("other")
    before = lab.sweep("first")
    other.write_text(other.read_text() + "max_steps: many\n")

    assert regrade(lab.project.grading, force=True).regraded == 1
    assert [g.graded_at for g in lab.store.read(Grade, "first")][1] == before[1].graded_at
    assert any("grades of other are stale" in note for note in lab.project.report(["first"]).notes)

    done = lab.cli("sweep", "second")
    assert [grade.task_id for grade in lab.store.read(Grade, "second")] == ["about"]
    assert "other.yaml:" in done.stderr
    assert "other.yaml:" in lab.cli("tasks", "lint", status=2).stderr
    other.unlink()
    assert "other.yaml:" in lab.json("report", "second")["left_out"][0]
