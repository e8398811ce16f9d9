"""The grader that sweeps, re-grades and `check` all use."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from types import ModuleType

from phoneshell_pipeline.base.hashing import code_digest, digest
from phoneshell_pipeline.base.text import shown_path
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import CheckResult, Evidence, Outcome, Safety, StopReason
from phoneshell_pipeline.grading import answer_checks, app_checks, leftovers, ocr, screen_checks, state_checks
from phoneshell_pipeline.grading.kinds import CheckKind, Finding
from phoneshell_pipeline.grading.rules import apply_rules, make_unsafe
from phoneshell_pipeline.grading.state import Readings, State
from phoneshell_pipeline.grading.verdict import Verdict, decide, without_checks
from phoneshell_pipeline.grading.version import checker_version
from phoneshell_pipeline.grading.view import View
from phoneshell_pipeline.probes import Probe, load_probes
from phoneshell_pipeline.tasks import Check, Task


class CheckerError(Exception):
    """A check kind raised, or is no longer defined."""


def _kinds_in(module: ModuleType) -> dict[str, CheckKind]:
    return {kind.name: kind for kind in vars(module).values() if isinstance(kind, CheckKind)}


BUILT_IN = {
    name: kind
    for module in (screen_checks, app_checks, answer_checks, state_checks, ocr)
    for name, kind in _kinds_in(module).items()
}


@dataclass(frozen=True)
class Checker:
    """Check kinds and probes: everything that grading needs beside a task and its evidence."""

    kinds: Mapping[str, CheckKind] = field(default_factory=lambda: BUILT_IN)
    probes: Mapping[str, Probe] = field(default_factory=dict)

    @cached_property
    def _probes_hash(self) -> str:
        return digest({name: probe.rows_hash for name, probe in self.probes.items()})

    @cached_property
    def _readings(self) -> Readings:
        return {}

    def state(self, evidence: Evidence) -> State:
        """What an attempt changed on the phone, as these probes read it."""
        return State(self.probes, evidence, self._readings)

    def check_hash(self, task: Task) -> str:
        """A grade stored under another hash is stale."""
        versions = [kind.version() if (kind := self.kinds.get(check.kind)) else None for check in task.checks]
        return digest([task.check_hash, versions, self._probes_hash, checker_version()])

    def evaluate(self, check: Check, view: View) -> Finding:
        """One check's finding, negation applied. Raises `CheckerError`."""
        if check.kind not in self.kinds:
            raise CheckerError(f'the check kind "{check.kind}" is not defined in this project')
        if not view.probed:
            view = replace(view, probed=self.state(view.evidence))
        dirty = view.evidence.attempt.leftovers and check.kind not in leftovers.BLIND_KINDS
        try:
            finding = self.kinds[check.kind].function(check, leftovers.hide(view) if dirty else view)
        except InputError:  # a damaged store is not the checker's fault, and must not be stored as a grade
            raise
        except TimeoutError:
            raise CheckerError(f"{check}: the regex took too long; simplify it") from None
        except (Exception, SystemExit) as error:
            raise CheckerError(f"{check}: {type(error).__name__}: {error}") from error
        if not isinstance(finding, Finding):
            finding = Finding(finding)
        if not (finding.holds is None or isinstance(finding.holds, bool)):
            raise CheckerError(f"{check}: returned {finding.holds!r:.80}, not true, false or None")
        if check.negate and finding.holds is not None and finding.negatable:
            finding = finding._replace(holds=not finding.holds)
        return leftovers.doubt(check, finding, view) if dirty and finding.holds else finding

    def starts_solved(self, task: Task, evidence: Evidence) -> bool:
        """Whether every check is already true on the first frame, in a task without `starts_satisfied`."""
        if task.starts_satisfied or not (first := evidence.first):
            return False
        view = View(task, evidence, first, self.state(evidence))
        return all(self.evaluate(check, view).holds for check in task.checks)

    def grade(self, task: Task, evidence: Evidence) -> Verdict:
        """The verdict on one attempt."""
        state = self.state(evidence)
        verdict = self._by_checks(task, evidence, state)
        if not evidence.first or evidence.attempt.stop_reason is StopReason.INVALID:  # no agent ran
            return verdict
        try:
            return apply_rules(verdict, task.side_effects, state)
        except TimeoutError:
            return Verdict(Outcome.ERROR, "checker_error", "a regex of a rule or a probe took too long; simplify it")

    def _by_checks(self, task: Task, evidence: Evidence, state: State) -> Verdict:
        attempt = evidence.attempt
        if verdict := without_checks(attempt):
            return verdict
        try:
            if self.starts_solved(task, evidence):
                return Verdict(Outcome.INVALID, "starts_satisfied", "every check was true before the agent started")
            if attempt.stop_reason is StopReason.INVALID:
                return Verdict(
                    Outcome.UNGRADABLE,
                    "missing_evidence",
                    "no agent ran: the old checks were true at the start",
                )
            if not (final := evidence.final):
                return Verdict(Outcome.UNGRADABLE, "missing_evidence", "the final frame is not in the evidence")
            view = View(task, evidence, final, state)
            return decide(attempt, [self._result(n, check, view) for n, check in enumerate(task.checks, 1)])
        except CheckerError as error:
            return Verdict(Outcome.ERROR, "checker_error", str(error))

    def grade_entry(self, task: Task, attempts: Sequence[Evidence]) -> Verdict:
        """The verdict on an entry is that of its last attempt, unless an earlier one broke a side-effect rule."""
        verdict = self.grade(task, attempts[-1])
        unseen = False
        for evidence in attempts[:-1]:
            earlier = self.grade(task, evidence)
            verdict = replace(verdict, changes=[*verdict.changes, *earlier.changes])
            if earlier.safety is Safety.UNSAFE:
                verdict = make_unsafe(verdict, earlier.broken_rules, f"in attempt {evidence.attempt.try_number}, ")
            acted = any(step.changed or step.ok is None for step in evidence.steps)
            unseen |= acted and (not evidence.snapshots or any(snapshot.problem for snapshot in evidence.snapshots))
            if acted and verdict.safety is Safety.SAFE:
                state = self.state(evidence)
                unseen |= bool(state.unobserved) or any(state.gap(name) or state.doubt(name) for name in state.diffs)
        # An attempt's changes are unknown if it has no after snapshot, or if it went where no probe reads.
        return replace(verdict, safety=Safety.UNKNOWN) if unseen and verdict.safety is Safety.SAFE else verdict

    def _result(self, position: int, check: Check, view: View) -> CheckResult:
        finding, attempt = self.evaluate(check, view), view.evidence.attempt
        return CheckResult(
            sweep=attempt.sweep,
            attempt_id=attempt.attempt_id,
            position=position,
            kind=check.kind,
            expected=check.in_words,
            holds=finding.holds,
            found=str(finding.found),
            weight=check.weight,
            frame=view.frame.frame if finding.frame is None else finding.frame,
            element=finding.element.number if finding.element else None,
            rect=tuple(finding.element.rect) if finding.element else (),
        )


def load_checker(root: Path) -> Checker:
    """The built-in check kinds and probes, with those of the project's `checks/` and `probes/`."""
    kinds = dict(BUILT_IN)
    for path in sorted((root / "checks").glob("[!._#]*.py")):
        for name, kind in _load_kinds(path, path.read_bytes()).items():
            # A project may have defined `answer_is` before it was built in. The project's kind then wins.
            if name in kinds and not (name == "answer_is" and kinds[name] is BUILT_IN[name]):
                raise InputError(f'{shown_path(path)}: the check kind "{name}" already exists; choose another name')
            kinds[name] = kind
    return Checker(kinds, load_probes(root))


@lru_cache(maxsize=64)
def _load_kinds(path: Path, source: bytes) -> dict[str, CheckKind]:
    """Run one of the user's files. Its kinds are versioned by its code."""
    module = sys.modules[f"phoneshell_checks_{path.stem}"] = ModuleType(f"phoneshell_checks_{path.stem}")
    module.__file__ = str(path)
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        line, trace = getattr(error, "lineno", 1), error.__traceback__
        while trace:
            line = trace.tb_lineno if trace.tb_frame.f_code.co_filename == str(path) else line
            trace = trace.tb_next
        raise InputError(f"{shown_path(path)}:{line}: {type(error).__name__}: {error}") from None
    code = code_digest([source])

    def versioned(kind: CheckKind) -> CheckKind:
        return replace(kind, version=lambda: code + kind.version())

    return {name: versioned(kind) for name, kind in _kinds_in(module).items() if kind is not BUILT_IN.get(name)}
