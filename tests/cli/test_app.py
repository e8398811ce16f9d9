import re
import subprocess
import sys

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from phoneshell_pipeline.cli.app import SUMMARIES, app


def test_the_list_of_commands_says_what_each_commands_own_help_says():
    commands = get_command(app).commands
    assert {name: " ".join(commands[name].help.split("\n\n")[0].split()) for name in commands} == SUMMARIES


def test_a_misspelt_command_is_refused():
    result = CliRunner().invoke(app, ["swep"])
    assert result.exit_code == 2 and "No such command" in result.output


@pytest.mark.slow
def test_help_imports_no_command():
    command = [sys.executable, "-X", "importtime", "-m", "phoneshell_pipeline", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "sweep" in result.stdout
    assert not [name for name in ("pyarrow", "dagster", "cli.shared") if name in result.stderr]


@pytest.mark.slow
def test_an_env_file_that_is_not_utf_8_gets_a_message(lab):
    (lab.root / ".env").write_bytes("KEY=1\n# café\n".encode("latin-1"))
    command = [sys.executable, "-m", "phoneshell_pipeline", "--project", lab.root, "tasks", "list"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2 and "Traceback" not in result.stderr
    assert ".env:2: this is not UTF-8" in result.stderr


def test_help_shows_no_python_type():
    for name, command in get_command(app).commands.items():
        for words in [[name, each] for each in getattr(command, "commands", ())] or [[name]]:
            shown = CliRunner().invoke(app, [*words, "--help"]).output
            assert "--help" in shown and not re.search(
                r"<(bool|str|int|float|path|file|dir)|x[<>]=|\{[A-Za-z]|\[\[", shown
            ), shown
