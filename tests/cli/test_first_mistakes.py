"""What a person is told after the usual mistakes in writing a task."""

import re

import pytest
from typer.testing import CliRunner

from phoneshell_pipeline.cli.app import app
from phoneshell_pipeline.errors import InputError
from testkit.lab import free_port


def refusal(lab, *words):
    with pytest.raises(InputError) as raised:
        CliRunner().invoke(app, ["--project", str(lab.root), *map(str, words)], catch_exceptions=False)
    return str(raised.value)


@pytest.mark.parametrize("command", ["try", "audit", "lint"])
def test_a_file_in_the_place_of_an_id_is_named_as_such(lab, command):
    assert "is a file; give the `id`" in refusal(lab, "tasks", command, lab.task())


def test_a_step_on_the_command_line_is_not_cut_at_a_hash(lab):
    lab.write("device_pool/sim.yaml", "{name: sim, simulated: true}")
    assert refusal(lab, "devices", "do", "sim", "type: 'Room #1'", "type: Room #2").startswith("step 2: YAML reads")


@pytest.mark.parametrize("steps", [["open_app Clock"], ["open_app:Clock"], ["open_app:", "Clock"]])
def test_a_step_in_the_wrong_form_is_shown_the_right_one(lab, steps):
    lab.write("device_pool/sim.yaml", "{name: sim, simulated: true}")
    assert 'such as "tap: General"' in refusal(lab, "devices", "do", "sim", *steps)


def test_a_misspelt_task_to_draft_from_suggests_the_nearest(lab):
    lab.write("device_pool/sim.yaml", "{name: sim, simulated: true}")
    lab.task()
    assert 'did you mean "about"' in refusal(lab, "tasks", "record", "--from", "abuot")


@pytest.mark.slow
def test_an_apps_name_in_the_place_of_its_bundle_id_is_corrected(lab):
    lab.phone()
    lab.task(app="settings")
    shown = lab.cli("tasks", "try", "about", status=1).stdout
    assert "write `app: com.apple.Preferences`" in shown and "Its screens" not in shown


def test_check_refuses_a_huge_screenshot_without_reading_it(lab):
    with (path := lab.write("huge.png", "")).open("r+b") as file:
        file.truncate(2**31)
    assert "over the limit" in refusal(lab, "check", lab.task(), "--answer", "x", "--screenshot", path)


@pytest.mark.slow
def test_a_model_that_is_down_is_reported_without_the_screen(lab):
    lab.phone()
    lab.task()
    down = {"provider": "openai-compatible", "model": "m", "base_url": f"http://127.0.0.1:{free_port()}/v1"}
    lab.configure(agents={"down": down})
    shown = lab.cli("tasks", "try", "about", "--agent", "down", status=1).stdout
    assert shown.startswith("ERROR") and "is up" in shown


@pytest.mark.slow
def test_a_missing_side_effects_block_is_explained_and_its_finding_names_an_attempt(lab):
    lab.phone()
    lab.task()
    lab.task("other")
    assert "the task has no `side_effects` block" in lab.cli("tasks", "try", "about").stdout
    audited = lab.cli("tasks", "audit", "about", status=1).stdout
    assert "1 of 1" in audited
    attempt = re.search(r"\(attempt (\S+)\)", audited)[1]
    assert "careless" in lab.cli("review", "show", attempt).stdout
    assert "only a sweep's attempts take labels" in refusal(lab, "review", "label", attempt, "false_pass")


@pytest.mark.slow
def test_the_letters_of_the_keyboard_take_one_line(lab):
    lab.phone()
    shown = lab.cli("devices", "do", "phone-1", "open_app: Reminders", "tap: New Reminder").stdout
    assert "keyboard: q w e r t y" in shown
    assert re.findall(r"^ Key +(\w+)", shown, re.M) == ["delete", "numbers", "space"]
