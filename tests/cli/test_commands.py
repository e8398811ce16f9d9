import subprocess
import sys
from contextlib import suppress
from urllib.request import urlopen

import pytest

from testkit.lab import free_port, wait_until
from testkit.trees import text, tree


@pytest.mark.slow
def test_help_and_version_import_nothing_heavy():
    for option in ("--help", "--version"):
        command = [sys.executable, "-X", "importtime", "-m", "phoneshell_pipeline", option]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        assert done.stdout and not {"dagster", "pandas", "pyarrow"} & set(done.stderr.split())


@pytest.mark.slow
def test_check_tries_an_answer_with_no_screen_and_says_which_values_it_used(lab):
    checks = [{"kind": "answer_is", "type": "number", "value": "${n * 2}"}, {"element_exists": "About"}]
    task = lab.task(params={"n": {"between": [2, 9], "default": 4}}, instruction="Double ${n}.", checks=checks)
    assert [check["holds"] for check in lab.json("check", task, "--answer", "eight")["checks"]] == [True, None]
    assert "Double 4." in lab.cli("check", task, "--answer", "9").stderr
    assert "give --tree, --answer or both" in lab.cli("check", task, status=2).stderr


@pytest.mark.slow
def test_tasks_list_lint_and_check(lab):
    task = lab.task(tags=["smoke"])
    assert [(row["id"], row["app"], row["tags"]) for row in lab.json("tasks", "list")] == [
        ("about", "com.apple.Preferences", ["smoke"])
    ]
    checked = lab.json("check", task, "--tree", lab.write("page.json", tree(text("Model Number"))))
    assert (checked["outcome"], checked["checks"][0]["element"]) == ("pass", 1)
    lab.task("设置", name="Café")
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert "Caf" in lab.cli("tasks", "list", env=ascii_only).stdout
    lab.task("loose", checks=[{"element_exists": "Stop"}])
    assert lab.cli("tasks", "lint", "--strict", "--task", "about").stdout == "1 task, 0 warnings\n"
    assert "environments/loose.yaml:3" in lab.cli("tasks", "lint", "--strict", status=1).stdout


@pytest.mark.slow
def test_simulate_serves_a_phone_until_it_is_stopped(lab):
    url = f"http://127.0.0.1:{(port := free_port())}"
    process = lab.start("simulate", "--port", port)

    def answers():
        with suppress(OSError):
            return urlopen(f"{url}/status").status

    assert wait_until(answers) == 200
    process.terminate()
    assert process.wait(60) == 0
