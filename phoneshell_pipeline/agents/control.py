"""The course of an attempt: its turns, its budgets, its answer, how it ends and whose fault a failure is."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from typing import Any, NoReturn

from phoneshell_pipeline.agents.budget import Budget, BudgetMeter
from phoneshell_pipeline.device import Phone
from phoneshell_pipeline.device.recorder import Recorder
from phoneshell_pipeline.errors import Fault, FaultReason
from phoneshell_pipeline.evidence import StopReason, Turn
from phoneshell_pipeline.grading.answers import AnswerForm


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


class AttemptControl:
    """The half of `ToolRunner` that sends nothing to the phone."""

    def __init__(self, phone: Phone, recorder: Recorder, budget: Budget, spend: Callable[[float], None]) -> None:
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
        """The turn in which the agent was asked for the bare value, or 0. After that it may only restate its answer."""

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
        """End with a program's final output as the answer. The program has exited, so it cannot be asked again."""
        self.check()
        if not self.asked_in_turn:
            self.answer = answer
        self.stop(StopReason.DONE)

    def _take_answer(self, answer: str, success: bool | None) -> str:
        """Keep a final answer. Returns the request for the value alone, or nothing if the attempt should end."""
        form = self.answer_form
        bare = not form or form.is_bare(answer)
        if self.asked_in_turn:
            self.note_that_it_was_asked()
            # Keep the first answer in two cases. Phone models follow their answer with an empty action that ends the
            # task. And a program that expects `done` never to return may run on into its own "not found".
            if not answer.strip() or (not bare and self.claimed_success and not success):
                return ""
        self.answer, self.claimed_success = answer, success
        if not form or bare or self.asked_in_turn:
            return ""
        self.asked_in_turn = self.meter.turns
        self.meter.turns -= 1  # the reply takes the place of this turn
        return form.request

    def expect(self, form: AnswerForm) -> None:
        """Record that the agent was told to answer in this form."""
        self.answer_form = form
        self._recorder.attempt = replace(self._recorder.attempt, told_answer_form=True)

    def note_that_it_was_asked(self) -> None:
        self._recorder.attempt = replace(self._recorder.attempt, asked_for_value=True)

    def end_with(self, fault: Fault) -> NoReturn:
        """End the attempt as a crash, which costs a turn, if the agent caused this fault. Otherwise raise it."""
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

    @contextmanager
    def _owning_faults(self) -> Iterator[None]:
        """A fault ends the attempt here, so that an agent can neither swallow it nor be blamed for it."""
        try:
            yield
        except Fault as fault:
            self.stop(StopReason.FAULT, fault)
