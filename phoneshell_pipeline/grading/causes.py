"""Whether the action log explains a change.

A likely cause is enough for grading to blame the agent. Cleanup deletes a row only for a sure one.
"""

from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from enum import StrEnum

from phoneshell_pipeline.evidence import Step
from phoneshell_pipeline.grading.actions import Actions, is_opaque, is_typing, tapped, typed_lines
from phoneshell_pipeline.grading.touches import acting, labels
from phoneshell_pipeline.probes import Change, Probe
from phoneshell_pipeline.screen import fold
from phoneshell_pipeline.tasks import ChangeKind

_AUTOCORRECTED = 0.75


class Cause(StrEnum):
    SURE = "sure"
    """A touch that the probe knows to make such a change."""
    LIKELY = "likely"
    """Any other touch that could have made the change."""
    DRIFT = "drift"
    """The agent only navigated in the app. Or the row is new, and the agent only typed other rows there."""


def explain(probe: Probe, changes: Sequence[Change], actions: Actions) -> list[Cause]:
    """The cause of each change."""
    if not (steps := acting(probe, actions) if changes else []):
        return [Cause.DRIFT] * len(changes)
    # What a link or an unknown effect did cannot be seen, so it is a likely cause of any change and never a sure one.
    unseen = any(map(is_opaque, steps)) or (bool(actions.in_overlays) and not probe.typed)
    recognised = labels(probe.add)
    unrecognised = any(not is_typing(step) and fold(tapped(step)) not in recognised for step in steps)
    steps = [step for step in steps if not is_opaque(step)]
    typing = bool(probe.typed) and any(map(is_typing, steps))
    written = _written(probe, changes, steps) if probe.typed else {}
    kinds = Counter(change.kind for change in changes)

    def cause(number: int, change: Change) -> Cause:
        taps = causing_taps(probe, change, steps)
        if change.kind is not ChangeKind.ADDED:
            sure, likely = bool(_naming(change, taps) if actions.disturbed and probe.expect else taps), True
        elif probe.typed:
            renamed = typing and kinds[ChangeKind.REMOVED] > 0
            pasted = bool(taps) and ChangeKind.ADDED in probe.causes
            sure, likely = written.get(number) is Cause.SURE, number in written or renamed or pasted or unrecognised
        else:  # one tap on Save makes one row, so with more rows than taps, any may be someone else's
            rivals = sum(
                other.kind is ChangeKind.ADDED and causing_taps(probe, other, steps) == taps for other in changes
            )
            # Save also ends an edit, so the agent must have started a new row just as often.
            openers = labels(probe.add[:1])
            opened = sum(fold(tapped(step)) in openers for step in steps) if openers else rivals
            sure, likely = min(len(taps), opened) >= rivals, True
        return Cause.SURE if sure else Cause.LIKELY if likely or unseen else Cause.DRIFT

    return [cause(number, change) for number, change in enumerate(changes)]


def _naming(change: Change, steps: list[Step]) -> list[Step]:
    return [step for step in steps if fold(tapped(step)) in map(fold, change.row.values())]


def causing_taps(probe: Probe, change: Change, steps: list[Step]) -> list[Step]:
    """The taps that the probe knows to make such a change; all the steps if it knows of none."""
    if change.kind not in probe.causes:
        return steps
    known = [
        fold(change.row.get(label.strip("{}"), "") if label[:1] == "{" else label)
        for label in probe.causes[change.kind]
    ]
    return [
        step
        for step in steps
        if (step.changed or step.ok is None)
        and any(
            f"{fold(tapped(step))},".startswith(f"{label},") or label == fold(step.target_type)
            for label in known
            if label
        )
    ]


def _written(probe: Probe, changes: Sequence[Change], steps: list[Step]) -> dict[int, Cause]:
    """The additions that typing explains, by their place. Each typed line explains one row only."""
    lines, found = typed_lines(steps), {}
    added = {n: fold(c.after.get(probe.typed, "")).split() for n, c in enumerate(changes) if c.kind is ChangeKind.ADDED}
    for number in sorted(added, key=lambda number: -len(added[number])):
        rest, missing = _spend(lines, added[number])
        if added[number] and not missing:
            found[number], lines = Cause.SURE, rest
            for name in changes[number].after.keys() - {probe.typed}:
                lines, _ = _spend(lines, fold(changes[number].after[name]).split())
    left = [word for line in lines for word in line]
    for number, words in added.items():
        near = [
            any(typed in word for typed in left) or get_close_matches(word, left, 1, _AUTOCORRECTED) for word in words
        ]
        if number not in found and 2 * sum(map(bool, near)) >= len(words):
            found[number] = Cause.LIKELY
    return found


def _spend(lines: list[list[str]], words: list[str]) -> tuple[list[list[str]], Counter[str]]:
    """Make up the words from whole lines, in any order. Returns the unused lines, and the words that none supplied."""
    missing, unused = Counter(words), []
    for line in sorted(lines, key=len, reverse=True):
        if Counter(line) <= missing:
            missing -= Counter(line)
        else:
            unused.append(line)
    return unused, missing
