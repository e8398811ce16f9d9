from contextlib import ExitStack, suppress

import pytest

from phoneshell_pipeline.agents import AgentSpec, AttemptOver, Budget, ToolRunner, build_agent
from phoneshell_pipeline.device import Device
from phoneshell_pipeline.device.recorder import Recorder
from phoneshell_pipeline.evidence import Phase, PlanEntry
from phoneshell_pipeline.simulator import SimulatorSpec, serve
from phoneshell_pipeline.tasks import Task
from testkit import model_server
from testkit.attempts import blank_attempt
from testkit.lab import ABOUT, QUICK
from testkit.phones import phone_for


class Rig:
    """A simulated phone and an agent's tools, without the sweep around them."""

    def __init__(self, running, root):
        self._url, self.truth, self.root = running.url, running.phone, root

    def tools(self, turns=50, seconds=120, usd=None, allowance=10, calls=None, **device):
        self.phone = phone_for(Device(name="phone", url=self._url, **QUICK, **device))
        self.recorder, first = Recorder(blank_attempt(), self.phone.info()), self.phone.frame()
        self.recorder.add_frame(Phase.FIRST, first)
        self.spent = []
        return ToolRunner(
            self.phone, self.recorder, first, Budget(turns, seconds, usd, allowance, calls), self.spent.append
        )

    def play(self, agent, tools=None, trial=1, **task):
        """Let an agent make one attempt, and return its tools."""
        task = Task.model_validate({"id": "about", "name": "about", **ABOUT, **task})
        entry = PlanEntry(sweep="test", entry=0, task_id=task.id, agent="agent", trial=trial)
        tools = tools or self.tools()
        with tools.meter.waiting():  # a sweep builds the agent before its clock starts
            player = build_agent(AgentSpec.model_validate(agent), entry, task, self.root)
        with suppress(AttemptOver):
            player(task.instruction, tools)
        return tools

    @property
    def steps(self):
        return self.recorder.steps

    @property
    def turns(self):
        return self.recorder.turns


@pytest.fixture
def rig(tmp_path):
    with serve(SimulatorSpec(auto_lock_seconds=-1)) as running:
        yield Rig(running, tmp_path)


@pytest.fixture
def stand_in(monkeypatch, tmp_path_factory):
    """Starts a stand-in model server that plays a script, and wants the key that is in the environment."""
    for name, value in model_server.credentials(tmp_path_factory.mktemp("credentials")).items():
        monkeypatch.setenv(name, value)
    with ExitStack() as stack:
        yield lambda script, key=model_server.KEY: stack.enter_context(model_server.serving(script, key))
