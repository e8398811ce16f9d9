import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from phoneshell_pipeline.agents import ToolRunner
from testkit.lab import Lab

pytest_plugins = [
    "testkit.appium",
    "testkit.cloud",
    "testkit.named_phone",
    "testkit.fake_usb_tool",
    "testkit.judge_fixtures",
    "testkit.store_fixtures",
]


@pytest.fixture
def corpus():
    """Third-party captures and task files, which are not ours to commit."""
    if not (folder := os.environ.get("PHONESHELL_CORPUS")):
        pytest.skip("PHONESHELL_CORPUS is not set")
    return Path(folder)


@pytest.fixture
def lab(tmp_path):
    with ExitStack() as stack:
        yield Lab(tmp_path / "lab", stack)


@pytest.fixture
def on_turn(monkeypatch):
    """Have something happen just before an agent's nth turn: the first time it comes, or in every try."""
    begin_turn, due = ToolRunner.begin_turn, []

    def watched(tools):
        for entry in list(due):
            turn, happen, every_try = entry
            if tools.meter.turns + 1 == turn:
                if not every_try:
                    due.remove(entry)
                happen()
        begin_turn(tools)

    monkeypatch.setattr(ToolRunner, "begin_turn", watched)
    return lambda turn, happen, every_try=False: due.append((turn, happen, every_try))
