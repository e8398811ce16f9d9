"""The manual's commands exist, its links lead somewhere, and its examples run."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
from typer.main import get_command

import phoneshell_pipeline
from phoneshell_pipeline.cli.app import app
from phoneshell_pipeline.evidence import Grade
from testkit.lab import CHECKOUT
from testkit.model_server import by_turn, call, serving

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def read(name):
    return (CHECKOUT / "docs" / name).read_text(encoding="utf-8")


def blocks(text):
    return re.findall(r"^```(\w*)\n(.*?)^```", text, re.M | re.S)


def commands(script):
    lines = re.findall(r"^(?:\$ )?(?:\S*/)?phoneshell-pipeline (.*)", script.replace("\\\n", " "), re.M)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_options_and_links_exist(page):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for words in (words for _, script in blocks(text) for words in commands(script)):
        command, options = get_command(app), {"--help"}
        for word in words:
            options |= {
                option for parameter in command.params for option in (*parameter.opts, *parameter.secondary_opts)
            }
            assert not word.startswith("--") or word.partition("=")[0] in options, words
            command = getattr(command, "commands", {}).get(word, command)
        assert not getattr(command, "commands", None), words


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def _names(key, text):
    return re.search(rf"`{key}[`:.(]", text)


def test_every_key_and_exported_name_is_documented():
    wanted = {
        "python.md": phoneshell_pipeline.__all__,
    }
    assert [(page, key) for page, keys in wanted.items() for key in keys if not _names(key, read(page))] == []


@pytest.mark.slow
def test_the_python_examples_run(lab):
    lab.phone()
    for language, content in blocks(read("python.md")):
        if named := re.match(r"# (\S+\.(py|yaml))\n", content):
            lab.write(named[1], content)
        elif language == "sh":
            for words in commands(content):
                lab.cli(*words)
        else:
            query = subprocess.run([sys.executable, "-c", content], cwd=lab.root, capture_output=True, text=True)
    assert query.stdout.split()[-4:] == ["built_in", "mine", "1.0", "3.0"], query.stdout + query.stderr


@pytest.mark.slow
def test_the_example_of_parameters_runs(lab):
    lab.phone()
    (_, task), (_, script), *_ = blocks(read("parameters.md"))
    lab.write("environments/tip.yaml", task)
    lab.cli(*commands(script)[0])
    grades = lab.store.read(Grade, "tips")
    assert [grade.outcome for grade in grades] == ["pass", "pass"] and grades[0].params != grades[1].params


@pytest.mark.slow
def test_the_tutorial_runs_as_it_is_written(lab):
    shutil.rmtree(lab.root)
    said, last = {}, ""
    adds_it = [
        call("open_app", name="Reminders"),
        call("tap", text="New Reminder"),
        call("type", text="Return the ladder"),
    ]
    with serving(by_turn(*adds_it, call("tap", text="Done"), call("done"))) as server:
        for language, content in blocks(read("tutorial.md")):
            if named := re.match(r"# (\S+\.(py|yaml))\n", content):
                lab.write(named[1], content.replace("http://127.0.0.1:8080/v1", server.agent()["base_url"]))
            elif language == "yaml":
                task = lab.root / "environments/ladder.yaml"
                task.write_text(re.sub(r"(?<=checks:\n).*\n", content, task.read_text()))
            elif language == "text":
                for line in content.splitlines():
                    assert " ".join(line.split()) in " ".join(last.split())
            for words in commands(content):
                folder = lab.root if lab.root.exists() else lab.root.parent
                command = [sys.executable, "-m", "phoneshell_pipeline", *words]
                done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
                assert done.returncode == 0, done.stdout + done.stderr
                said[" ".join(words[:2])] = last = done.stdout

    assert re.search(r"Button +Done", said["devices do"])
    assert re.search(r"tidy +0/2", said["sweep first"]) and "first.0000.1" in said["review list"]
    assert re.search(r"tidy +2/2", said["report first"]) and re.search(r"model +2/2", said["report first"])
    assert (lab.root / "examples/python_agent.py").exists()
