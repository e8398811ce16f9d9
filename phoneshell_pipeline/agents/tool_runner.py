"""An agent's only way to the phone. It carries out each tool call, and keeps it as a step."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import orjson
import pydantic

from phoneshell_pipeline.agents.allowed_apps import AppAllowList
from phoneshell_pipeline.agents.budget import Budget
from phoneshell_pipeline.agents.control import AgentFault as AgentFault
from phoneshell_pipeline.agents.control import AttemptControl
from phoneshell_pipeline.agents.control import AttemptOver as AttemptOver
from phoneshell_pipeline.agents.listing import MAX_ELEMENTS, describe, listed
from phoneshell_pipeline.agents.pictures import Sight
from phoneshell_pipeline.agents.tool_context import ToolContext
from phoneshell_pipeline.agents.tools import TOOLS, Done, Gesture, Tool
from phoneshell_pipeline.device import ActionFailed, LiveFrame, Phone
from phoneshell_pipeline.device.driver import SessionLost
from phoneshell_pipeline.device.frames import appearance
from phoneshell_pipeline.device.recorder import Recorder
from phoneshell_pipeline.device.sent import Sent, step_columns
from phoneshell_pipeline.errors import plural, unknown_name_message
from phoneshell_pipeline.evidence import Effect, Phase, Step, StopReason
from phoneshell_pipeline.evidence.budgets import NOT_MADE, UNDELIVERED
from phoneshell_pipeline.screen import Element

_STALE_SECONDS = 0.25


@dataclass(frozen=True)
class ToolResult:
    """What a tool call returns to the agent."""

    ok: bool
    text: str
    """What happened."""
    screen: str
    """The numbered list of what is on screen now."""
    screenshot: bytes | None
    size: tuple[float, float]
    """The screen's width and height in points."""
    undelivered: bool = False
    """The session had ended, so the action never reached the phone. It cost no turn, and may be repeated."""
    app: str = ""
    """The bundle id in front."""


class ToolRunner(AttemptControl):
    def __init__(
        self,
        phone: Phone,
        recorder: Recorder,
        first: LiveFrame,
        budget: Budget,
        spend: Callable[[float], None] = lambda usd: None,
    ) -> None:
        """`first` is the recorder's latest frame. `spend` charges the sweep, and raises once its cap is reached."""
        super().__init__(phone, recorder, budget, spend)
        self._lost_session = False
        self._allow_list = AppAllowList(phone)
        self.ids_shown = True
        """False for an agent that sees only screenshots, so that it cannot tap by guessing an id."""
        self.unique_ids = False
        """Continue each new screen's ids from the last one's. Over MCP, only its id says which screen a call means."""
        self._numbered: list[ToolContext] = []
        self.sight = Sight()
        self._show(first, len(recorder.frames) - 1)
        self._aim_by_latest()

    @property
    def app(self) -> str:
        """The bundle id in front."""
        return self._frame.app

    @property
    def _first_id(self) -> int:
        return self._numbered[-1].first_id if self._numbered else 1

    @property
    def rig(self) -> tuple[Phone, Recorder, LiveFrame]:
        """The phone, the recorder and the latest frame, for the WebDriverAgent proxy, which records its own steps."""
        return self._phone, self._recorder, self._frame

    @property
    def screen(self) -> ToolResult:
        """The screen that the agent last saw. Looking at it costs no turn."""
        frame, size = self._frame, self._frame.screen.bounds[2:]
        listing = describe(frame, self._listed, self.sight.units(frame.png, size), self._first_id)
        return ToolResult(True, "", listing, frame.png, size, app=frame.app)

    def call(self, tool: str, /, **arguments: Any) -> ToolResult:
        """Take a turn of one tool call. Raises `AttemptOver` when the attempt is over, as it is after `done`."""
        self.begin_turn()
        return self.run(tool, arguments)

    def begin_turn(self, **columns: Any) -> None:
        self._aim_by_latest()
        if columns:
            frame = self._frame
            size = self.sight.picture_size(frame.png, frame.screen.bounds[2:]) if self.sight.pictures else ()
            columns = {"frame": self._frame_number, "picture_size": size, **columns}
        super().begin_turn(**columns)

    def answer_in_text(self, answer: str) -> ToolResult:
        """Take a model's plain reply as its final answer. This returns only to ask for the value alone."""
        self.check()
        if not (request := self._take_answer(answer, self.claimed_success)):
            self.stop(StopReason.DONE)
        return replace(self.screen, ok=False, text=request)

    def run(self, name: str, arguments: str | dict[str, Any]) -> ToolResult:
        """One tool call of the current turn. Arguments may be the JSON text that a model sent."""
        self.check()
        if self.meter.turns < self.asked_in_turn:
            return replace(self.screen, ok=False, text="Not carried out: it came after done.")
        if self.asked_in_turn and name != Done.name_:
            self.stop(StopReason.DONE)
        step = Step(
            sweep=self._recorder.sweep,
            attempt_id=self._recorder.attempt_id,
            step=len(self._recorder.steps) + 1,
            turn=self.meter.turns,
            tool=name,
            arguments=arguments if isinstance(arguments, str) else _as_json(arguments),
            ok=None,  # until it is known
            effect=Effect.READ,  # until something is sent
            app=self.app,
            frame_before=self._frame_number,
        )
        self._recorder.add_step(step)
        if self.meter.out_of_calls:
            allowed = plural(self.meter.calls_this_turn, "call")
            return self._finish(ok=False, result=f"{NOT_MADE} a turn may hold only {allowed}. Ask again if need be.")
        self.meter.calls_this_turn += 1
        try:
            tool = _parse(name, step.arguments)
        except ActionFailed as failure:
            return self._finish(ok=False, result=f"Error: {failure}.")
        if isinstance(tool, Done):
            if request := self._take_answer(tool.answer, tool.success):
                return self._finish(ok=False, result=request)
            self._finish(ok=True)
            self.stop(StopReason.DONE)
        with self._owning_faults(), self._on_the_phone(tool):
            return self._act(tool)

    def _act(self, tool: Tool) -> ToolResult:
        before, outcome, ok, undelivered = self._frame, None, True, False
        if time.monotonic() - self._shown_at > _STALE_SECONDS or not tool.acts:
            self._phone.invalidate_screen()
        try:
            if isinstance(tool, Gesture) and tool.name == "lock":
                with self._noting_what_is_sent():
                    self._phone.lock()
                self._finish(ok=True, changed=True, result="The phone is locked.")
                self.stop(StopReason.LOCKED_PHONE)
            self._allow_list.check_tool(tool, before.app)
            with self._noting_what_is_sent():
                outcome = tool.run(self._tool_context if self.ids_shown else replace(self._tool_context, seen=None))
            result = ""
        except ActionFailed as failure:
            ok, result = False, f"Error: {failure}."
        except SessionLost:
            # A step that was partly carried out cannot be repeated: its text would be typed twice. And creating a
            # session is reported to send some phones to the home screen.
            half_done = self._recorder.steps[-1].effect is not Effect.READ
            if half_done or self._lost_session or self._phone.foreground() != before.app:
                raise
            self._lost_session, self.meter.turns = True, self.meter.turns - 1
            ok, undelivered, result = False, True, UNDELIVERED
        if outcome and outcome.target:  # such as a whole row, and not the label in it that the finger hit
            self._amend(target=outcome.target.text, target_type=outcome.target.type)
        if outcome and outcome.point:
            self._amend(x=outcome.point[0], y=outcome.point[1])
        if refusal := self._allow_list.leave_app(before.app):  # first, so that nothing of that app is shown or stored
            ok, outcome, result = False, None, f"Error: {refusal}."
        frame = self._phone.frame()
        self._show(frame, self._recorder.add_frame(Phase.STEP, frame))
        changed = (frame.app, frame.alert, appearance(frame.screen)) != (
            before.app,
            before.alert,
            appearance(before.screen),
        )
        if ok:
            happened = outcome.changed if outcome else changed
            result = "Done." if happened or not tool.acts else "Nothing on the screen changed."
            result += f" Note: {outcome.note}." if outcome and outcome.note else ""
        known = None if outcome and not outcome.confirmed else ok
        reply = self._finish(ok=known, changed=changed, result=result, frame_after=self._frame_number)
        return replace(reply, undelivered=undelivered)

    def _show(self, frame: LiveFrame, number: int) -> None:
        self._frame, self._frame_number, self._shown_at = frame, number, time.monotonic()
        self._listed = listed(frame.screen)
        if self.unique_ids:
            self._number_the_screen()

    def _number_the_screen(self) -> None:
        """A screen keeps its ids for as long as the same elements stay in the same places."""
        last, first_id = (self._numbered and self._numbered[-1].seen) or [], max(self._first_id, MAX_ELEMENTS + 1)
        if _layout(last) == _layout(self._listed):
            del self._numbered[-1:]
        else:
            first_id += len(last)
        self._numbered.append(replace(self._context_now(), first_id=first_id, earlier=tuple(self._numbered)))
        self._aim_by_latest()

    def _aim_by_latest(self) -> None:
        """All the calls of one turn were written with the same screen in view, so they all use its ids."""
        self._tool_context = self._numbered[-1] if self._numbered else self._context_now()

    def _context_now(self) -> ToolContext:
        units = self.sight.units(self._frame.png, self._frame.screen.bounds[2:])
        return ToolContext(self._phone, self._listed, self._frame.screen, units)

    def _amend(self, **columns: Any) -> Step:
        return self._recorder.amend_step(**columns)

    def _finish(self, **columns: Any) -> ToolResult:
        step = self._amend(**columns)
        return replace(self.screen, ok=step.ok is not False, text=step.result)

    @contextmanager
    def _noting_what_is_sent(self) -> Iterator[None]:
        """Whatever goes wrong afterwards, the step says what had reached the phone."""
        sent: list[Sent] = []
        try:
            with self._phone.noting(sent):
                yield
        finally:
            self._amend(**step_columns(sent))

    @contextmanager
    def _on_the_phone(self, tool: Tool) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        finally:
            seconds = time.monotonic() - began
            self.meter.add_device_time(seconds, tool.asked_seconds)
            self._amend(device_seconds=seconds)


def _layout(elements: list[Element]) -> list[object]:
    return [(element.type, element.label, element.name, element.rect) for element in elements]


def _as_json(arguments: dict[str, Any]) -> str:
    return json.dumps(arguments, default=str, ensure_ascii=False, separators=(",", ":"))


def _parse(name: str, arguments: str) -> Tool:
    if name not in TOOLS:
        raise ActionFailed(unknown_name_message("tool", name, TOOLS).rstrip("?"))
    try:
        return TOOLS[name].model_validate(orjson.loads(arguments.strip() or "{}"))
    except orjson.JSONDecodeError as error:
        raise ActionFailed(f"the arguments are not valid JSON: {error}") from None
    except pydantic.ValidationError as error:
        raise ActionFailed("; ".join(item["msg"] for item in error.errors())) from None
