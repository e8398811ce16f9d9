"""Everything captured in one attempt."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from phoneshell_pipeline.evidence.old_steps import with_effect
from phoneshell_pipeline.evidence.records import Attempt, Frame, Phase, Snapshot, Step, Turn
from phoneshell_pipeline.screen import Screen


def tree_hash(source: str) -> str:
    return hashlib.sha256(source.encode()).hexdigest()[:32]


def screenshot_path(png: bytes) -> str:
    name = hashlib.sha256(png).hexdigest()[:32]
    return f"screenshots/{name[:2]}/{name}.png"


def _nothing(_: str) -> None:
    return None


@dataclass(frozen=True)
class Evidence:
    """All that grading may look at. Trees and screenshots are fetched only when asked for."""

    attempt: Attempt
    frames: Sequence[Frame] = ()
    """In order, so that `frames[n].frame == n`."""
    steps: Sequence[Step] = ()
    """Each has its `effect`, however old the sweep."""
    snapshots: Sequence[Snapshot] = ()
    turns: Sequence[Turn] = ()
    read_tree: Callable[[str], str | None] = _nothing
    """A page source by its hash; None if it is gone."""
    read_screenshot: Callable[[str], bytes | None] = _nothing
    """A PNG by its path; None if it is gone."""
    screens: dict[str, Screen] = field(default_factory=dict, compare=False, repr=False)
    """Trees already parsed, by hash."""
    recall: "ScreenLookup | None" = field(default=None, compare=False, repr=False)
    """A quicker way to a frame's screen than `parsed`."""

    def __post_init__(self) -> None:
        if not all(step.effect for step in self.steps):
            object.__setattr__(self, "steps", list(map(with_effect, self.steps)))

    def in_phase(self, phase: Phase) -> list[Frame]:
        return [frame for frame in self.frames if frame.phase is phase]

    @property
    def first(self) -> Frame | None:
        return next(iter(self.in_phase(Phase.FIRST)), None)

    @property
    def final(self) -> Frame | None:
        return next(iter(self.in_phase(Phase.FINAL)), None)

    def screen(self, frame: Frame) -> Screen:
        """A frame's tree. One that was never read, or is gone, is a screen with a `problem`."""
        if (screen := self.screens.get(frame.tree_hash)) and screen.max_depth == frame.max_depth:
            return screen
        if screen := (self.recall or Evidence.parsed)(self, frame) if frame.tree_hash else None:
            self.screens[frame.tree_hash] = screen
            return screen
        screen = Screen("", frame.max_depth)
        screen.problem = f"the tree of frame {frame.frame} is not in the evidence"
        return screen

    def parsed(self, frame: Frame) -> Screen | None:
        source = self.read_tree(frame.tree_hash)
        return None if source is None else Screen(source, frame.max_depth)

    def screenshot(self, frame: Frame) -> bytes | None:
        return self.read_screenshot(frame.screenshot) if frame.screenshot else None


ScreenLookup = Callable[[Evidence, Frame], Screen | None]
