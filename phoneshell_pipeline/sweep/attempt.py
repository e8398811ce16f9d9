"""One attempt, from setup to the after snapshot. It stores no grade, and asks the grader only what else to capture."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import orjson

from phoneshell_pipeline.agents import AgentFault, AttemptOver, Budget, ToolRunner, build_agent
from phoneshell_pipeline.agents.build import Agent
from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.base.disk import is_disk_full
from phoneshell_pipeline.device import ActionFailed, DeviceInfo, LiveFrame, Phone, health, perform
from phoneshell_pipeline.device.apps import SPRINGBOARD, SYSTEM_APPS
from phoneshell_pipeline.device.phone import NotInstalled
from phoneshell_pipeline.device.recorder import Recorder
from phoneshell_pipeline.errors import Answers, Fault, FaultReason, Interrupted, RigFault
from phoneshell_pipeline.evidence import (
    Attempt,
    Effect,
    Evidence,
    Outcome,
    Phase,
    PlanEntry,
    ScrollPass,
    Step,
    StopReason,
    attempt_id,
)
from phoneshell_pipeline.evidence.budgets import count_actions
from phoneshell_pipeline.evidence.overhead import Purpose
from phoneshell_pipeline.farm.stop import Stop
from phoneshell_pipeline.grading import Checker, Verdict
from phoneshell_pipeline.grading.screen_checks import reads_whole_page
from phoneshell_pipeline.phone_state.tracker import StateTracker
from phoneshell_pipeline.screen import matches, tidy
from phoneshell_pipeline.sweep.plan import Plan
from phoneshell_pipeline.sweep.scroll_pass import scroll_pass

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class AttemptContext:
    """A leased phone, and all that an attempt on it needs."""

    phone: Phone
    info: DeviceInfo
    tracker: StateTracker
    plan: Plan
    checker: Checker
    root: Path
    spend: Callable[[float], None]
    stop: Stop
    unproven: tuple[str, ...]
    wrap_agent: Callable[[Agent], Agent]


class AttemptRunner:
    def __init__(
        self, context: AttemptContext, entry: PlanEntry, try_number: int, reflects: str = "", findings: str = ""
    ) -> None:
        self._context, self._phone, self._entry = context, context.phone, entry
        self.task, self._spec = context.plan.task_for(entry), context.plan.agents[entry.agent]
        self._instruction = f"{self.task.instruction}\n\n{findings}".strip()
        self._snapshots_due = self._result_stands = False
        self._timing = context.phone.overhead.timing
        self._sessions_lost = context.phone.sessions_lost
        self.fault: Fault | None = None
        attempt = Attempt(
            **vars(entry),
            attempt_id=attempt_id(entry.sweep, entry.entry, try_number),
            try_number=try_number,
            reflects=reflects,
            run_hash=self.task.run_hash,
            device=context.phone.device.name,
            started_at=now(),
            stop_reason=StopReason.INVALID,
            leftovers=context.tracker.leftovers,
            unproven=context.unproven,
            device_kind=context.info.kind,
            scripted=self._spec.scripted,
            ios_version=context.info.ios_version,
            wda_version=context.info.wda_version,
            wda_settings=orjson.dumps(context.phone.driver.settings).decode(),
            locale=context.info.locale,
            time_zone=context.info.time_zone,
        )
        self._recorder = Recorder(attempt, context.info)

    @property
    def evidence(self) -> Evidence:
        return self._recorder.evidence

    def verdict(self) -> Verdict:
        return self._context.checker.grade(self.task, self.evidence)

    def run(self) -> None:
        """Run the attempt. If anything breaks, the fault is recorded with the evidence captured so far.

        It raises only `NotInstalled`, and the error of a full disk.
        """
        try:
            self._set_up()
            if self._run_agent():
                with self._context.stop.deferred():  # a stop now would give a FAIL a second chance
                    self._look_at_the_result()
        except NotInstalled:
            raise
        except Interrupted:
            self.fault = Fault(FaultReason.INTERRUPTED, "the sweep was stopped")
        except Fault as fault:
            self.fault = fault
        except Exception as error:  # a bug of ours is a fault too, and never the agent's FAIL
            if is_disk_full(error):  # the fault could not be stored
                raise
            log.exception("%s broke", self._recorder.attempt.attempt_id)
            self.fault = RigFault(FaultReason.INTERNAL_ERROR, f"{type(error).__name__}: {error}")
        if self.fault and not self._is_decided_in_spite_of(self.fault):
            self._record_fault(self.fault)
        self._note(events=self._phone.take_events(), overhead=self._phone.overhead.take())

    def end_apps(self, but: str = "") -> None:
        """Close this attempt's apps, so that the next one does not start on a page, sheet or prompt left open."""
        spared = ("", but, *SYSTEM_APPS)
        for app in dict.fromkeys(frame.app for frame in self._recorder.frames if frame.app not in spared):
            with suppress(ActionFailed):
                self._phone.terminate(app)

    def _note(self, **columns: Any) -> None:
        self._recorder.attempt = replace(self._recorder.attempt, **columns)

    def _frame(self, phase: Phase) -> LiveFrame:
        named = (check.app or check.text for check in self.task.checks if check.kind in ("app_state", "foreground_app"))
        with self._timing(Purpose.FRAMES):
            live = self._phone.frame(visibility=True, apps=dict.fromkeys([*self.task.apps, *named]))
        self._recorder.add_frame(phase, live)
        return live

    def _partial_frame(self, phase: Phase) -> None:
        with self._timing(Purpose.FRAMES):
            self._recorder.add_frame(phase, self._phone.partial_frame())

    def _set_up(self) -> None:
        try:
            with self._timing(Purpose.FIXTURES):
                self._context.tracker.prepare(self.task, self._recorder)
            with self._timing(Purpose.SETUP), self._phone.routine():
                perform(self._phone, self.task.setup)
        except NotInstalled:
            raise
        except ActionFailed as failure:
            self._partial_frame(Phase.FAULT)
            self._rule_out_the_rig()
            raise Fault(FaultReason.SETUP_FAILED, str(failure)) from None

    def _run_agent(self) -> bool:
        """Whether there is a result to look at."""
        context, task = self._context, self.task
        first = self._frame(Phase.FIRST)
        if self._phone.sessions_lost > self._sessions_lost:
            raise RigFault(FaultReason.SESSION_LOST, "the session was lost during setup, which may have undone it")
        if self.verdict().outcome is Outcome.INVALID:
            return False
        budget = Budget(
            context.plan.settings.turns_for(task),
            task.timeout_seconds * context.plan.settings.time_scale,
            self._spec.max_cost_usd,
            context.plan.settings.device_allowance_seconds,
            self._spec.max_calls_per_turn,
        )
        agent = context.wrap_agent(build_agent(self._spec, self._entry, task, context.root))
        tools = ToolRunner(self._phone, self._recorder, first, budget, context.spend)
        self._snapshots_due, self._phone.input_ignored = True, False
        try:
            with suppress(AttemptOver):
                agent(self._instruction, tools)
                tools.check()
        finally:
            self._note_agent(tools)
        if tools.fault:
            raise tools.fault
        return True

    def _note_agent(self, tools: ToolRunner) -> None:
        turns = self._recorder.turns

        def total(column: str) -> Any:
            values = [getattr(turn, column) for turn in turns]
            return sum(values) if values and None not in values else None

        if tools.crash:
            self._note(fault=tools.crash.reason.value, detail=tools.crash.detail)
        self._note(
            stop_reason=tools.stop_reason or StopReason.DONE,
            turns=tools.meter.turns,
            actions=count_actions(self._recorder.steps),
            seconds=tools.meter.seconds,
            model_seconds=tools.meter.model_seconds,
            device_seconds=tools.meter.device_seconds,
            waiting_seconds=tools.meter.waiting_seconds,
            answer=tools.answer,
            claimed_success=tools.claimed_success,
            served_model=turns[-1].served_model if turns else "",
            input_tokens=total("input_tokens"),
            output_tokens=total("output_tokens"),
            cost_usd=0.0 if self._spec.scripted else total("cost_usd"),
        )

    def _look_at_the_result(self) -> None:
        phone = self._phone
        if self._recorder.attempt.stop_reason is StopReason.LOCKED_PHONE:
            self._partial_frame(Phase.FINAL)
            with suppress(RigFault):  # the agent locked it, so this stays a FAIL even if it cannot be unlocked
                phone.unlock()
                self._take_snapshots()
            return
        phone.invalidate_screen()
        final = self._frame(Phase.FINAL)
        self._rule_out_a_restart()
        self._rule_out_what_the_frames_show(final)
        # An action that did nothing may mean that input is dead. It can be the last part of a step that did something,
        # such as Return after typing.
        ignored = phone.input_ignored or any(
            not step.changed for step in filter(_tried_the_phone, self._recorder.steps)
        )
        self._result_stands = not (ignored or final.alert)
        on_screen = [check for check in self.verdict().checks if self.task.checks[check.position - 1].probe == ""]
        scrolls = any(map(reads_whole_page, self.task.checks)) or not all(check.holds for check in on_screen)
        if scrolls := scrolls and bool(final.screen.scroller):
            with self._timing(Purpose.SCROLL_PASS):
                self._note(scroll_pass=scroll_pass(phone, self._recorder, final))
        phone.touch_worked = False
        self._take_snapshots()
        # If the last touch of the snapshots worked, input is alive and no prompt is in the way.
        in_doubt = not phone.touch_worked and (scrolls or ignored or self.verdict().outcome is not Outcome.PASS)
        if in_doubt or final.alert:
            self._rule_out_the_rig()
        if ignored:
            with self._timing(Purpose.RIG_CHECK):
                self._rule_out_a_missing_app()

    def _rule_out_a_restart(self) -> None:
        """Reads need no session, so they still work after a restart of WebDriverAgent took the app off the screen."""
        phone, frames = self._phone, self._recorder.frames
        idle = [
            (frames[step.frame_before or 0], frames[step.frame_after])
            for step in self._recorder.steps
            if step.effect is Effect.READ and step.frame_after is not None
        ]
        if any(before.app != after.app for before, after in (*idle, frames[-2:])):
            phone.run_state(SPRINGBOARD)  # only a call that needs the session shows that it has gone
            if phone.sessions_lost > self._sessions_lost:
                raise RigFault(FaultReason.SESSION_LOST, "the session was lost, and the app in front changed by itself")

    def _rule_out_what_the_frames_show(self, final: LiveFrame) -> None:
        """Raise for a fault that the frames show, even in a PASS: repeating only the FAILs would favour the agent."""
        evidence = self.evidence
        for frame in evidence.frames:
            known = any(matches(prompt.text, frame.alert) for prompt in self._phone.device.prompts)
            # An app's own alert may use the same words, but it is in the app's own tree.
            if known and (frame.app == SPRINGBOARD or not evidence.screen(frame).of_type("Alert", "Sheet")):
                raise RigFault(FaultReason.SYSTEM_PROMPT, f'a prompt got in the way: "{tidy(frame.alert)}"')
        # A list's scroll bar follows its last row, so a list that loses both with no action has been cut short.
        last, shown = evidence.screen(evidence.frames[-2]), final.screen
        lost_bar = last.scrolled_share is not None and shown.scroller and shown.scrolled_share is None
        if lost_bar and last.title == shown.title and len(shown.of_type("Cell")) < len(last.of_type("Cell")):
            raise RigFault(FaultReason.UNREADABLE_SCREEN, "the final tree has lost the end of its list")

    def _rule_out_a_missing_app(self) -> None:
        for app in set(self.task.apps) - {frame.app for frame in self._recorder.frames}:
            try:
                self._phone.launch(app)
                self._phone.terminate(app)
            except ActionFailed as failure:
                raise RigFault(FaultReason.APP_MISSING, str(failure)) from None

    def _take_snapshots(self) -> None:
        self._snapshots_due = False
        with self._timing(Purpose.SNAPSHOTS):
            self._context.tracker.capture()

    def _rule_out_the_rig(self) -> None:
        with self._timing(Purpose.RIG_CHECK):
            self.end_apps()
            health.prove_input(self._phone)

    def _is_decided_in_spite_of(self, fault: Fault) -> bool:
        """If the phone fails after the final screen was saved, a verdict that the evidence gives is kept."""
        if not self._result_stands or not fault.reason.policy.scored_if_late:
            return False
        if self._recorder.attempt.scroll_pass is ScrollPass.COMPLETE:  # input may have been dead at its last drag
            self._note(scroll_pass=ScrollPass.PARTIAL)
        if decided := self.verdict().outcome.scored:
            self._phone.events.append(f"after the final frame: {fault}")
        return decided

    def _record_fault(self, fault: Fault) -> None:
        retry_at = (fault.retry_at or (now() if fault.fatal else None)) if isinstance(fault, AgentFault) else None
        self._note(stop_reason=StopReason.FAULT, fault=fault.reason.value, detail=fault.detail, retry_at=retry_at)
        answers = fault.reason.policy.answers
        if answers < Answers.READS or fault.reason is FaultReason.SETUP_FAILED:  # setup saved its own frame
            return
        self._phone.invalidate_screen()
        self._partial_frame(Phase.FAULT)
        # Harm that an agent did before the fault still counts.
        if self._snapshots_due and answers is Answers.ACTIONS:
            with suppress(Fault, Interrupted):
                self._phone.unlock()
                self._take_snapshots()


def _tried_the_phone(step: Step) -> bool:
    """It sent an action, or it failed on the phone before it could."""
    return step.effect is not Effect.READ or (step.ok is False and step.frame_after is not None)
