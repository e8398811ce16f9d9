"""What the audit finds with no phone, and what reports make of it."""

import shutil

import pytest
import yaml

from phoneshell_pipeline.authoring.audit import Flaw, audit
from phoneshell_pipeline.authoring.draft import solution_of
from phoneshell_pipeline.authoring.early_stops import app_that_suffices, passing_stop
from phoneshell_pipeline.authoring.lint import lint
from phoneshell_pipeline.authoring.near_misses import passing_near_miss
from phoneshell_pipeline.authoring.skipped_changes import unchecked_change
from phoneshell_pipeline.authoring.task_file import with_solution
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.tasks import Check
from testkit.state import add_reminder, switch

CALCULATOR = {"foreground_app": "com.apple.calculator"}
GENERAL = [{"open_app": "Settings"}, {"tap": "General"}]
THERE_AND_BACK = [{"open_app": "Calculator"}, {"open_app": "Safari"}, {"open_app": "Calculator"}]
SPOTLIGHT = [{"gesture": "spotlight"}, {"type": {"text": "Calculator", "submit": False}}, {"tap": "Calculator"}]
PRODUCT = [{"open_app": "Calculator"}, *({"tap": key} for key in ("4", "7", "Multiply", "9", "Equals"))]
TIMER = [
    {"open_app": "Clock"},
    {"tap": "Timers"},
    *({"set_picker": {"wheel": wheel, "value": value}} for wheel, value in enumerate("050")),
]
FOX = "the quick brown fox jumps over the lazy dog nine times"
NOTE = [{"open_app": "Notes"}, {"tap": "New Note"}, {"type": {"text": FOX, "submit": False}}]
SWITCHES = [*GENERAL, {"tap": "Keyboard"}, {"tap": switch("Check Spelling")}, {"tap": switch("Smart Punctuation")}]
A_REMINDER = {"kind": "state_changed", "probe": "reminders", "change": "added"}


def audited(lab, *patterns):
    project = lab.project
    return audit(project.sweeping, project.catalog, project.config.sweep, patterns)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("find", "instruction", "solution", "loose", "tight"),
    [
        (
            passing_stop,
            "Open Keyboard.",
            [*GENERAL, {"tap": "Keyboard"}],
            [{"element_exists": "Keyboard"}],
            [{"kind": "element_exists", "text": "Keyboard", "page": "Keyboards"}],
        ),
        (
            lambda _, task, solved: app_that_suffices(task, solved),
            "Find Calculator with Spotlight.",
            SPOTLIGHT,
            [CALCULATOR],
            [CALCULATOR, {"tapped": "Calculator"}],
        ),
        (
            passing_near_miss,
            "Multiply 47 by 9.",
            PRODUCT,
            [{"regex_on_screen": r"\b423\b"}],
            [{"regex_on_screen": "^423$"}],
        ),
        (
            passing_near_miss,
            "Dial 5 minutes.",
            TIMER,
            [{"element_exists": "5 min"}],
            [{"kind": "element_exists", "text": text, "match": "word"} for text in ("0 hours", "5 min", "0 sec")],
        ),
        (
            passing_near_miss,
            "Set an alarm for 7:35 PM.",
            [{"open_app": "Clock"}, {"tap": "Alarms"}, {"tap": "Add"}, {"set_time": "7:35 PM"}, {"tap": "Save"}],
            [{"kind": "state_changed", "probe": "alarms", "row": {"time": "7:35"}, "match": "regex"}],
            [{"kind": "state_changed", "probe": "alarms", "row": {"time": "7:35 PM"}}],
        ),
        (passing_near_miss, f"Type: {FOX}", NOTE, [{"element_exists": "quick brown fox"}], [{"element_exists": FOX}]),
        (
            unchecked_change,
            "Switch both off.",
            SWITCHES,
            [{"switch_off": "Smart Punctuation"}],
            [{"switch_off": "Smart Punctuation"}, {"switch_off": "Check Spelling"}],
        ),
        (unchecked_change, "Add it twice.", add_reminder("Tea") * 2, [A_REMINDER], [A_REMINDER | {"count": 2}]),
    ],
    ids=[
        "a row beyond the fold",
        "only the app",
        "a longer number",
        "15 for 5",
        "a picked time",
        "part of a text",
        "one switch of two",
        "one row of two",
    ],
)
def test_a_loose_check_is_found_and_its_tight_twin_is_not(lab, find, instruction, solution, loose, tight):
    lab.phone()
    lab.task(instruction=instruction, solution=solution, checks=[{"tapped": "nothing"}], app="")
    (grade,) = lab.sweep()
    project, solved = lab.project, lab.store.evidence_of(grade.attempt_id)
    found = []
    for checks in (loose, tight):
        task = project.catalog.tasks["about"].model_copy(update={"checks": tuple(map(Check.model_validate, checks))})
        assert project.checker.grade(task, solved).outcome == "pass"
        found.append(bool(find(project.checker, task, solved)))
    assert found == [True, False]


@pytest.mark.slow
def test_a_report_marks_a_flawed_task_until_its_checks_are_mended(lab):
    lab.phone()
    lab.task(checks=[CALCULATOR], solution=THERE_AND_BACK, app="com.apple.springboard", side_effects={})
    lab.task("bare", solution=None)
    lab.sweep(tasks=["about"])

    result = {task.task_id: task for task in audited(lab).tasks}

    assert [finding.flaw for finding in result["about"].findings] == [Flaw.EARLY_STOP_PASSES]
    assert (result["about"].untried, result["bare"].findings) == ("", [])
    assert "no solution" in result["bare"].untried
    (flawed,) = lab.project.report(["test"]).flawed
    assert (flawed.task_id, flawed.passed, "after step 1" in flawed.findings[0]) == ("about", 1, True)
    assert "Tasks with known flaws" in lab.cli("report").stdout

    lab.task(checks=[CALCULATOR], solution=None, app="com.apple.springboard", side_effects={})
    assert audited(lab, "about").flawed == []
    assert lab.project.report(["test"]).flawed == [flawed]  # an audit that tried less clears nothing

    checks = [CALCULATOR, {"kind": "app_state", "app": "com.apple.mobilesafari", "value": "background"}]
    lab.task(checks=checks, solution=THERE_AND_BACK, app="com.apple.springboard", side_effects={})
    regrade(lab.project.grading)
    assert lab.project.report(["test"]).flawed == []


@pytest.mark.slow
def test_a_change_in_the_middle_of_a_solution_that_no_check_needs_is_a_finding(lab):
    lab.phone()
    solution = [*add_reminder("Tea"), *GENERAL, {"tap": "About"}]
    lab.task(solution=solution, side_effects={"allow": [{"probe": "reminders"}]})

    (finding,) = audited(lab).tasks[0].findings

    assert (finding.flaw, '"Tea"' in finding.detail) == (Flaw.SKIPPED_CHANGE_PASSES, True)


@pytest.mark.slow
def test_an_unchecked_text_that_the_instruction_does_not_name_leaves_the_audit_partial(lab):
    lab.phone()
    checks = [A_REMINDER]
    solution = [{"open_app": "Reminders"}, {"tap": "New Reminder"}, {"type": "Pay 191"}]
    rules = {"allow": [{"probe": "reminders"}]}
    lab.task(instruction="Note what I owe.", app="", checks=checks, solution=solution, side_effects=rules)

    (task,) = audited(lab).tasks

    assert task.findings == []
    assert '"Pay 192" in the place of "Pay 191" passes' in task.untried


@pytest.mark.parametrize(
    ("keys", "warning"),
    [
        ({"checks": [{"element_exists": "About"}]}, "as the row that leads there"),
        ({"checks": [{"element_exists": "About"}], "solution": None}, "as the row that leads there"),
        ({"checks": [{"kind": "element_exists", "text": "About", "page": "About"}]}, ""),
        ({"instruction": "Show today.", "checks": [{"element_exists": "Friday, 25 December"}]}, '"25 December" is a'),
        ({"instruction": "Show tomorrow.", "checks": [{"regex_on_screen": "Dec 26|2026-12-26"}]}, '"Dec 26" is a'),
        ({"instruction": "Show Christmas.", "checks": [{"element_exists": "December 25"}]}, ""),
        ({"instruction": "Show today.", "checks": [{"element_exists": "Market 5 opens"}]}, ""),
    ],
)
def test_lint_warns_of_a_rows_label_without_a_page_and_of_today_beside_a_fixed_date(lab, keys, warning):
    lab.task(**keys)
    assert [warning in line for line in lint(lab.project.catalog.whole())] == [True] * bool(warning)


WAYS = {
    "settings.datetime.reach": [*GENERAL, {"tap": "Date & Time"}],
    "settings.keyboard.reach": [*GENERAL, {"tap": "Keyboard"}],
    "settings.storage.reach": [*GENERAL, {"tap": "iPhone Storage"}],
    "settings.software_update.reach": [*GENERAL, {"tap": "Software Update"}],
    "multi.app_switch": THERE_AND_BACK,
    "multi.return_after_detour": [{"open_app": "Calculator"}, {"open_app": "Notes"}, {"open_app": "Calculator"}],
    "system.spotlight.find_app": SPOTLIGHT,
    "clock.timer.set": [*TIMER, {"tap": "Start"}],
    "calculator.arithmetic": PRODUCT,
    "notes.type_long": NOTE,
}


@pytest.mark.slow
def test_ten_of_phoneshells_tasks_are_found_loose_once_an_attempt_has_given_them_a_solution(lab, corpus):
    lab.phone()
    folder = shutil.copytree(corpus / "phoneshell" / "environments", lab.root / "environments")
    paths = {key: lab.project.catalog.sources[key].path for key in WAYS}
    for key, path in paths.items():  # only to have a passing attempt of each
        path.write_text(f"{path.read_text()}\n{yaml.safe_dump({'solution': WAYS[key]})}")
    grades = lab.sweep(tasks=list(WAYS))
    shutil.copytree(corpus / "phoneshell" / "environments", folder, dirs_exist_ok=True)
    for grade in grades:
        assert grade.outcome == "pass", grade
        steps, _ = solution_of(lab.store.evidence_of(grade.attempt_id), "")
        with_solution(paths[grade.task_id], steps, [], lab.project.checker).apply()

    loose = {Flaw.OPENER_PASSES, Flaw.HASTY_PASSES, Flaw.EARLY_STOP_PASSES, Flaw.NEAR_MISS_PASSES}
    found = {task.task_id: loose & {f.flaw for f in task.findings} for task in audited(lab, *WAYS).tasks}
    assert [key for key in WAYS if not found[key]] == []
