"""An agent's only way to the phone. It keeps every step, holds the budgets, and knows whose fault a failure is."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NoReturn

import orjson
import pydantic

from phoneshell_pipeline.agents.allowed_apps import AppAllowList
from phoneshell_pipeline.agents.budget import Budget, BudgetMeter
from phoneshell_pipeline.agents.listing import describe, listed
from phoneshell_pipeline.agents.tools import TOOLS, Done, Gesture, Tool, ToolContext, WaitFor
from phoneshell_pipeline.device import ActionFailed, LiveFrame, Phone
from phoneshell_pipeline.device.driver import SessionLost
from phoneshell_pipeline.device.frames import appearance
from phoneshell_pipeline.device.recorder import Recorder
from phoneshell_pipeline.device.sent import Sent, step_columns
from phoneshell_pipeline.errors import Fault, FaultReason, plural, unknown_name_message
from phoneshell_pipeline.evidence import Effect, Phase, Step, StopReason, Turn
from phoneshell_pipeline.evidence.budgets import NOT_MADE, UNDELIVERED
from phoneshell_pipeline.grading.answers import AnswerForm

_STALE_SECONDS = 0.25


class AttemptOver(BaseException):
    """The attempt is over. Not an `Exception`, so that no agent's catch-all swallows it."""


class AgentFault(Fault):
    """The provider, or the program that runs an agent, broke.

    With `retry_at` the agent is parked until then, and its phone goes on to other work. If the fault is `fatal`, as a
    bad key is, the agent makes no further attempt until the sweep is resumed.
    """

    def __init__(self, reason: FaultReason, detail: str, retry_at: datetime | None = None) -> None:
        super().__init__(reason, detail)
        self.retry_at, self.fatal = retry_at, reason.policy.needs_person and not retry_at


@dataclass(frozen=True)
class ToolResult:
    """What a tool says back."""

    ok: bool
    text: str
    """What happened."""
    screen: str
    """The numbered list of what is on screen now."""
    screenshot: bytes | None
    size: tuple[float, float]
    """The screen's width and height in points."""
    undelivered: bool = False
    """The rig turned the action away. It cost no turn, and may be asked for again."""


class ToolRunner:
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
        self.meter = BudgetMeter(budget)
        self.stop_reason: StopReason | None = None
        self.fault: Fault | None = None
        self.crash: Fault | None = None
        """A fault that the agent itself caused."""
        self.answer = ""
        self.claimed_success: bool | None = None
        self.answer_form: AnswerForm | None = None
        """If set, a final answer that is not a bare value of this form is asked for once more."""
        self.asked_in_turn = 0
        """The turn in which that happened. The agent's work ended there, and it may only restate its answer."""
        self._lost_session = False
        self._allow_list = AppAllowList(phone)
        self.ids_shown = True
        """An agent that sees only screenshots may not guess at ids."""
        self._show(first, len(recorder.frames) - 1)
        self._aim_by_latest()

    @property
    def app(self) -> str:
        """The bundle id in front."""
        return self._frame.app

    @property
    def rig(self) -> tuple[Phone, Recorder, LiveFrame]:
        """The phone, the recorder and the latest frame, for the WebDriverAgent proxy, which records its own steps."""
        return self._phone, self._recorder, self._frame

    @property
    def screen(self) -> ToolResult:
        """The screen that the agent last saw. Looking at it costs no turn."""
        return ToolResult(True, "", describe(self._frame, self._listed), self._frame.png, self._frame.screen.bounds[2:])

    def call(self, tool: str, /, **arguments: Any) -> ToolResult:
        """Take a turn of one tool call. Raises `AttemptOver` when the attempt is over, as it is after `done`."""
        self.begin_turn()
        return self.run(tool, arguments)

    def require_turn(self) -> None:
        """Raise unless another turn is allowed, so that no reply is paid for that could not be used."""
        self.check()
        if self.meter.out_of_turns:
            self.stop(StopReason.MAX_STEPS)

    def begin_turn(self, **columns: Any) -> None:
        """Count one model reply. With `columns`, record it too, even if it has come too late to be acted on."""
        if self.stop_reason or self.meter.out_of_turns or not columns:
            try:
                self.require_turn()
            except AttemptOver:
                self.bill(columns.get("cost_usd"))
                raise
        self.meter.turns, self.meter.calls_this_turn = self.meter.turns + 1, 0
        self._aim_by_latest()
        if columns:
            self.record_turn(**columns)

    def record_turn(self, **columns: Any) -> None:
        """Keep what the model was shown and said in this turn, as columns of `turns`, and charge its cost."""
        turn = Turn(sweep=self._recorder.sweep, attempt_id=self._recorder.attempt_id, turn=self.meter.turns, **columns)
        self._recorder.turns.append(turn)
        if self.asked_in_turn:
            self.note_that_it_was_asked()
        if turn.cost_usd is not None:
            self.meter.add_cost(turn.cost_usd)
            self.charge_sweep(turn.cost_usd)

    def bill(self, usd: float | None) -> None:
        """Add a cost that is known only once the attempt has ended. It is booked on the last turn."""
        if usd is None:
            return
        self.meter.add_cost(usd)
        if turns := self._recorder.turns:
            turns[:] = [replace(turn, cost_usd=turn.cost_usd or 0.0) for turn in turns]
            turns[-1] = replace(turns[-1], cost_usd=(turns[-1].cost_usd or 0) + usd)
        if self.stop_reason is StopReason.DONE and self.meter.overspent:
            self.stop_reason = StopReason.MAX_COST
        self.charge_sweep(usd)

    def charge_sweep(self, usd: float) -> None:
        """Count money against the sweep's cap, but not against this attempt's budget."""
        with self._owning_faults():
            self._spend(usd)

    def check(self) -> None:
        """Raise if the attempt is over, a budget is spent or the sweep is stopping. Call it while waiting."""
        if self.stop_reason:
            raise AttemptOver
        with self._owning_faults():
            self._phone.guard()
        if reason := self.meter.exceeded:
            self.stop(reason)

    def pause(self, seconds: float) -> None:
        """Sleep, but not past the end of the attempt."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            time.sleep(min(left, 0.1))
            self.check()

    def conclude(self, answer: str) -> NoReturn:
        """End with the last words of a program, which cannot be asked anything and claims no success."""
        self.check()
        if not self.asked_in_turn:
            self.answer = answer
        self.stop(StopReason.DONE)

    def answer_in_text(self, answer: str) -> ToolResult:
        """Take a model's plain reply as its final answer. This returns only to ask for the value alone."""
        self.check()
        if not (request := self._take_answer(answer, self.claimed_success)):
            self.stop(StopReason.DONE)
        return replace(self.screen, ok=False, text=request)

    def _take_answer(self, answer: str, success: bool | None) -> str:
        """Keep a final answer. Returns the request for the value alone, or nothing if the attempt should end."""
        form = self.answer_form
        bare = not form or form.is_bare(answer)
        if self.asked_in_turn:
            self.note_that_it_was_asked()
            # A program that expects `done` never to return may run on into its own "not found".
            if not bare and self.claimed_success and not success:
                return ""
        self.answer, self.claimed_success = answer, success
        if not form or bare or self.asked_in_turn:
            return ""
        self.asked_in_turn = self.meter.turns
        self.meter.turns -= 1  # the reply takes the place of this turn
        return form.request

    def note_that_it_was_asked(self) -> None:
        self._recorder.attempt = replace(self._recorder.attempt, asked_for_value=True)

    def end_with(self, fault: Fault) -> NoReturn:
        """Raise the fault, unless it is the agent's own. That ends the attempt as giving up does, and costs a turn."""
        if not fault.reason.policy.agents_own:
            raise fault
        self.crash = fault
        self.begin_turn()
        self.stop(StopReason.CRASHED)

    def stop(self, reason: StopReason, fault: Fault | None = None) -> NoReturn:
        if not self.stop_reason:
            if self.asked_in_turn:  # it had finished within its budgets
                reason = reason if fault else StopReason.DONE
                self.meter.turns = max(self.meter.turns, self.asked_in_turn)
            self.stop_reason, self.fault = reason, fault
            self.meter.stop_clock()
        raise AttemptOver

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
        self._recorder.steps.append(step)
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
            # Creating a session is reported to send some phones to the home screen.
            if self._lost_session or self._phone.foreground() != before.app:
                raise
            self._lost_session, self.meter.turns = True, self.meter.turns - 1
            ok, undelivered, result = False, True, UNDELIVERED
        if outcome and outcome.target:  # what the tool aimed at, which can be a whole row and not the part of it hit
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

    def _aim_by_latest(self) -> None:
        """All the calls of one turn were written with the same screen in view, so its ids hold for them all."""
        self._tool_context = ToolContext(self._phone, self._listed, self._frame.screen)

    def _amend(self, **columns: Any) -> Step:
        step = self._recorder.steps[-1] = replace(self._recorder.steps[-1], **columns)
        return step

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
            self.meter.add_device_time(seconds, tool.seconds if isinstance(tool, WaitFor) else 0)
            self._amend(device_seconds=seconds)

    @contextmanager
    def _owning_faults(self) -> Iterator[None]:
        """A fault ends the attempt here, so that an agent can neither swallow it nor be blamed for it."""
        try:
            yield
        except Fault as fault:
            self.stop(StopReason.FAULT, fault)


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
