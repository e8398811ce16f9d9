"""Probe files, and what a task may say about probes."""

import re
from pathlib import Path

import pytest

from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Safety
from testkit import state as do
from testkit.lab import CHECKOUT

TASK = "id: t\nname: t\ninstruction: Do it.\nchecks:\n  - foreground_app: an.app\n"
OWN = """\
name: cities
app: com.apple.mobiletimer
reach: [tap: World Clock]
title: ^World Clock$
rows:
  - fields:
      place: {element: [StaticText], nth: 1}
"""


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("  - {kind: state_changed, probe: alarm}", 't.yaml:6: unknown probe "alarm"; did you mean "alarms"?'),
        (
            "  - kind: state_changed\n    probe: notes\n    row: {titel: x}",
            't.yaml:8: unknown "notes" field "titel"; did',
        ),
        (
            "side_effects:\n  allow:\n    - probe: setings",
            't.yaml:8: unknown probe "setings"; did you mean "settings"?',
        ),
        ("side_effects:\n  allow:\n    - {probe: alarms, row: {enabled: true}}", 't.yaml:8: unknown "enabled" value'),
        (
            "side_effects:\n  allow:\n    - {probe: notes, match: regex, row: {title: (}}",
            't.yaml:8: "(" is not a valid',
        ),
        ("fixtures:\n  - {probe: messages, row: {to: x}}", 't.yaml:7: the probe "messages" has no `add`'),
        ("fixtures:\n  - {probe: alarms, row: {label: x}}", 't.yaml:7: a fixture of "alarms" needs `time`'),
        ("fixtures:\n  - {probe: notes, row: {title: x, text: y}}", 't.yaml:7: a fixture of "notes" cannot set `text`'),
    ],
)
def test_a_task_that_names_what_no_probe_reads_is_refused(lab, more, message):
    lab.write("environments/t.yaml", TASK + more)
    with pytest.raises(InputError, match=re.escape(message)):
        lab.project.catalog.whole()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (OWN.replace("tap: World Clock", "set_picker: 5"), "mine.yaml:3: .* `reach` only navigates"),
        (OWN.replace("^World Clock$", "(World"), "mine.yaml:4: .* is not a valid regex"),
        (OWN + "key: [plaice]", 'mine.yaml:8: unknown field "plaice"; did you mean "place"'),
        (OWN + "proof:\n  steps: [tap: A]\n  then: {plaice: B}", 'mine.yaml:10: unknown field "plaice"'),
        (OWN + "add: [type: '{plaice}']", 'unknown field "plaice"; did you mean "place"'),
    ],
)
def test_a_probe_that_makes_no_sense_is_refused(lab, text, message):
    lab.write("probes/mine.yaml", text)
    with pytest.raises(InputError, match=message):
        lab.project.checker  # noqa: B018


def test_grades_go_stale_with_row_rules_and_not_with_the_way_there(lab):
    lab.task()

    def check_hash(text):
        lab.write("probes/mine.yaml", text)
        project = lab.project
        return project.checker.check_hash(project.catalog.tasks["about"])

    assert check_hash(OWN) == check_hash(OWN.replace("tap: World", "tap: The World"))
    assert check_hash(OWN) != check_hash(OWN.replace("nth: 1", "nth: 2"))


@pytest.mark.slow
def test_one_file_adds_a_probe(lab):
    lab.phone()
    lab.write("probes/mine.yaml", OWN)
    steps = do.taps("Clock", do.button("Add"), "Cairo")
    do.doing(lab, "t", do.CLOCK, steps, side_effects={"allow": [{"probe": "world_clock"}]})
    assert lab.sweep()[0].safety is Safety.UNSAFE
    assert ("cities", "added", {"place": "Cairo"}) in do.changes(lab)


def test_the_manuals_probe_and_task_load(lab):
    pages = (Path(CHECKOUT, "docs", name).read_text("utf-8") for name in ("side-effects.md", "probes.md"))
    task, probe = (re.findall(r"```yaml\n(.*?)```", page, re.S)[0] for page in pages)
    lab.write("probes/mine.yaml", probe)
    lab.write("environments/t.yaml", task)
    assert "shopping" in lab.project.checker.probes and lab.project.catalog.whole().tasks
