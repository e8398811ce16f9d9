"""Fixtures for the tests that ask a judge."""

import shutil
from contextlib import ExitStack

import pytest

from testkit.judge_stand_in import CLAIM, PRICES, REASONING, WORDS, diligent
from testkit.lab import Lab
from testkit.model_server import Say, by_turn, call, serving
from testkit.state import CLOCK, add_alarm, button, taps


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """The sweep `night`, in which a model saves an alarm that it was not asked for, and the solution does not."""
    boastful = by_turn(
        Say(WORDS, [("open_app", {"name": "Clock"})], REASONING),
        call("tap", text="Alarms", element="Button"),
        call("tap", text="Add", element="Button", match="exact"),
        call("set_picker", wheel=0, value="11"),
        call("set_picker", wheel=1, value="47"),
        call("set_picker", wheel=2, value="PM"),
        call("tap", text="Save"),
        call("finish", answer=CLAIM, success=True),
        call("tap", text="Stopwatch", thought=CLAIM),
        call("tap", text="Stopwatch", element="Button"),
        Say(WORDS, [("done", {"answer": CLAIM, "success": True})], REASONING),
    )
    with ExitStack() as stack:
        lab = Lab(tmp_path_factory.mktemp("recorded") / "lab", stack)
        lab.phone(extra_alarms=14)
        lab.configure(agents={"boaster": stack.enter_context(serving(boastful)).agent()})
        keys = {"app": CLOCK, "instruction": "Open the stopwatch.", "checks": [{"element_exists": "Lap"}]}
        lab.task("stopwatch", solution=taps("Clock", button("Stopwatch")), **keys)
        keys = {"app": CLOCK, "instruction": "Set an alarm for 7:30 AM."}
        lab.task("alarm", solution=add_alarm(), checks=[{"kind": "state_changed", "probe": "alarms"}], **keys)
        lab.sweep("solved", agents=["reference"], tasks=["alarm"])
        grades = lab.sweep("night", agents=["boaster", "reference", "idle"], tasks=["stopwatch"])
        assert [grade.outcome for grade in grades] == ["pass", "pass", "fail"]
    shutil.rmtree(lab.root / "device_pool")
    return lab.root


@pytest.fixture
def stored(lab, recorded):
    """A lab with that store, and with no phone."""
    shutil.copytree(recorded, lab.root, dirs_exist_ok=True)
    lab.configure()
    return lab


@pytest.fixture
def appoint(lab):
    """Makes a stand-in server that plays a script the lab's judge."""
    with ExitStack() as stack:

        def start(script=diligent, config=None, **keys):
            server = stack.enter_context(serving(script))
            lab.configure(agents={"wise": server.agent(**{"prices": PRICES} | keys)}, judge="wise", **config or {})
            stack.callback(lambda: server.refusals and pytest.fail(f"malformed requests: {server.refusals}"))
            return server

        yield start
