"""Recording a program's actions as steps, without making it wait for the record.

A frame costs a phone several times what a tap does. So an action is answered as soon as the phone has taken it, and
its frame is read when the program falls silent to think, or else just before its next action.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import orjson

from phoneshell_pipeline.agents.allowed_apps import AppAllowList
from phoneshell_pipeline.agents.external.wda_proxy.messages import WdaFailure, WdaRequest
from phoneshell_pipeline.agents.tool_runner import ToolRunner
from phoneshell_pipeline.agents.tools import OpenApp, OpenUrl
from phoneshell_pipeline.device import ActionFailed
from phoneshell_pipeline.device.driver import NoReply, SessionLost
from phoneshell_pipeline.device.frames import appearance
from phoneshell_pipeline.device.sent import Sent, step_columns
from phoneshell_pipeline.device.session import DriverCall
from phoneshell_pipeline.device.targets import Point
from phoneshell_pipeline.errors import FaultReason, RigFault
from phoneshell_pipeline.evidence import Effect, Phase, Step, StopReason
from phoneshell_pipeline.screen import Screen

# A program that has looked at the screen and then falls silent is thinking. One that has not is about to look.
_QUIET_AFTER_A_LOOK_SECONDS, _QUIET_SECONDS = 0.2, 1.5
# While it thinks, screenshots show whether the screen has changed. They keep the phone busy an eighth of the time.
_PAUSES_PER_SCREENSHOT = 7
_SHORTEST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.15, 2.5
_TRUSTED_PAUSES = 1.5
# Other agents do all of this with one call of their typing tool, so it shares a turn.
_SHARING_A_TURN = {("clear", "type"), ("type", "hide_keyboard")}


@dataclass
class OpenStep:
    """A step whose frame has not been read yet."""

    before: Screen
    columns: dict[str, Any] = field(default_factory=dict)
    """Columns that the route's handler sets. They override those that are derived from the calls to the driver."""
    point: Point | None = None
    lost: NoReply | None = None
    failure: WdaFailure | None = None
    looked: bool = False
    """The program has read the screen since the action."""


class StepLog:
    def __init__(self, tools: ToolRunner, instruction: str) -> None:
        self.phone, self._recorder, self._frame = tools.rig
        self.info, self._tools, self._shown = self._recorder.info, tools, instruction
        self._allow_list = AppAllowList(self.phone)
        self.latest = self._frame.screen
        """The tree that was read last."""
        self._frame_number, self._open = len(self._recorder.frames) - 1, OpenStep(self.latest)
        self._is_open = self._is_stale = self._lost_session = False
        # A tap's target is named from `_known`, which was last seen to be on the phone at `_known_at`.
        self._known, self._picture, self._known_at = self.latest, self._frame.png, time.monotonic()
        self._pause_seconds, self._last_name = _SHORTEST_PAUSE_SECONDS, ""
        self._tree_at = self._thought_seconds = 0.0

    @property
    def app(self) -> str:
        """The bundle id in front in the latest frame."""
        return self._frame.app

    def screenshot(self) -> bytes:
        """A fresh screenshot for the program."""
        self._note_look()
        return self._take_picture()

    def tree(self, visibility: bool = False, xml: bool = False) -> Screen:
        """A fresh tree for the program, without waiting for the screen to settle."""
        self._note_look()
        screen = Screen(self.phone.ask(lambda driver: driver.source(visibility, xml)), self.phone.device.max_depth)
        if screen.problem:  # read again: a tree that stays broken is a fault, and no agent should get it
            self.phone.invalidate_screen()
            screen = self.phone.screen(visibility)
        self.latest, self._tree_at = screen, time.monotonic()
        self._compared(appearance(screen) == appearance(self._known))
        return screen

    def recent_tree(self) -> Screen:
        """The last tree, if it is recent. A program often requests several attributes of one element in a row."""
        return self.latest if time.monotonic() - self._tree_at < self._pause_seconds else self.tree()

    def use_silence(self, seconds: float) -> None:
        """Do the next piece of recording, if the program has been silent for long enough."""
        if self._is_open:
            if seconds >= (_QUIET_AFTER_A_LOOK_SECONDS if self._open.looked else _QUIET_SECONDS):
                self.close_step()
        elif seconds >= _QUIET_AFTER_A_LOOK_SECONDS:
            if self._is_stale:
                self._read_again()
            elif time.monotonic() - self._known_at >= self._pause_seconds:
                self._take_picture()

    def catch_up(self) -> None:
        """Bring the record up to date while the program waits, and charge it nothing for that."""
        began = time.monotonic()
        try:
            if self._is_open:
                self.close_step()
            elif self._is_stale or began - self._known_at > self._pause_seconds * _TRUSTED_PAUSES:
                self._read_again()
        finally:
            self._tools.meter.excuse(time.monotonic() - began)

    def act(self, name: str, request: WdaRequest, action: Callable[[], object]) -> object:
        """Carry out one action as a step, and return its result. Raises `WdaFailure` if it cannot be done."""
        self.catch_up()
        self._begin(name, request)
        step, value, began = self._open, None, time.monotonic()
        sent: list[Sent] = []
        try:
            if refusal := self._allow_list.leave_app(self._frame.app):  # an app may have come up meanwhile
                self._is_open = True
                raise ActionFailed(refusal)
            with self.phone.noting(sent):
                value = self._once_more_if_turned_away(action)
        except ActionFailed as failure:
            step.failure = WdaFailure("invalid element state", str(failure))
        except WdaFailure as failure:
            step.failure = failure
        finally:  # whatever went wrong, the step says what had reached the phone
            self._amend(**step_columns(sent) | step.columns, device_seconds=time.monotonic() - began)
        self._is_open |= bool(sent) or not step.failure
        if not self._is_open:
            self._amend(ok=False, result=f"Error: {step.failure}.")
        elif name == "lock" and not step.failure:
            self._end_locked()
        elif step.lost or step.columns.get("effect") is Effect.UNKNOWN or self.phone.device.allowed_apps is not None:
            self.catch_up()  # the answer depends on what the phone shows, which may be that it is locked
        if step.failure:
            raise step.failure
        return value

    def send(self, action: DriverCall[None], point: Point | None = None) -> None:
        """Inside `act`: send an action, and leave its effect to be read later. `point` is where the finger lands."""
        self._open.before, self._open.point = self.phone.screen(), point
        self._open.lost = self.phone.send(action)

    def require_allowed(self, opening: OpenApp | OpenUrl) -> None:
        """Inside `act`: raise `ActionFailed` if this leads outside `allowed_apps`."""
        self._allow_list.check_tool(opening, self._frame.app)

    def note(self, **columns: Any) -> None:
        """Inside `act`: set columns of the step."""
        self._open.columns |= columns

    def close_step(self) -> None:
        """Read the frame that the last step led to, unless that has been done."""
        if not self._is_open:
            return
        step, before, began, self._is_open = self._open, self._frame, time.monotonic(), False
        try:
            self.phone.invalidate_screen()
            self.phone.effect_of(step.before, step.lost, step.point)
        except RigFault as fault:
            self.end_if_it_locked_the_phone(fault)
            raise
        if refusal := self._allow_list.leave_app(before.app):  # first, so that nothing of that app is stored
            step.failure = WdaFailure("invalid element state", refusal)
        frame = self._frame = self.phone.frame()
        self._frame_number, self._picture = self._recorder.add_frame(Phase.STEP, frame), frame.png
        self._know(frame.screen)
        seen = [(each.app, each.alert, appearance(each.screen)) for each in (before, frame)]
        self._amend(
            ok=False if step.failure else None if step.lost else True,
            changed=seen[0] != seen[1],
            result=f"Error: {step.failure}." if step.failure else "Done.",
            frame_after=self._frame_number,
            device_seconds=self._recorder.steps[-1].device_seconds + time.monotonic() - began,
        )

    def end_if_it_locked_the_phone(self, fault: RigFault) -> None:
        """If the phone locks straight after an `unknown` action, the program did it. That is a FAIL, not a fault."""
        last = next(reversed(self._recorder.steps), None)
        if fault.reason is FaultReason.SCREEN_LOCKED and last and last.effect is Effect.UNKNOWN and last.ok is None:
            self._end_locked()

    def _begin(self, name: str, request: WdaRequest) -> None:
        meter = self._tools.meter
        if (self._last_name, name) in _SHARING_A_TURN and not meter.out_of_calls:
            self._tools.check()
        else:
            thought_seconds = max(0, meter.model_seconds - self._thought_seconds)
            self._tools.begin_turn(shown=self._shown, frame=self._frame_number, model_seconds=thought_seconds)
            self._shown, self._thought_seconds = "", meter.model_seconds
        meter.calls_this_turn += 1
        self._last_name, self._tree_at, self._open = name, 0, OpenStep(self._known)
        step = Step(
            sweep=self._recorder.sweep,
            attempt_id=self._recorder.attempt_id,
            step=len(self._recorder.steps) + 1,
            turn=meter.turns,
            tool=name,
            arguments=orjson.dumps(request.body | {"route": request.route}).decode(),
            ok=None,  # until its frame is read
            effect=Effect.READ,  # until something is sent
            app=self._frame.app,
            frame_before=self._frame_number,
        )
        self._recorder.add_step(step)

    def _once_more_if_turned_away(self, action: Callable[[], object]) -> object:
        """If our session has ended, the action was not carried out, so repeat it. This is done once in an attempt."""
        try:
            return action()
        except SessionLost:
            # Creating a session is reported to send some phones to the home screen.
            if self._lost_session or self.phone.foreground() != self._frame.app:
                raise
        self._lost_session = True
        return action()

    def _end_locked(self) -> None:
        self._is_open = False
        self._amend(ok=True, changed=True, result="The phone is locked.")
        self._tools.stop(StopReason.LOCKED_PHONE)

    def _note_look(self) -> None:
        self._open.looked, self._last_name = True, ""

    def _take_picture(self) -> bytes:
        began, earlier = time.monotonic(), self._picture
        png = self._picture = self.phone.screenshot()
        pause = (time.monotonic() - began) * _PAUSES_PER_SCREENSHOT
        self._pause_seconds = min(max(pause, _SHORTEST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)
        self._compared(png == earlier)
        return png

    def _compared(self, is_the_same: bool) -> None:
        self._is_stale |= not is_the_same
        self._known_at = time.monotonic()

    def _read_again(self) -> None:
        self.phone.invalidate_screen()
        self._know(self.phone.screen())

    def _know(self, screen: Screen) -> None:
        self._known = self.latest = screen
        self._is_stale, self._known_at = False, time.monotonic()

    def _amend(self, **columns: Any) -> None:
        self._recorder.amend_step(**columns)
