"""The shipped tasks' checks and targets on real captures, and on small trees with the same facts."""

import json

import pytest

from phoneshell_pipeline.device.steps import target_of
from phoneshell_pipeline.grading.one_screen import grade_screen
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.screen import Screen
from phoneshell_pipeline.tasks import Action
from testkit.captures import outlined
from testkit.lab import CHECKOUT
from testkit.state import CLOCK, SETTINGS
from testkit.trees import node, text, tree

CALCULATOR = "com.apple.calculator"
SUMS = {
    "calculator.multiply": ("38 × 7", "266"),
    "calculator.order.brackets": ("23 × 6", "138"),
    "calculator.recover.half_keyed": ("640 \u2212 275", "365"),
    "calculator.result.carry_on": ("1,458 ÷ 18", "81"),
    "calculator.percent.tip": ("64 + 18%", "75.52"),
    "calculator.decimals": ("91.5 ÷ 6", "15.25"),
}


@pytest.fixture(scope="module")
def project():
    return Project.open(CHECKOUT)


@pytest.fixture
def outcome(project):
    def grade(task_id, source, app, answer=""):
        return grade_screen(project.checker, project.catalog.tasks[task_id], source, app=app, answer=answer).outcome

    return grade


def marked(words):
    return "".join(f"\u200e{part}" for part in words.split())


@pytest.mark.parametrize(
    ("wheels", "wanted"),
    [
        ("4 o’clock|25 minutes|PM", "pass"),
        ("16 o’clock|25 minutes", "pass"),
        ("4 o’clock|25 minutes|AM", "fail"),
        ("04 o’clock|25 minutes", "fail"),
        ("4 o’clock|25 minutes", "fail"),
        ("5 o’clock|25 minutes|PM", "fail"),
        ("16 o’clock|26 minutes", "fail"),
    ],
)
def test_a_dialled_alarm_is_judged_on_either_clock(outcome, wheels, wanted):
    parts = [node("PickerWheel", value=value, at=(90 * n, 130, 80, 216)) for n, value in enumerate(wheels.split("|"))]
    source = tree(node("NavigationBar", None, text("Add Alarm")), *parts)
    assert outcome("clock.alarm.dial_only", source, CLOCK) == wanted


@pytest.mark.parametrize("prefix", ["", "9:41, "])
@pytest.mark.parametrize(("chosen", "wanted"), [("Dark", "pass"), ("Light", "fail")])
def test_dark_must_be_the_chosen_appearance(outcome, prefix, chosen, wanted):
    choices = (node("Button", prefix + word, value="1" if word == chosen else None) for word in ("Light", "Dark"))
    assert outcome("settings.appearance.dark", tree(*choices), SETTINGS) == wanted


@pytest.mark.parametrize("task_id", SUMS)
def test_a_sum_is_read_through_the_marks_in_calculators_display(outcome, task_id):
    keyed, result = SUMS[task_id]
    lines = text(marked(keyed)), text(marked(result), y=150)
    assert outcome(task_id, tree(*lines), CALCULATOR, result) == "pass"
    assert outcome(task_id, tree(lines[1]), CALCULATOR, result) == "fail"


@pytest.mark.parametrize("task_id", SUMS)
def test_the_real_calculator_passes_only_with_the_tasks_own_sum(corpus, outcome, task_id):
    keyed, result = SUMS[task_id]
    zero, source = (outlined(corpus, f"calculator-{name}-ios26.3.1.txt") for name in ("zero", "result"))
    assert {outcome(task_id, each, CALCULATOR, result) for each in (zero, source)} == {"fail"}
    for captured, wanted in (("12 + 7", keyed), ("19", result)):
        source = source.replace(json.dumps(marked(captured)), json.dumps(marked(wanted)))
    assert outcome(task_id, source, CALCULATOR, result) == "pass"


@pytest.mark.parametrize("capture", ["zero", "result"])
def test_every_tap_of_a_calculator_task_finds_one_real_key(corpus, project, capture):
    screen = Screen(outlined(corpus, f"calculator-{capture}-ios26.3.1.txt"))
    tasks = [project.catalog.tasks[task_id] for task_id in SUMS]
    taps = {step for task in tasks for step in (*task.setup, *task.solution) if step.action is Action.TAP}
    keys = {step.value: [key.label for key in target_of(step).best(screen, screen.shown)[1]] for step in taps}
    assert keys == {value: [value] for value in keys} | {"Clear": ["All Clear"], "Percent": ["Per cent"]}


@pytest.mark.parametrize(
    ("capture", "passing"),
    [
        ("settings-about-values-ios26", {"settings.about.open"}),
        ("settings-keyboards-switches", {"settings.keyboard.open"}),
        ("settings-motion-switches-ios26", set()),
        ("settings-accessibility-375x667", set()),
        ("settings-root-390x844", set()),
        ("settings-root-ios26", set()),
        ("settings-root-zh-device", set()),
    ],
)
def test_a_real_page_of_settings_passes_only_the_task_that_asks_for_it(corpus, project, outcome, capture, passing):
    source = (corpus / "trees" / f"{capture}.xml").read_text(encoding="utf-8")
    tasks = [task_id for task_id in project.catalog.tasks if task_id.startswith("settings.")]
    assert {task_id for task_id in tasks if outcome(task_id, source, SETTINGS) == "pass"} == passing


@pytest.mark.parametrize(
    ("task_id", "capture", "was", "now"),
    [
        ("settings.keyboard.two_switches", "settings-keyboards-switches", "1", "0"),
        ("settings.motion.by_description", "settings-motion-switches-ios26", "0", "1"),
    ],
)
def test_a_real_page_passes_once_its_switches_are_flipped(corpus, outcome, task_id, capture, was, now):
    source = (corpus / "trees" / f"{capture}.xml").read_text(encoding="utf-8")
    assert outcome(task_id, source.replace(f'value="{was}"', f'value="{now}"'), SETTINGS) == "pass"
