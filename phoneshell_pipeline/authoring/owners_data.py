"""Finding what a draft would give away about the phone's owner: their rows, and a password that was typed."""

from collections.abc import Iterator, Sequence

from phoneshell_pipeline.evidence import Evidence, Phase
from phoneshell_pipeline.grading.actions import is_typing
from phoneshell_pipeline.grading.state import State
from phoneshell_pipeline.probes import Probe, Row, fits, key_of, read_page
from phoneshell_pipeline.screen import Match, matches
from phoneshell_pipeline.tasks import Check, Fixture, TaskStep


def rows_before(probe: Probe, evidence: Evidence) -> list[Row]:
    """The rows that the probe's own page listed before the agent began. Empty if the page was not read."""
    for snapshot in evidence.snapshots:
        if (snapshot.probe, snapshot.phase) == (probe.name, Phase.BEFORE) and not snapshot.problem:
            return read_page(probe, probe, [evidence.screen(evidence.frames[n]) for n in snapshot.frames]).rows
    return []


def owners_data(
    evidence: Evidence, state: State, fixtures: Sequence[Fixture], steps: Sequence[TaskStep], checks: Sequence[Check]
) -> list[str]:
    """One sentence for each kind of private data that these steps and checks quote."""
    texts = [text for step in steps for text in step.texts]
    texts += [text for check in checks for text in (check.text, check.value, *check.row.values())]
    found = [
        f'it names "{name}", which was already among the phone\'s {probe}; '
        "another phone needs a fixture for it, and it may be private"
        for probe, name in owners_rows(evidence, state, fixtures, texts)
    ]
    typed_on = (evidence.frames[step.frame_before or 0] for step in evidence.steps if is_typing(step))
    if any(evidence.screen(frame).of_type("SecureTextField") for frame in typed_on):
        found.append("text was typed on a page with a password field, and the solution has it in plain text")
    return found


def owners_rows(
    evidence: Evidence, state: State, fixtures: Sequence[Fixture], texts: Sequence[str]
) -> Iterator[tuple[str, str]]:
    """The probe and the name of each row that these texts quote, that was there before and that no fixture made."""
    for name in state.diffs:
        probe = state.probes[name]
        if probe.expect or probe.harmless or probe.transient:  # settings, tabs and timers are nobody's data
            continue
        made = [_naming(probe, fixture.row) for fixture in fixtures if fixture.probe == name]
        rows = [row for row in rows_before(probe, evidence) if not any(fits(probe, row, each) for each in made)]
        for key in dict.fromkeys(key_of(probe, row) for row in rows):
            if all(any(matches(part, text, Match.WORD) for text in texts) for part in key):
                yield name, ", ".join(key)


def _naming(probe: Probe, row: Row) -> Row:
    return {field: text for field, text in row.items() if field in probe.key} or row
