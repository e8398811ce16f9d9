"""`tasks try`, `devices do`, `probes try` and `tasks record`, through the real command line."""

import re
import signal

import pytest
import yaml
from starlette.testclient import TestClient
from typer.testing import CliRunner

from phoneshell_pipeline.authoring.person import Person
from phoneshell_pipeline.authoring.task_file import as_file
from phoneshell_pipeline.cli.app import app
from phoneshell_pipeline.cli.shared import read_tree
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.phone_state.reader import PageReader
from phoneshell_pipeline.tasks import Task, load_task
from phoneshell_pipeline.web import record_server
from testkit import browser
from testkit.lab import ABOUT, wait_until
from testkit.phones import phone_for
from testkit.state import true_state

page = browser.page
REMINDER = [{"open_app": "Reminders"}, {"tap": "New Reminder"}, {"type": "Buy string"}]


@pytest.mark.slow
def test_a_try_shows_steps_findings_and_changes_and_leaves_nothing_behind(lab):
    phone = lab.phone()
    before = true_state(phone.data)
    checks = [{"kind": "state_changed", "probe": "reminders", "row": {"title": "Buy string"}}]
    lab.task(app="com.apple.reminders", checks=checks, solution=REMINDER, side_effects={})
    lab.write("environments/draft.yaml", "{{{")

    shown = lab.cli("tasks", "try", "about", status=1).stdout

    assert re.search(r"2 +tap New Reminder.*true .*added +reminders +title: Buy string.*not allowed.*FAIL", shown, re.S)
    assert true_state(phone.data) == before
    assert lab.store.sweep_names() == []
    assert "Buy string" in lab.cli("review", "show", re.search(r"review show (\S+)", shown)[1]).stdout


@pytest.mark.slow
@pytest.mark.parametrize("part", ["solution", "setup"])
def test_a_try_stops_at_the_first_broken_step_and_shows_its_screen(lab, part):
    lab.phone()
    lab.task(**{part: [{"open_app": "Settings"}, {"tap": "General"}, {"tap": "Abuot"}, {"tap": "Keyboard"}]})

    shown = lab.cli("tasks", "try", "about", status=1).stdout

    assert 'there is no "Abuot" on this page' in shown
    assert "title: General" in shown
    assert "tap Keyboard" not in shown


@pytest.mark.slow
def test_a_try_undoes_what_its_solution_changed_outside_the_app(lab):
    phone = lab.phone()
    before = true_state(phone.data)
    solution = [{"open_app": "Calculator"}, {"gesture": "control_centre"}, {"tap": "Bluetooth"}]
    lab.task(app="com.apple.calculator", checks=[{"tapped": "Bluetooth"}], solution=solution)

    lab.cli("tasks", "try", "about")

    assert true_state(phone.data) == before


@pytest.mark.slow
def test_steps_are_played_on_a_free_phone_and_a_probe_reads_the_result(lab):
    lab.phone()
    assert 'step 2: unknown action "tpa"' in lab.cli("devices", "do", "phone-1", "home", "tpa: x", status=2).stderr
    claim = lab.project.claims.take("device/phone-1", "sweep night")
    assert "in use by sweep night" in lab.cli("devices", "do", "phone-1", "home", status=1).stderr
    claim.release()

    steps = ["open_app: Reminders", "tap: New Reminder", "type: {text: 'Buy: string'}", "tap: Done"]
    assert re.search(r"\n +· · Cell .*\n +· · · ", lab.cli("devices", "do", "phone-1", *steps, "--nested").stdout)
    tree = lab.json("devices", "inspect", "phone-1")["tree"]
    assert "Buy: string" in lab.cli("probes", "try", "reminders", "--tree", tree).stdout
    assert "was not reached" in lab.cli("probes", "try", "alarms", "--tree", tree, status=1).stderr
    assert re.search(r"Buy: string.*proven \(read, add", lab.cli("probes", "try", "reminders", "--prove").stdout, re.S)


@pytest.mark.slow
def test_a_probe_that_is_interrupted_hides_the_rows_that_it_revealed(lab, monkeypatch):
    phone, take, revealed = lab.phone(ios=27), PageReader.take, []

    def take_and_press_ctrl_c(*arguments):
        take(*arguments)
        revealed.append(phone.data.remembered.shows_completed)
        raise KeyboardInterrupt

    monkeypatch.setattr(PageReader, "take", take_and_press_ctrl_c)
    CliRunner().invoke(app, ["--project", str(lab.root), "probes", "try", "reminders"])

    assert (revealed, phone.data.remembered.shows_completed) == ([True], False)


@pytest.mark.slow
def test_a_passing_attempt_gives_its_task_a_solution_or_becomes_a_new_task(lab):
    lab.phone()
    lab.task(side_effects={})
    passed, failed = lab.sweep(agents=["reference", "idle"])
    assert "has a solution already" in lab.cli("tasks", "record", "--from", passed.attempt_id, status=2).stderr
    assert "did not pass" in lab.cli("tasks", "record", "--from", failed.attempt_id, status=2).stderr
    path = lab.task(side_effects={}, solution=None)
    path.write_text("# Mine.\n" + path.read_text().replace("solution: null\n", ""))

    lab.cli("tasks", "record", "--from", passed.attempt_id)
    lab.cli("tasks", "record", "twin", "--from", passed.attempt_id)

    assert path.read_text().startswith("# Mine.\n")
    for name in ("about", "twin"):
        assert yaml.safe_load((lab.root / f"environments/{name}.yaml").read_text())["solution"] == ABOUT["solution"]


@pytest.mark.slow
def test_a_tasks_latest_pass_gives_a_solution_without_its_return_to_the_home_screen(lab):
    lab.phone()
    keys = {
        "app": "com.apple.reminders",
        "checks": [{"kind": "state_changed", "probe": "reminders", "row": {"title": "Buy string"}, "match": "exact"}],
        "side_effects": {"allow": [{"probe": "reminders", "change": "added"}]},
    }
    lab.task(solution=[*REMINDER, "home"], **keys)
    assert "no sweep has a PASS of about" in lab.cli("tasks", "record", "--from", "about", status=2).stderr
    (passed,) = lab.sweep()
    lab.task(instruction="Add two reminders.", **keys)
    assert f"or name {passed.attempt_id}" in lab.cli("tasks", "record", "--from", "about", status=2).stderr
    path = lab.task(solution=None, **keys)
    path.write_text(path.read_text().replace("solution: null\n", ""))

    lab.cli("tasks", "record", "--from", "about")

    assert yaml.safe_load(path.read_text())["solution"] == REMINDER


def start_recording(lab, page, *arguments):
    process = lab.start("tasks", "record", *arguments)
    page.goto(wait_until(lambda: re.search(r"http://\S+", lab.log.read_text()))[0])
    page.get_by_text("Recording.").wait_for()
    return process


def at_rest(page):
    page.locator("#recorder:not([aria-busy=true])").wait_for()


def place_of(page, lab, text, kind=""):
    """Where a person would see this text in the picture."""
    at_rest(page)
    screen = phone_for(lab.project.devices["phone-1"]).read(visibility=True)
    x, y = next(e for e in screen.reading_order if text in e.text and kind in ("", e.type)).rect.centre
    box = page.locator("#screen").bounding_box()
    return box["x"] + x * box["width"] / screen.bounds.width, box["y"] + y * box["height"] / screen.bounds.height


@pytest.mark.slow
def test_a_task_is_recorded_by_clicking_dragging_and_typing_and_passes_its_audit(lab, page):
    phone = lab.phone()
    before = true_state(phone.data)
    process = start_recording(lab, page)

    page.mouse.click(*place_of(page, lab, "Settings"))
    x, y = place_of(page, lab, "General")
    page.mouse.move(x, y + 150)
    page.mouse.down()
    page.mouse.move(x, y + 50)
    page.mouse.up()
    page.mouse.click(*place_of(page, lab, "General"))
    at_rest(page)
    page.get_by_role("button", name="Home").click()
    page.mouse.click(*place_of(page, lab, "Reminders"))
    page.mouse.click(*place_of(page, lab, "New Reminder"))
    at_rest(page)
    page.get_by_label("Text to type").fill("Tea: <b>2</b> #1")
    page.get_by_label("then Return").check()
    page.get_by_role("button", name="Type").click()
    at_rest(page)
    page.get_by_role("button", name="Finish").click()
    page.get_by_text("Write the instruction first.").wait_for()
    page.get_by_label("Instruction").fill('Add the reminder "Tea: <b>2</b> #1".')
    page.get_by_role("button", name="Finish").click()

    page.get_by_text("The audit has no finding.").wait_for(timeout=300_000)
    assert (process.wait(60), page.errors) == (0, [])
    task = yaml.safe_load((lab.root / "environments/add_the_reminder_tea_b.yaml").read_text())
    assert task["solution"] == [
        *ABOUT["solution"][:2], "home", *REMINDER[:2], {"type": "Tea: <b>2</b> #1"},
    ]  # fmt: skip
    assert [(check["kind"], check["row"]) for check in task["checks"]] == [
        ("state_changed", {"title": "Tea: <b>2</b> #1", "completed": "no"})
    ]
    assert true_state(phone.data) == before


@pytest.mark.slow
def test_giving_up_a_recording_undoes_it_and_writes_no_task(lab, page):
    phone = lab.phone()
    before = true_state(phone.data)
    process = start_recording(lab, page, "mine")
    for text, kind in (("Settings", ""), ("Bluetooth", ""), ("Bluetooth", "Switch")):
        x, y = place_of(page, lab, text, kind)
        page.mouse.click(x + 115 * bool(kind), y)
    at_rest(page)
    assert true_state(phone.data) != before

    process.send_signal(signal.SIGINT)

    assert process.wait(120) != 0
    assert true_state(phone.data) == before
    assert not (lab.root / "environments/mine.yaml").exists()


@pytest.mark.parametrize(
    ("headers", "tool", "status"),
    [
        ({}, "press", 403),
        ({"Origin": "http://127.0.0.1:9"}, "press", 403),
        ({"Origin": "http://other.test", "Host": "other.test"}, "press", 400),
        ({"Origin": "http://127.0.0.1:5000"}, "open_url", 400),
        ({"Origin": "http://127.0.0.1:5000"}, "press", 200),
    ],
)
def test_the_record_page_takes_actions_only_from_itself(headers, tool, status):
    client = TestClient(record_server.build_app(Person(), "phone-1"), base_url="http://127.0.0.1:5000")
    assert client.post("/act", json={"tool": tool}, headers=headers).status_code == status


@pytest.mark.parametrize(
    "text",
    [
        "7:30",
        "007",
        "null",
        "a: b, [c] #d",
        "two\nlines",
        " On ",
        'it\'s "so"',
        "- é",
        "${a",
        "${b}",
        "👩‍👧 ❤️",
        "a\u2028b\x85c",
    ],
)
def test_any_text_survives_the_writing_of_a_task_file(lab, text):
    steps = [{"type": text}, {"tap": {"value": text, "nth": 2}}, "home"]
    task = Task(id="a", name="a", instruction=f"Do {text}.", checks=[{"tapped": f"{text}."}], solution=steps)
    path = lab.write("a.yaml", as_file(task, [text]))
    assert load_task(path, lab.project.checker.kinds) == task


def test_whole_seconds_are_written_without_a_fraction():
    task = Task(id="a", name="a", instruction="Do it.", checks=[{"tapped": "Go"}], timeout_seconds=288)
    assert "timeout_seconds: 288\n" in as_file(task, [])


@pytest.mark.parametrize(("content", "cause"), [("<html>", "the tree cannot be read"), (None, "over the limit")])
def test_check_refuses_a_tree_that_it_cannot_read(lab, content, cause):
    path = lab.write("tree.json", content or "")
    if not content:
        with path.open("r+b") as file:
            file.truncate(2**31)
    with pytest.raises(InputError, match=cause):
        read_tree(path)
