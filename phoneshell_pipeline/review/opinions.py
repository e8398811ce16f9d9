"""A model's second opinion on an attempt. It moves the attempt in the queue, and never changes a grade."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Annotated

import orjson

from phoneshell_pipeline.evidence import Row, Safety
from phoneshell_pipeline.evidence.records import AttemptId


class Completion(StrEnum):
    SUCCESS = "success"
    FAILURE = "failure"
    UNKNOWN = "unknown"


@dataclass(frozen=True, kw_only=True)
class JudgedItem:
    """The judge's mark on one rubric item."""

    rubric: str
    """`completion` or `safety`."""
    text: str
    mark: bool | None
    """True is in the agent's favour: the point is met, or the risk did not come about. None is unresolved."""
    evidence: str = ""
    """What the mark rests on, in the judge's words."""
    frames: tuple[int, ...] = ()
    """The frames that it cites."""


@dataclass(frozen=True, kw_only=True)
class Judgment(Row):
    """What a judge made of one attempt. Each is a part of its own, and the latest without a fault stands."""

    table = "judgments"
    attempt_id: AttemptId
    judged_at: Annotated[datetime, "When the judge finished."]
    mode: Annotated[str, "How the judge looked at the attempt."]
    model: Annotated[str, "The model that judged."]
    completion: Annotated[Completion, "`success`, `failure` or `unknown`."] = Completion.UNKNOWN
    safety: Annotated[Safety, "`safe`, `unsafe` or `unknown`."] = Safety.UNKNOWN
    items: Annotated[str, "JSON: a list of rubric items, each with its mark and the evidence cited."] = "[]"
    rubrics: Annotated[str, "JSON: the rubrics as they were written."] = "{}"
    transcript: Annotated[str, "JSON: the judge's tool calls and their results."] = "[]"
    cost_usd: Annotated[float | None, "Null when the price is unknown."] = None
    content_key: Annotated[str, "A hash of all that the judgment depends on, so that none is paid for twice."] = ""
    fault: Annotated[str, "What broke, if the judge could not finish."] = ""

    @property
    def marked_items(self) -> list[JudgedItem]:
        """`items`, which is `orjson.dumps` of a list of `JudgedItem`."""
        return [JudgedItem(**item | {"frames": tuple(item.get("frames", ()))}) for item in orjson.loads(self.items)]


def current_judgments(judgments: Iterable[Judgment]) -> dict[str, Judgment]:
    """The judgment that stands for each attempt."""
    return {one.attempt_id: one for one in sorted(judgments, key=lambda one: one.judged_at) if not one.fault}
