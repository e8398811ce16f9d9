"""A person as an agent. The record page hands in their actions, and shows them the phone's screen."""

import queue
import threading
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from phoneshell_pipeline.agents import BUILT_IN, ToolRunner
from phoneshell_pipeline.authoring.playback import playback
from phoneshell_pipeline.authoring.single_attempt import Player
from phoneshell_pipeline.tasks import Check, SideEffects, Task

TOOLS = ("tap", "drag", "type", "press", "open_app")
BLANK_TASK = Task(
    id="recording",
    name="A recording",
    instruction="Do the task that you want to record.",
    checks=(Check(kind="tapped", text="A recording has no checks yet."),),
    side_effects=SideEffects(),
    max_steps=500,
    timeout_seconds=3600,
)
"""A recording is an attempt at this placeholder task, so it is captured and cleaned up like any other attempt."""
_LOOK_SECONDS = 1.0


@dataclass
class Person:
    """The state of a recording, shared by the agent's thread and the page's threads."""

    png: bytes = b""
    size: tuple[float, float] = (0, 0)
    """The screen's width and height, in points."""
    steps: list[str] = field(default_factory=list)
    """The solution so far."""
    instruction: str = ""
    """Empty until the person has finished."""
    answer: str = ""
    at_the_phone: bool = False
    outcome: list[str] = field(default_factory=list)
    """What became of the recording, for the page to show at the end."""
    has_seen_outcome: threading.Event = field(default_factory=threading.Event)
    _calls: queue.SimpleQueue[tuple[str, dict[str, Any], Future[str]]] = field(default_factory=queue.SimpleQueue)

    @property
    def player(self) -> Player:
        return Player("person", BUILT_IN["idle"], self._play)

    def call(self, tool: str, arguments: dict[str, Any]) -> str:
        """Have the agent's thread call a tool, and wait for the tool's reply."""
        reply: Future[str] = Future()
        self._calls.put((tool, arguments, reply))
        while self.at_the_phone:
            try:
                return reply.result(timeout=_LOOK_SECONDS)
            except TimeoutError:
                continue
        return "The recording has ended."

    def finish(self, instruction: str, answer: str) -> None:
        self.instruction, self.answer = instruction, answer
        self.call("done", {"answer": answer})

    def _play(self, _instruction: str, tools: ToolRunner) -> None:
        phone, recorder, _ = tools.rig
        self.png, self.size, self.at_the_phone = tools.screen.screenshot or b"", tools.screen.size, True
        try:
            while True:
                try:
                    tool, arguments, reply = self._calls.get(timeout=_LOOK_SECONDS)
                except queue.Empty:
                    tools.check()
                    self.png = phone.screenshot()
                    continue
                if self.png != tools.screen.screenshot:  # a tap's target is read from the last frame, so update it
                    tools.call("observe")
                result = tools.call(tool, **arguments)
                self.png, self.size = result.screenshot or self.png, result.size
                self.steps = list(map(str, playback(recorder.evidence).steps))
                reply.set_result(result.text)
        finally:
            self.at_the_phone = False
