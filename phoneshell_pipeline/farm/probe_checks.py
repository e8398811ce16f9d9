"""The doctor's look at each probe: the rows that it reads, its proof, and the screens of a proof that failed."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.base.text import shown_path
from phoneshell_pipeline.device import DeviceInfo, Phone
from phoneshell_pipeline.errors import plural
from phoneshell_pipeline.evidence.device_kind import DeviceKind
from phoneshell_pipeline.evidence.proofs import Proof, ProofStep
from phoneshell_pipeline.farm.diagnosis import Severity
from phoneshell_pipeline.farm.proofs import ProofFile
from phoneshell_pipeline.farm.prover import Prover, can_be_proven
from phoneshell_pipeline.phone_state.tracker import StateTracker
from phoneshell_pipeline.probes import Probe, Row
from phoneshell_pipeline.probes.probe import BUILT_IN
from phoneshell_pipeline.screen import Screen
from phoneshell_pipeline.tasks import Task

_SHOWN_ROWS = 5
_SAVED_SCREENS = 8


@dataclass(frozen=True)
class ProbeChecks:
    phone: Phone
    info: DeviceInfo
    tracker: StateTracker
    proofs: ProofFile
    tasks: Sequence[Task]
    screens: Path
    """Where to save screens."""

    def check(self, probe: Probe) -> tuple[Severity, str, str]:
        """What was found, and the next step."""
        if probe.keeps_nothing:
            return Severity.OK, "its app keeps nothing to read", ""
        pages = self.tracker.pages_of(probe)
        if not can_be_proven(probe, self.tracker):
            if self.info.kind is DeviceKind.XCODE_SIMULATOR:
                return Severity.SKIPPED, f"this Xcode Simulator has no {probe.app}, so its tasks are skipped", ""
            return (
                Severity.WARNING,
                pages[probe.name].problem,
                "install it, or tasks that use it are skipped on this phone",
            )
        proof, seen = self._prove(probe)
        self.proofs.keep(proof)
        pages = self.tracker.pages_of(probe)
        read = _in_words([row for page in pages.values() for row in page.rows])
        remedy = "open the app once by hand, past any welcome screen. If its labels differ from the probe's, " + (
            f"copy {BUILT_IN / probe.name}.yaml into the project's probes/ and correct it"
            if probe.is_built_in
            else "correct its file in the project's probes/"
        )
        if proof.failed:
            found = [proof.failure, *[read] * bool(proof.passed), self._save(probe, seen), self._affected(probe)]
            severity = Severity.WARNING if probe.optional else Severity.PROBLEM
            return severity, "\n".join(filter(None, found)), remedy
        if unread := [f"{name} cannot be read: {page.problem}" for name, page in pages.items() if page.problem]:
            return Severity.WARNING, "\n".join([f"proven ({', '.join(proof.passed)}), but", *unread, read]), remedy
        return Severity.OK, f"proven ({', '.join(proof.passed)}); {read}", ""

    def _prove(self, probe: Probe) -> tuple[Proof, list[tuple[Screen, bytes]]]:
        """The proof, and the last screens of the step that failed."""
        prover = Prover(self.phone, self.info, self.tracker)
        seen: dict[ProofStep, dict[str, tuple[Screen, bytes]]] = {}

        def keep(screen: Screen) -> None:
            if screen.source not in (kept := seen.setdefault(prover.step, {})):
                kept[screen.source] = screen, self.phone.screenshot()

        usual, self.phone.on_screen = self.phone.on_screen, keep
        try:
            proof = prover.prove(probe)
        finally:
            self.phone.on_screen = usual
        return proof, list(seen.get(ProofStep(proof.failed), {}).values())[-_SAVED_SCREENS:] if proof.failed else []

    def _save(self, probe: Probe, seen: list[tuple[Screen, bytes]]) -> str:
        folder = self.screens / f"{self.phone.device.name}-{probe.name}-{now():%Y%m%d-%H%M%S}"
        for number, (screen, png) in enumerate(seen, 1):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{number}.json").write_text(screen.source, encoding="utf-8")
            (folder / f"{number}.png").write_bytes(png)
        return f"its screens are in {shown_path(folder)}" if seen else ""

    def _affected(self, probe: Probe) -> str:
        ids = [task.id for task in self.tasks if depends_on(task, probe)]
        return f"it affects {plural(len(ids), 'task')}: {', '.join(ids)}" if ids else ""


def depends_on(task: Task, probe: Probe) -> bool:
    guarded = task.side_effects is not None and probe.app in task.apps
    return guarded or probe.name in [*(check.probe for check in task.checks), *(row.probe for row in task.fixtures)]


def _in_words(rows: Sequence[Row]) -> str:
    lines = [f"  {', '.join(f'{name}: {text}' for name, text in row.items() if text)}" for row in rows[:_SHOWN_ROWS]]
    more = [f"  and {len(rows) - _SHOWN_ROWS} more"] * (len(rows) > _SHOWN_ROWS)
    return "\n".join([f"rows read: {len(rows)}", *lines, *more])
