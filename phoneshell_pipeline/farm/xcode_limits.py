"""Which tasks an Xcode Simulator cannot run. They are skipped, since that is neither a fault nor an agent's FAIL."""

from collections.abc import Callable, Mapping

from phoneshell_pipeline.evidence.proofs import Proof, ProofStep
from phoneshell_pipeline.farm.probe_checks import depends_on
from phoneshell_pipeline.probes import Probe
from phoneshell_pipeline.tasks import Action, Task


def beyond_a_simulator(
    task: Task, probes: Mapping[str, Probe], proofs: Mapping[str, Proof], lack_of: Callable[[str], str]
) -> str:
    """Why the task is skipped there; empty if it is not. `lack_of` says why an app cannot be used."""
    if any(step.action is Action.PRESS and step.value.startswith("volume") for step in (*task.setup, *task.solution)):
        return "an Xcode Simulator has no volume buttons"
    for probe in (probe for probe in probes.values() if depends_on(task, probe) and not probe.optional):
        if lack := lack_of(probe.app):
            return lack
        # For example, its Settings has no Wi-Fi. A FAIL could be graded and a PASS could not, which would be unfair.
        if (proof := proofs.get(probe.name)) and proof.failed == ProofStep.READ:
            return f"the {probe.name} probe cannot read this Xcode Simulator: {proof.problem}"
    return ""
