"""Three wrong FAILs that phoneshell published, replayed on the simulator and mended with no phone."""

import re
from contextlib import ExitStack

import pytest
import yaml

from phoneshell_pipeline.evidence import Grade
from phoneshell_pipeline.regrading.run import regrade
from testkit.lab import CHECKOUT, Lab

MANUAL = (CHECKOUT / "docs" / "regrading.md").read_text(encoding="utf-8")
REMINDER, MENDED_REMINDER = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[:2])

TIMER = {
    "instruction": "Start a five-minute timer.",
    "app": "com.apple.mobiletimer",
    "setup": [{"terminate": "Clock"}, "home"],
    "checks": [{"regex_on_screen": r"\b(04:5\d|05:00)"}],
    "solution": [
        {"open_app": "Clock"},
        {"tap": "Timers"},
        {"set_picker": {"wheel": 1, "value": "5"}},
        {"tap": "Start"},
        {"wait": 1.2},  # twelve seconds on the phone's clock, as an agent takes to say that it is done
    ],
}
NOTIFICATIONS = {
    "instruction": "Open Notification Centre.",
    "app": "com.apple.springboard",
    "setup": ["home"],
    "checks": [{"element_exists": "Clear"}],
    "solution": [{"gesture": "notification_centre"}],
}


def replay(root, task, failing_agent, prepare=lambda phone: None):
    """Run the task by an agent that fails it and by one that solves it, and stop the simulator."""
    with ExitStack() as stack:
        lab = Lab(root, stack)
        prepare(lab.phone(speed=10, auto_lock_seconds=-1))
        lab.task("case", **task | {"id": "case"})
        grades = lab.sweep(agents=[failing_agent, "reference"])
    assert [(grade.outcome, grade.reason) for grade in grades] == [("fail", "check_failed")] * 2
    return lab


@pytest.mark.parametrize(
    ("task", "failing_agent", "mended"),
    [
        (TIMER, "hasty", [{"regex_on_screen": r"^0[0-5]:\d\d, 5 min$"}, {"element_exists": "Pause"}]),
        (REMINDER, "opener", MENDED_REMINDER["checks"]),
        (NOTIFICATIONS, "idle", [{"regex_on_screen": "^(Clear|No Notifications)$"}]),
    ],
    ids=["timer", "reminder", "notifications"],
)
@pytest.mark.slow
def test_an_edit_to_the_yaml_alone_mends_the_wrong_fail_and_not_the_true_one(tmp_path, task, failing_agent, mended):
    lab = replay(tmp_path, task, failing_agent)
    lab.task("case", **task | {"id": "case", "checks": mended})

    result = regrade(lab.project.grading)

    assert [(flip.agent, flip.before, flip.after) for flip in result.flips] == [("reference", "fail", "pass")]
    assert [(grade.agent, grade.outcome) for grade in lab.store.read(Grade)] == [
        (failing_agent, "fail"),
        ("reference", "pass"),
    ]
