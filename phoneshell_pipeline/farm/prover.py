"""Proving a probe on a phone: add a row, see it, change its fields, see each change, delete it, and see it gone.

The proof runs as a small attempt, so it is graded as attempts are and undone as they are, even after a kill.
"""

from contextlib import suppress
from dataclasses import replace

from phoneshell_pipeline.agents import AttemptOver, Budget, ToolRunner, scripted
from phoneshell_pipeline.agents.allowed_apps import allows
from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.device import ActionFailed, DeviceInfo, Phone, health
from phoneshell_pipeline.device.recorder import Recorder
from phoneshell_pipeline.evidence import Attempt, Phase, StopReason
from phoneshell_pipeline.evidence.proofs import Proof, ProofStep
from phoneshell_pipeline.grading import Checker
from phoneshell_pipeline.grading.causes import Cause
from phoneshell_pipeline.phone_state.tracker import StateTracker
from phoneshell_pipeline.phone_state.undo_plan import ROW, is_named
from phoneshell_pipeline.probes import Probe, Row, diff, fits
from phoneshell_pipeline.probes.probe import ProofRecipe
from phoneshell_pipeline.screen import Match
from phoneshell_pipeline.tasks import ChangeKind, Check, Fixture, Task
from phoneshell_pipeline.tasks.checks import value_in_words

_SAMPLE_TEXT = "Probe Proof"
_BUDGET = Budget(turns=1000, seconds=3600)
_ATTEMPT = Attempt(
    sweep="proof", entry=0, task_id="proof", agent="", trial=1, attempt_id="proof.0000.1", stop_reason=StopReason.DONE
)


class Prover:
    """Needs a tracker that is open, with no attempt in progress. Any method may raise `RigFault`."""

    def __init__(self, phone: Phone, info: DeviceInfo, tracker: StateTracker) -> None:
        self._phone, self._info, self._tracker = phone, info, tracker
        self.step = ProofStep.READ
        """The current step."""
        self._passed: list[ProofStep] = []

    def prove(self, probe: Probe) -> Proof:
        self.step, self._passed = ProofStep.READ, []
        if self._tracker.pages_of(probe)[probe.name].problem:
            self._tracker.read_again(probe)
        pages = self._tracker.pages_of(probe)
        # Only the first page must be readable. Any other affects only the attempts that may have changed it.
        failure = (self.step, problem) if (problem := pages[probe.name].problem) else None
        if not failure:
            self._passed.append(self.step)
            rows = [row for page in pages.values() for row in page.rows]
            if allows(self._phone.device, probe.app) and (recipe := _recipe(probe, rows)):
                failure = self._write(probe, recipe)
        if failure:
            health.prove_input(self._phone)  # a dead phone is the rig's fault, and not the probe's
        failed, problem = failure or ("", "")
        return Proof(
            sweep="",
            device=self._phone.device.name,
            probe=probe.name,
            probe_hash=probe.file_hash,
            ios_version=self._info.ios_version,
            locale=self._info.locale,
            made_at=now(),
            passed=tuple(self._passed),
            failed=failed,
            problem=problem,
        )

    def _write(self, probe: Probe, recipe: ProofRecipe) -> tuple[ProofStep, str] | None:
        """The step that failed, and why."""
        tracker, failure = self._tracker, None
        before = tracker.pages_of(probe)[probe.name].rows
        fixtures = () if probe.expect else (Fixture(probe=probe.name, row=recipe.row),)
        checks = (Check(kind="state_changed", probe=probe.name),)
        task = Task(id="proof", name="proof", instruction="-", fixtures=fixtures, checks=checks)
        recorder = Recorder(replace(_ATTEMPT, leftovers=tracker.leftovers), self._info)
        try:
            self.step = ProofStep.ADD
            tracker.prepare(task, recorder)
            self._passed += [self.step] if fixtures else []
            if recipe.steps:
                self.step = ProofStep.CHANGE
                self._change(probe, recipe, recorder)
                self._passed.append(self.step)
        except ActionFailed as error:
            failure = self.step, str(error)
        self.step = ProofStep.RESTORE if probe.expect else ProofStep.DELETE
        with suppress(ActionFailed):
            self._phone.terminate(probe.app)  # it may be in the middle of a form
        tracker.clean(task, recorder.evidence)
        own = (each for each in tracker.leftovers if each.startswith((f"{probe.name}: ", f"{probe.name}/")))
        left = [each for each in own if each not in recorder.attempt.leftovers]
        if probe.harmless:  # such a row is never listed as a leftover
            left += (change.in_words for change in diff(probe, before, tracker.pages_of(probe)[probe.name].rows))
        if left:
            return self.step, f"it left {'; '.join(left)}"
        self._passed += [] if failure else [self.step]
        return failure

    def _change(self, probe: Probe, recipe: ProofRecipe, recorder: Recorder) -> None:
        """Raises `ActionFailed` unless grading finds exactly this change, and attributes it to these steps."""
        self._tracker.show(probe)
        recorder.add_frame(Phase.FIRST, first := self._phone.frame(visibility=True))
        tools = ToolRunner(self._phone, recorder, first, _BUDGET)
        with suppress(AttemptOver):
            scripted.play_until_one_fails(recipe.steps, tools)
        if tools.fault:
            raise tools.fault
        if missed := next((step for step in recorder.steps if step.ok is False), None):
            raise ActionFailed(f"{missed.tool} {missed.arguments}: {missed.result}")
        recorder.add_frame(Phase.FINAL, self._phone.frame(visibility=True))
        self._tracker.capture()

        state = Checker(probes={probe.name: probe}).state(recorder.evidence)
        if gap := state.gap(probe.name) or state.doubt(probe.name):
            raise ActionFailed(gap)
        own = [change for change, cause in state.diffs[probe.name].changes if cause is not Cause.DRIFT]
        named = {name: text for name, text in recipe.row.items() if name in probe.key}
        wanted = named | recipe.then
        if [(c.kind, fits(probe, c.after, wanted, Match.CONTAINS)) for c in own] != [(ChangeKind.CHANGED, True)]:
            seen = "; ".join(change.in_words for change in own) or "no change"
            raise ActionFailed(f"it should have seen a row change to {value_in_words(wanted)}, and saw {seen}")


def can_be_proven(probe: Probe, tracker: StateTracker) -> bool:
    """An app that is not installed, or that keeps nothing, has nothing to prove."""
    return not probe.keeps_nothing and not any(page.missing_app for page in tracker.pages_of(probe).values())


def _recipe(probe: Probe, rows: list[Row]) -> ProofRecipe | None:
    """None where the probe cannot write, or could not be sure of undoing it on the phone as it is now."""
    recipe = probe.proof or ProofRecipe(row={probe.typed: _SAMPLE_TEXT})
    if probe.expect:
        return (
            recipe if recipe.steps and (not recipe.row or any(fits(probe, row, recipe.row) for row in rows)) else None
        )
    try:
        probe.check_fixture(recipe.row)
    except ValueError:
        return None
    names_its_row = any(ROW in step.texts for step in probe.delete)
    crowded = any(is_named(probe, row, recipe.row) for row in rows) if names_its_row else bool(rows)
    return None if crowded and ChangeKind.ADDED not in probe.harmless else recipe
