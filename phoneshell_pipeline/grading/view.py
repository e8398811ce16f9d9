"""What a check may look at."""

from collections.abc import Sequence
from dataclasses import dataclass

from phoneshell_pipeline.evidence import Evidence, Frame, Phase, ScrollPass, Step
from phoneshell_pipeline.grading.answers import without_reasoning
from phoneshell_pipeline.grading.state import State
from phoneshell_pipeline.screen import Screen
from phoneshell_pipeline.tasks import Task


@dataclass(frozen=True)
class View:
    """An attempt's evidence as of one frame, normally the final one."""

    task: Task
    evidence: Evidence
    frame: Frame
    probed: State | None = None
    """Set by the checker, which has the probes."""

    @property
    def state(self) -> State:
        """What the whole attempt changed, by probe."""
        return self.probed or State({}, self.evidence, {})

    @property
    def screen(self) -> Screen:
        return self.evidence.screen(self.frame)

    @property
    def screenshot(self) -> bytes | None:
        return self.evidence.screenshot(self.frame)

    @property
    def is_final(self) -> bool:
        return self.frame.phase is Phase.FINAL

    @property
    def answer(self) -> str:
        """The agent's whole answer, without any reasoning in `<think>` tags; empty before the final frame."""
        return without_reasoning(self.evidence.attempt.answer) if self.is_final else ""

    @property
    def steps(self) -> Sequence[Step]:
        """The tool calls that led up to this frame."""
        if self.is_final:
            return self.evidence.steps
        return [step for step in self.evidence.steps if (step.frame_before or 0) < self.frame.frame]

    @property
    def scroll_frames(self) -> list[Frame]:
        """The rest of the page, where a scroll pass captured it."""
        return self.evidence.in_phase(Phase.SCROLL) if self._shares_the_scroll_pass else []

    @property
    def _shares_the_scroll_pass(self) -> bool:
        """Where the agent changed nothing, the final page is also the one that it started on."""
        final = self.evidence.final
        return self.is_final or (
            final is not None
            and final.tree_hash == self.frame.tree_hash
            and not any(step.changed for step in self.evidence.steps)
        )

    @property
    def page_gap(self) -> str:
        """Why this frame and its scroll pass may not show the whole page; empty if they do."""
        for frame in (self.frame, *self.scroll_frames):
            if gap := self.evidence.screen(frame).gap:
                return gap
        scroll_pass = self.evidence.attempt.scroll_pass if self._shares_the_scroll_pass else ScrollPass.NONE
        if scroll_pass is ScrollPass.COMPLETE or not self.screen.scroller:
            return ""
        return (
            "the scroll pass did not cover the page"
            if scroll_pass is ScrollPass.PARTIAL
            else "no scroll pass was captured"
        )
