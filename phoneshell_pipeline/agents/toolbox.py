"""An agent's only way to the phone. It keeps every step, holds the budgets, and knows whose fault a failure is."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NoReturn

import orjson
import pydantic

from phoneshell_pipeline.agents.listing import describe, listed
from phoneshell_pipeline.agents.recorder import Recorder
from phoneshell_pipeline.agents.tools import TOOLS, Done, Gesture, Hand, Tool, WaitFor
from phoneshell_pipeline.device import Effect, LiveFrame, Miss, Phone
from phoneshell_pipeline.device.phone import appearance
from phoneshell_pipeline.device.wda import SessionLost
from phoneshell_pipeline.errors import Fault, unknown
from phoneshell_pipeline.evidence import Phase, Step, StopReason, Turn

_STALE_SECONDS = 0.25


class Stop(BaseException):
    """The attempt is over. Not an `Exception`, so that no agent's catch-all swallows it."""


class AgentFault(Fault):
    """The provider, or the program that runs an agent, broke.

    With `retry_at` the agent is parked until then, and its phone goes on to other work. With `fatal`, as for a bad
    key, the agent makes no further attempt until the sweep is resumed.
    """

    def __init__(self, reason: str, detail: str, retry_at: datetime | None = None, fatal: bool = False) -> None:
        super().__init__(reason, detail)
        self.retry_at, self.fatal = retry_at, fatal


@dataclass(frozen=True)
class Budget:
    turns: int
    seconds: float
    usd: float | None = None
    device_allowance_seconds: float = 10
    """What one tool call is charged at most. A slow phone is not the agent's fault."""


@dataclass(frozen=True)
class Reply:
    """What a tool says back."""

    ok: bool
    text: str
    """What happened."""
    screen: str
    """The numbered list of what is on screen now."""
    screenshot: bytes | None
    undelivered: bool = False
    """The rig turned the action away. It cost no turn, and may be asked for again."""


class Toolbox:
    def __init__(
        self,
        phone: Phone,
        recorder: Recorder,
        first: LiveFrame,
        budget: Budget,
        spend: Callable[[float], None] = lambda usd: None,
    ) -> None:
        """`first` is the recorder's latest frame. `spend` charges the sweep, and raises once its cap is reached."""
        self._phone, self._recorder, self._spend = phone, recorder, spend
        self.budget = budget
        self.turns = 0
        self.stop_reason: StopReason | None = None
        self.fault: Fault | None = None
        self.answer = ""
        self.claimed_success: bool | None = None
        self.device_seconds = self.waiting_seconds = self._overrun_seconds = 0.0
        self.cost_usd: float | None = None
        self._started = time.monotonic()
        self._lost_session = False
        self._show(first, len(recorder.frames) - 1)

    @property
    def app(self) -> str:
        """The bundle id in front."""
        return self._frame.app

    @property
    def screen(self) -> Reply:
        """The screen that the agent last saw. Looking at it costs no turn."""
        return Reply(True, "", describe(self._frame, self._hand.seen), self._frame.png)

    @property
    def size(self) -> tuple[float, float]:
        """The screen's width and height in points."""
        return self._frame.screen.bounds[2:]

    @property
    def seconds(self) -> float:
        """The time charged to the agent so far."""
        return time.monotonic() - self._started - self.waiting_seconds - self._overrun_seconds

    @property
    def model_seconds(self) -> float:
        return time.monotonic() - self._started - self.waiting_seconds - self.device_seconds

    def call(self, tool: str, /, **arguments: Any) -> Reply:
        """Take a turn of one tool call. Raises `Stop` when the attempt is over, as it is after `done`."""
        self.begin_turn()
        return self.run(tool, arguments)

    def begin_turn(self) -> None:
        """Count one model reply, before asking for it."""
        self.check()
        if self.turns >= self.budget.turns:
            self.stop(StopReason.MAX_STEPS)
        self.turns += 1

    def record_turn(self, **columns: Any) -> None:
        """Keep what the model was shown and said in this turn, as columns of `turns`, and charge its cost."""
        turn = Turn(sweep=self._recorder.sweep, attempt_id=self._recorder.attempt_id, turn=self.turns, **columns)
        self._recorder.turns.append(turn)
        if turn.cost_usd is not None:
            self.cost_usd = (self.cost_usd or 0) + turn.cost_usd
            with self._owning_faults():
                self._spend(turn.cost_usd)

    def check(self) -> None:
        """Raise if the attempt is over, a budget is spent or the sweep is stopping. Call it while waiting."""
        if self.stop_reason:
            raise Stop
        with self._owning_faults():
            self._phone.wda.guard()
        if self.seconds > self.budget.seconds:
            self.stop(StopReason.TIMEOUT)
        if self.budget.usd is not None and (self.cost_usd or 0) > self.budget.usd:
            self.stop(StopReason.MAX_COST)

    def pause(self, seconds: float, charged: bool = True) -> None:
        """Sleep, but not past the end of the attempt. A wait for a provider is not `charged`."""
        deadline = time.monotonic() + seconds
        while (left := deadline - (began := time.monotonic())) > 0:
            time.sleep(min(left, 0.1))
            self.waiting_seconds += 0 if charged else time.monotonic() - began
            self.check()

    def stop(self, reason: StopReason, fault: Fault | None = None) -> NoReturn:
        if not self.stop_reason:
            self.stop_reason, self.fault = reason, fault
        raise Stop

    def run(self, name: str, arguments: str | dict[str, Any]) -> Reply:
        """One tool call of the current turn. Arguments may be the JSON text that a model sent."""
        self.check()
        step = Step(
            sweep=self._recorder.sweep,
            attempt_id=self._recorder.attempt_id,
            step=len(self._recorder.steps) + 1,
            turn=self.turns,
            tool=name,
            arguments=arguments if isinstance(arguments, str) else orjson.dumps(arguments, default=str).decode(),
            ok=None,  # until it is known
            app=self.app,
            frame_before=self._frame_number,
        )
        self._recorder.steps.append(step)
        try:
            tool = _parse(name, step.arguments)
        except Miss as miss:
            return self._finish(ok=False, result=f"Error: {miss}.")
        if isinstance(tool, Done):
            self.answer, self.claimed_success = tool.answer, tool.success
            self._finish(ok=True)
            self.stop(StopReason.DONE)
        with self._owning_faults(), self._on_the_phone(tool):
            return self._act(tool)

    def _act(self, tool: Tool) -> Reply:
        before, effect, ok, undelivered = self._frame, None, True, False
        if time.monotonic() - self._shown_at > _STALE_SECONDS or not tool.acts:
            self._phone.forget()
        try:
            if isinstance(tool, Gesture) and tool.name == "lock":
                self._phone.screen()  # a phone that had locked itself is the rig's fault
                self._phone.wda.act("/wda/lock")
                self._finish(ok=True, changed=True, result="The phone is locked.")
                self.stop(StopReason.LOCKED_PHONE)
            effect = tool.run(self._hand)
            result = ""
        except Miss as miss:
            ok, result = False, f"Error: {miss}."
        except SessionLost:
            # Creating a session is reported to send some phones to the home screen.
            if self._lost_session or self._phone.foreground() != before.app:
                raise
            self._lost_session, self.turns = True, self.turns - 1
            ok, undelivered, result = False, True, "The phone did not take that. It cost no turn; ask again."
        if effect:  # now, so that a fault in the next read cannot hide what was touched
            self._amend(**_touch(effect))
        frame = self._phone.frame()
        self._show(frame, self._recorder.add_frame(Phase.STEP, frame))
        changed = (frame.app, frame.alert, appearance(frame.screen)) != (
            before.app,
            before.alert,
            appearance(before.screen),
        )
        if ok:
            happened = effect.changed if effect else changed
            result = "Done." if happened or not tool.acts else "Nothing on the screen changed."
            result += f" Note: {effect.note}." if effect and effect.note else ""
        known = None if effect and not effect.confirmed else ok
        reply = self._finish(ok=known, changed=changed, result=result, frame_after=self._frame_number)
        return replace(reply, undelivered=undelivered)

    def _show(self, frame: LiveFrame, number: int) -> None:
        self._frame, self._frame_number, self._shown_at = frame, number, time.monotonic()
        self._hand = Hand(self._phone, listed(frame.screen))

    def _amend(self, **columns: Any) -> Step:
        step = self._recorder.steps[-1] = replace(self._recorder.steps[-1], **columns)
        return step

    def _finish(self, **columns: Any) -> Reply:
        step = self._amend(**columns)
        return replace(self.screen, ok=step.ok is not False, text=step.result)

    @contextmanager
    def _on_the_phone(self, tool: Tool) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        finally:
            seconds = time.monotonic() - began
            allowance = self.budget.device_allowance_seconds + (tool.seconds if isinstance(tool, WaitFor) else 0)
            self.device_seconds += seconds
            self._overrun_seconds += max(0, seconds - allowance)
            self._amend(device_seconds=seconds)

    @contextmanager
    def _owning_faults(self) -> Iterator[None]:
        """A fault ends the attempt here, so that an agent can neither swallow it nor be blamed for it."""
        try:
            yield
        except Fault as fault:
            self.stop(StopReason.FAULT, fault)


def _parse(name: str, arguments: str) -> Tool:
    if name not in TOOLS:
        raise Miss(unknown("tool", name, TOOLS).rstrip("?"))
    try:
        return TOOLS[name].model_validate(orjson.loads(arguments or "{}"))
    except orjson.JSONDecodeError as error:
        raise Miss(f"the arguments are not valid JSON: {error}") from None
    except pydantic.ValidationError as error:
        raise Miss("; ".join(item["msg"] for item in error.errors())) from None


def _touch(effect: Effect) -> dict[str, Any]:
    x, y = effect.point or (None, None)
    target = effect.target
    return {"target": target.text if target else "", "target_type": target.type if target else "", "x": x, "y": y}
