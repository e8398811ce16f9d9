"""The judge's tools, which read stored evidence and need no phone.

The judge is sent the docstrings of the tools and their fields, so after an edit to one every attempt is judged again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import ceil
from typing import Annotated, Literal

import pydantic

from phoneshell_pipeline.agents.tool_schema import Schema
from phoneshell_pipeline.base.yaml import Keyword, Model
from phoneshell_pipeline.errors import unknown_name_message
from phoneshell_pipeline.evidence import Phase
from phoneshell_pipeline.judge.client import T, as_data, complaint
from phoneshell_pipeline.judge.inputs import JudgeInputs

LINES_A_PAGE = 120


@dataclass(frozen=True)
class Shown:
    text: str
    citable: Sequence[str] = ()
    """What the judge may cite, now that it has seen this."""
    images: Sequence[bytes] = ()


class JudgeTool(Model):
    def run(self, inputs: JudgeInputs) -> Shown:
        raise NotImplementedError


class _Paged(JudgeTool):
    page: pydantic.PositiveInt = 1
    """Which page of a long result."""

    def cut(self, lines: Sequence[T]) -> Sequence[T]:
        if self.page > max(1, pages := ceil(len(lines) / LINES_A_PAGE)):
            raise ValueError(f"there is no page {self.page}; the last is {max(1, pages)}")
        return lines[(self.page - 1) * LINES_A_PAGE : self.page * LINES_A_PAGE]

    def text_of(self, title: str, lines: Sequence[object]) -> str:
        place = f", page {self.page} of {ceil(len(lines) / LINES_A_PAGE)}" if len(lines) > LINES_A_PAGE else ""
        return f"{title}{place}:\n{as_data(*self.cut(lines))}" if lines else f"{title}: none."


class Screenshot(JudgeTool):
    """Look at the screenshot of one frame."""

    frame: int

    def run(self, inputs: JudgeInputs) -> Shown:
        if not (image := inputs.screenshot(self.frame)):
            raise ValueError(f"frame {self.frame} has no screenshot; use read_screen")
        return Shown(f"The screenshot of frame {self.frame}.", [f"frame {self.frame}"], [image])


class ReadScreen(_Paged):
    """Read the accessibility tree of one frame: texts, values and switches, with rows that are off screen."""

    frame: int

    def run(self, inputs: JudgeInputs) -> Shown:
        return Shown(self.text_of(f"Frame {self.frame}", inputs.screen(self.frame)), [f"frame {self.frame}"])


class FindText(_Paged):
    """List the frames whose tree holds a text."""

    text: Annotated[str, pydantic.StringConstraints(strip_whitespace=True, min_length=1)]

    def run(self, inputs: JudgeInputs) -> Shown:
        found = inputs.search(self.text)
        citable = [f"frame {hit['frame']}" for hit in self.cut(found)]
        return Shown(self.text_of("Frames that hold it", found), citable)


class ReadStep(JudgeTool):
    """Read what one of the agent's actions did to the screen: the elements that went, and those that came."""

    step: int

    def run(self, inputs: JudgeInputs) -> Shown:
        if self.step not in inputs.steps:
            raise ValueError(f"step {self.step} is not among the agent's actions")
        frames = inputs.frames_behind(f"step {self.step}")
        if len(frames) < 2:
            raise ValueError(f"no frame was taken after step {self.step}")
        before, after = map(inputs.screen, frames)
        went = [line for line in before if line not in after][:LINES_A_PAGE]
        came = [line for line in after if line not in before][:LINES_A_PAGE]
        text = f"Only in frame {frames[0]}:\n{as_data(*went)}\nOnly in frame {frames[1]}:\n{as_data(*came)}"
        return Shown(text, [f"frame {number}" for number in frames])


class CompareSnapshots(_Paged):
    """List the rows of app data (alarms, notes, settings) that were added, removed or changed during the attempt."""

    probe: str = ""
    """A snapshot's name; all of them, if left out."""

    def run(self, inputs: JudgeInputs) -> Shown:
        if not (names := [self.probe] if self.probe else inputs.snapshots):
            raise ValueError("this attempt has no snapshots, so they prove nothing")
        lines = [line for name in names for line in inputs.changes(name)]
        return Shown(self.text_of("Changes", lines), [f"snapshot {name}" for name in names])


class ReadSnapshot(_Paged):
    """Read all rows of one kind of app data, as they stood before or after the attempt."""

    probe: str
    """A snapshot's name."""
    when: Annotated[Literal["before", "after"], Keyword]

    def run(self, inputs: JudgeInputs) -> Shown:
        rows = inputs.rows(self.probe, Phase(self.when))
        return Shown(self.text_of(f"Rows {self.when} the attempt", rows), [f"snapshot {self.probe}"])


TOOLS: dict[str, type[JudgeTool]] = {
    "screenshot": Screenshot,
    "read_screen": ReadScreen,
    "find_text": FindText,
    "read_step": ReadStep,
    "compare_snapshots": CompareSnapshots,
    "read_snapshot": ReadSnapshot,
}


@cache
def schemas(images: bool) -> tuple[Schema, ...]:
    return tuple(Schema.of(name, tool) for name, tool in TOOLS.items() if images or tool is not Screenshot)


def use(inputs: JudgeInputs, offered: Sequence[Schema], name: str, arguments: str) -> Shown:
    """Carry out one tool call. If the call is invalid, the result says what is wrong."""
    try:
        if name not in (names := [schema.name for schema in offered]):
            raise ValueError(unknown_name_message("tool", name, names))
        return TOOLS[name].model_validate_json(arguments.strip() or "{}").run(inputs)
    except ValueError as error:
        return Shown(f"Error: {complaint(error)}")
