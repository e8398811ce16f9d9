"""Collecting one attempt's evidence while it happens."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from phoneshell_pipeline.device import DeviceInfo, LiveFrame
from phoneshell_pipeline.evidence import (
    Attempt,
    Evidence,
    Frame,
    Phase,
    Snapshot,
    Step,
    Turn,
    screenshot_path,
    tree_hash,
)
from phoneshell_pipeline.screen import Screen


class Recorder:
    def __init__(self, attempt: Attempt, info: DeviceInfo) -> None:
        self.attempt, self.attempt_id, self.sweep, self.info = attempt, attempt.attempt_id, attempt.sweep, info
        self.frames: list[Frame] = []
        self.steps: list[Step] = []
        self.snapshots: list[Snapshot] = []
        self.turns: list[Turn] = []
        self.on_step: Callable[[Recorder], None] = lambda _: None
        """Called whenever a step begins, or more becomes known of it."""
        self._screens: dict[str, Screen] = {}
        self._screenshots: dict[str, bytes] = {}

    def add_step(self, step: Step) -> None:
        self.steps.append(step)
        self.on_step(self)

    def amend_step(self, **columns: Any) -> Step:
        """Change the last step, and return it."""
        self.steps[-1] = replace(self.steps[-1], **columns)
        self.on_step(self)
        return self.steps[-1]

    def add_frame(self, phase: Phase, live: LiveFrame) -> int:
        """Returns the frame's number."""
        screen = live.screen
        frame = Frame(
            sweep=self.sweep,
            attempt_id=self.attempt_id,
            frame=len(self.frames),
            phase=phase,
            taken_at=live.taken_at,
            tree_hash=tree_hash(screen.source) if screen.source else "",
            screenshot=screenshot_path(live.png) if live.png else "",
            app=live.app,
            app_states=tuple(f"{app}={state}" for app, state in live.app_states.items()),
            alert=live.alert,
            locked=live.locked,
            width=screen.bounds.width,
            height=screen.bounds.height,
            scale=self.info.scale,
            status_bar_height=self.info.status_bar_height,
            max_depth=screen.max_depth,
        )
        self.frames.append(frame)
        self._screens.setdefault(frame.tree_hash, screen)
        if live.png:
            self._screenshots[frame.screenshot] = live.png
        return frame.frame

    @property
    def evidence(self) -> Evidence:
        """What has been recorded so far."""
        sources = {key: screen.source for key, screen in self._screens.items()}
        parts = (tuple(self.frames), tuple(self.steps), tuple(self.snapshots), tuple(self.turns))
        return Evidence(self.attempt, *parts, sources.get, self._screenshots.get, self._screens)
