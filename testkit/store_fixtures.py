"""Fixtures for the tests of the store and of what leaves it."""

import json

import pytest
from typer.testing import CliRunner

from phoneshell_pipeline.cli.app import app
from testkit.lab import Lab


@pytest.fixture
def other(tmp_path):
    """A second project, with no tasks and no phones."""
    return Lab(tmp_path / "other lab", None)


@pytest.fixture
def command():
    """Runs a command in this process, where bad input arrives as `InputError`, and returns its JSON."""

    def run(lab, *arguments, status=0):
        arguments = ["--project", lab.root, *arguments, "--json", *(["--no-refresh"] * ("import" in arguments))]
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout)

    return run
