"""An attempt as the judge may see it. All evidence passes through here, without the agent's own account of it."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from phoneshell_pipeline.agents.pictures import shrink
from phoneshell_pipeline.errors import unknown_name_message
from phoneshell_pipeline.evidence import Effect, Evidence, Frame, Phase, Step
from phoneshell_pipeline.evidence.old_steps import arguments
from phoneshell_pipeline.grading.answers import without_reasoning
from phoneshell_pipeline.grading.causes import Cause
from phoneshell_pipeline.grading.state import State
from phoneshell_pipeline.probes import Probe, read_page
from phoneshell_pipeline.screen import Element, tidy
from phoneshell_pipeline.tasks import Action, Task

_MAX_TEXT = 400
_MAX_ANSWER = 4000
_ASKING = "what|which|who|whose|when|where|why|how|is|are|was|were|does|did"
_QUESTION = re.compile(rf"\btell me\b|(?:^|[.!?:;,] |\band )(?:{_ASKING})\b[^.!?]*\?", re.IGNORECASE)


def asks_a_question(task: Task) -> bool:
    """If the task asks no question, the answer is only the agent's account of its work, and the judge gets none."""
    return (
        any("answer" in check.kind for check in task.checks)
        or any(step.action is Action.ANSWER for step in task.solution)
        or bool(_QUESTION.search(task.instruction))
    )


class JudgeInputs:
    """Methods raise `ValueError`, worded for the judge, when asked for what is not there."""

    def __init__(self, task: Task, evidence: Evidence, probes: Mapping[str, Probe]) -> None:
        self._evidence, self._probes, self._state = evidence, probes, State(probes, evidence, {})
        self.instruction = task.instruction
        self.answer = without_reasoning(evidence.attempt.answer)[:_MAX_ANSWER] if asks_a_question(task) else None
        # `done`, or a call that was refused as malformed, never reached the phone, and may say the task is done.
        self.steps = {
            step.step: step for step in evidence.steps if step.effect is not Effect.READ or step.frame_after is not None
        }
        self.frames = self._state.actions.frames
        """The frames of the agent's own run, from the first to the final one."""

    @cached_property
    def content(self) -> list[Any]:
        """Everything that the judge could be shown, or its hash. It goes into the cache key."""
        return [
            self.instruction,
            self.answer,
            self.actions,
            [(f.phase, f.tree_hash, f.screenshot, f.app, f.alert, f.max_depth) for f in self._evidence.frames],
            [(one.probe, one.phase, one.frames, one.problem) for one in self._evidence.snapshots],
            {name: self._probes[name].rows_hash for name in self.snapshots},
        ]

    @cached_property
    def actions(self) -> list[dict[str, Any]]:
        return [_action(step) for step in self.steps.values()]

    @cached_property
    def snapshots(self) -> list[str]:
        """The probes that took a snapshot."""
        taken = {snapshot.probe for snapshot in self._evidence.snapshots}
        return [name for name in self._probes if name in taken]

    @property
    def inventory(self) -> dict[str, Any]:
        return {
            "frames": {phase: numbers for phase in Phase if (numbers := self._numbers(phase))},
            "snapshots": self.snapshots,
            "apps_in_which_no_snapshot_would_show_a_change": self._state.unobserved,
        }

    def frame(self, number: int) -> Frame:
        if not 0 <= number < len(self._evidence.frames):
            raise ValueError(f"there is no frame {number}; they run from 0 to {len(self._evidence.frames) - 1}")
        return self._evidence.frames[number]

    def screenshot(self, number: int) -> bytes | None:
        """None if none was taken, or it is pruned or damaged."""
        frame = self.frame(number)
        try:
            png = self._evidence.screenshot(frame)
            return shrink(png, (frame.width, frame.height)) if png and frame.width else None
        except OSError:
            return None

    def screen(self, number: int) -> list[object]:
        """A heading, then a line for each element that says something, in the tree's order."""
        frame = self.frame(number)
        screen = self._evidence.screen(frame)
        shown = {element.number for element in screen.shown}
        heading = {"app": frame.app, "page": screen.title, "alert": frame.alert, "incomplete": screen.gap}
        lines = (
            _line(element, element.is_control and screen.is_selected(element), element.number in shown)
            for element in screen.content
            if element.depth and element.type != "Key" and (element.label or element.value or element.is_control)
        )
        return [{key: value for key, value in heading.items() if value}, *lines]

    def search(self, text: str) -> list[dict[str, Any]]:
        found = []
        for frame in self._evidence.frames:
            screen = self._evidence.screen(frame)
            if hits := screen.find(text, among=screen.content):
                lines = [_line(hit, False, hit in screen.shown) for hit in hits[:3]]
                found.append({"frame": frame.frame, "phase": frame.phase, "elements": lines})
        return found

    def rows(self, probe_name: str, phase: Phase) -> list[object]:
        probe = self._probe(probe_name)
        found: list[object] = []
        for snapshot in self._evidence.snapshots:
            if snapshot.phase is phase and (page := probe.pages.get(snapshot.probe)):
                reading = read_page(probe, page, [self._evidence.screen(self.frame(n)) for n in snapshot.frames])
                problem = snapshot.problem or reading.problem
                extent = {"incomplete": problem} if problem else {"rows": len(reading.rows)}
                found += [{"page": page.name, "frames": snapshot.frames, **extent}, *reading.rows]
        return found or [{"incomplete": f"no snapshot was taken {phase} the attempt"}]

    def changes(self, probe_name: str) -> list[object]:
        """The rows that changed. It does not say whether the task's own rules allow the changes."""
        if not (diff := self._state.diffs.get(self._probe(probe_name).name)):
            return [{"probe": probe_name, "incomplete": "no snapshot was taken after the attempt"}]
        extent = {"incomplete": diff.gap} if diff.gap else {"changes": len(diff.changes)}
        return [
            {"probe": probe_name, **extent},
            *(
                {"change": change.kind, "before": change.before, "after": change.after}
                | ({"drift": "no action of the agent can explain it"} if cause is Cause.DRIFT else {})
                for change, cause in diff.changes
            ),
        ]

    def frames_behind(self, citation: str) -> list[int]:
        """The frames that a reviewer should look at to verify a citation."""
        kind, _, name = citation.partition(" ")
        if kind == "frame":
            return [int(name)]
        if kind == "step":
            step = self.steps[int(name)]
            return [number for number in (step.frame_before, step.frame_after) if number is not None]
        return [one.frames[0] for one in self._evidence.snapshots if one.probe == name and one.frames]

    def _probe(self, name: str) -> Probe:
        if name not in self.snapshots:
            raise ValueError(unknown_name_message("snapshot", name, self.snapshots))
        return self._probes[name]

    def _numbers(self, phase: Phase) -> str:
        numbers = [frame.frame for frame in self._evidence.in_phase(phase)]
        if len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1:
            return f"{numbers[0]} to {numbers[-1]}"
        return ", ".join(map(str, numbers))


def _action(step: Step) -> dict[str, Any]:
    given = {key: value for key, value in arguments(step).items() if value not in ("", None)}
    # The agent may count in pixels or thousandths, and the judge's pictures are in points.
    for key, points in zip(("x", "y", "to_x", "to_y"), step.path or (step.x, step.y), strict=False):
        if points is not None and isinstance(own := given.get(key), int | float) and own and abs(own - points) > 1:
            given[key] = round(points)
    action = {
        "step": step.step,
        "app": step.app,
        "tool": step.tool,
        "arguments": {key: value[:_MAX_TEXT] if isinstance(value, str) else value for key, value in given.items()},
        "touched": f"{step.target_type} {step.target[:_MAX_TEXT]}".strip(),
        "result": step.result[:_MAX_TEXT],
        "frame_before": step.frame_before,
        "frame_after": step.frame_after,
    }
    return {key: value for key, value in action.items() if value not in ("", None)}


def _line(element: Element, selected: bool, shown: bool) -> str:
    value = {True: "on", False: "off", None: element.value}[element.is_on if element.type == "Switch" else None]
    marks = {"selected": selected, "disabled": not element.enabled, "off screen": not shown}
    return (
        f"{element.type}: {tidy(element.text)[:_MAX_TEXT]}"
        + (f" = {tidy(value)[:_MAX_TEXT]}" if value and value != element.text else "")
        + "".join(f" [{mark}]" for mark, applies in marks.items() if applies)
    )
