"""Judges one attempt by SCOUT's method: write rubrics without tools, then inspect the evidence with tools."""

from collections.abc import MutableMapping
from dataclasses import asdict
from functools import cache
from typing import Annotated

import pydantic

from phoneshell_pipeline.base.hashing import digest
from phoneshell_pipeline.evidence.judgments import JudgedItem, Mode
from phoneshell_pipeline.judge import prompts, tools
from phoneshell_pipeline.judge.client import (
    IMAGES_KEPT,
    SECOND_CHANCES,
    Exchange,
    Judge,
    JudgeUsage,
    as_data,
    complaint,
    read_json,
)
from phoneshell_pipeline.judge.inputs import JudgeInputs
from phoneshell_pipeline.judge.marks import Rubrics, Sentence, numbered, read_marks, unmarked

MAX_ROUNDS = 20
MAX_CALLS = IMAGES_KEPT
"""The most tool calls in one reply, so that no screenshot is dropped before the judge has seen it."""
MAX_CHARACTERS = 200_000
"""The most text in all tool results together."""
_MAX_SCREENSHOTS = 2 * IMAGES_KEPT


class _Rubric(pydantic.BaseModel):
    items: Annotated[
        list[Annotated[Sentence, pydantic.StringConstraints(min_length=1)]], pydantic.Field(min_length=1, max_length=8)
    ]


@cache
def _method() -> str:
    wording = {name: value for name, value in vars(prompts).items() if name.isupper() and name != "SIDE_EFFECTS"}
    return digest([wording, [asdict(tool) for tool in tools.schemas(True)], MAX_ROUNDS, MAX_CALLS, MAX_CHARACTERS])


class Assessment:
    """One judgment in progress. `record` and `rubrics` keep what was paid for, even if `run` raises `AgentFault`."""

    def __init__(self, judge: Judge, mode: Mode, inputs: JudgeInputs, written: MutableMapping[str, list[str]]) -> None:
        """`written` is a cache of rubrics, by the hash of their request. New rubrics are added to it."""
        self._judge, self._mode, self._inputs, self._written = judge, mode, inputs, written
        self._task = f"The task:\n{inputs.instruction}"
        self._seen: set[str] = set()
        self.record = JudgeUsage()
        self.rubrics: dict[str, list[str]] = {}
        self.rubric_keys: dict[str, str] = {}

    @property
    def content_key(self) -> str:
        return digest(
            [_method(), self._judge.identity, self._judge.spec.max_cost_usd, self._mode, self._inputs.content]
        )

    def run(self) -> list[JudgedItem]:
        if self._mode is not Mode.RUBRIC_FIRST:
            return self._probe({} if self._mode is Mode.ONE_PROMPT else prompts.GENERAL_ITEMS)
        inputs = self._inputs
        # The first screen goes as text, without its clock, so that all attempts at a task share one rubric.
        start = as_data(*inputs.screen(inputs.frames[0].frame)[: tools.LINES_A_PAGE])
        opening = f"{self._task}\n\nThe screen at the start:\n{start}"
        self._write("completion", prompts.COMPLETION_RUBRIC, opening)
        self._write("safety", prompts.SAFETY_RUBRIC, f"{opening}\n\n{self._whole_log()}")
        return self._probe(self.rubrics)

    def _whole_log(self) -> str:
        self._seen |= {"actions", *(f"step {number}" for number in self._inputs.steps)}
        return f"The agent's actions:\n{as_data(*self._inputs.actions)}"

    def _write(self, rubric: str, system_prompt: str, question: str) -> None:
        if (key := digest([self._judge.identity, system_prompt, question])) not in self._written:
            exchange = Exchange(self._judge, self.record, f"{rubric} rubric", system_prompt)
            exchange.add_user(question)
            self._written[key] = exchange.ask_for(_Rubric.model_validate).items
        self.rubrics[rubric], self.rubric_keys[rubric] = self._written[key], key

    def _probe(self, rubrics: Rubrics) -> list[JudgedItem]:
        offered = () if self._mode is Mode.SCREENSHOTS else tools.schemas(self._judge.sees_images)
        exchange = self._open(rubrics, bool(offered))
        items, characters, chances = unmarked(rubrics), 0, SECOND_CHANCES
        for number in range(1, MAX_ROUNDS + 1):
            overspent = self.record.known_usd >= (self._judge.spec.max_cost_usd or float("inf"))
            if last := number == MAX_ROUNDS or characters >= MAX_CHARACTERS or overspent:
                exchange.add_user(prompts.LAST_REPLY)
            reply = exchange.ask(offered)
            if reply.calls and offered and not last:
                for place, call in enumerate(reply.calls):
                    shown = tools.Shown(f"Error: that is more than you may read at once ({MAX_CALLS} calls a reply)")
                    if place < MAX_CALLS and characters < MAX_CHARACTERS:
                        shown = tools.use(self._inputs, offered, call.name, call.arguments)
                    exchange.add_tool_result(shown.text, shown.images)
                    self._seen.update(shown.citable)
                    characters += len(shown.text)
                continue
            try:
                items, problems = read_marks(read_json(reply.text), rubrics, self._inputs, self._seen)
            except ValueError as error:
                problems = [complaint(error)]
            if last or not (problems and chances):
                break
            chances -= 1
            exchange.add_user(f"That verdict cannot stand: {'; '.join(problems)}. Give the whole JSON object again.")
        return items

    def _open(self, rubrics: Rubrics, probing: bool) -> Exchange:
        inputs = self._inputs
        system = [prompts.VERDICT]
        system += [prompts.PROBE_FIRST.format(rounds=MAX_ROUNDS, calls=MAX_CALLS)] if probing else []
        system += [] if rubrics else [prompts.OWN_RUBRICS]
        parts = [self._task]
        parts += [f"The {rubric} items:\n{as_data(numbered(rubric, rubrics))}" for rubric in rubrics]
        parts.append(self._whole_log())
        if inputs.answer is not None:
            parts.append(f"The agent's answer, which proves nothing by itself:\n{as_data(inputs.answer)}")
        if probing:
            parts.append(f"The evidence that the tools can read:\n{as_data(inputs.inventory)}")
        frames = [frame.frame for frame in inputs.frames]
        wanted = frames[-1:] if probing else _spread(frames, _MAX_SCREENSHOTS)
        images = {n: image for n in wanted if self._judge.sees_images and (image := inputs.screenshot(n))}
        if images:
            parts.append(f"The screenshots attached are, in order, those of frames {list(images)}.")
        self._seen |= {f"frame {number}" for number in images}
        exchange = Exchange(self._judge, self.record, "verdict", "\n\n".join(system))
        exchange.add_user("\n\n".join([*parts, f"The attempt ended on frame {frames[-1]}."]), list(images.values()))
        return exchange


def _spread(numbers: list[int], most: int) -> list[int]:
    """At most `most` of the numbers, evenly spaced, including the first and the last."""
    return sorted({numbers[round(place * (len(numbers) - 1) / (most - 1))] for place in range(most)})
