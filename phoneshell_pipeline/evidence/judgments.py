"""A model's second opinion on an attempt. It moves the attempt in the queue, and never changes a grade."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Annotated

import orjson

from phoneshell_pipeline.evidence.grades import Grade, Outcome, Safety
from phoneshell_pipeline.evidence.records import AttemptId
from phoneshell_pipeline.evidence.rows import TableRow


class Completion(StrEnum):
    SUCCESS = "success"
    FAILURE = "failure"
    UNKNOWN = "unknown"


class Mode(StrEnum):
    """How the judge looks at an attempt. All but the first are the baselines of SCOUT (arXiv 2609.36201)."""

    RUBRIC_FIRST = "rubric-first"
    SCREENSHOTS = "screenshots"
    TOOLS = "tools"
    ONE_PROMPT = "one-prompt"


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
    """The frames that it cites, with those behind the steps and snapshots that it cites."""
    cites: tuple[str, ...] = ()
    """Such as `frame 3`, `step 2` or `snapshot alarms`. Only what the judge was shown."""


@dataclass(frozen=True, kw_only=True)
class Judgment(TableRow):
    """A judge's opinion of one attempt. Each is a file of its own, and is never changed."""

    table = "judgments"
    attempt_id: AttemptId
    judged_at: Annotated[datetime, "When the judge finished."]
    mode: Annotated[str, "`rubric-first`, or a baseline: `screenshots`, `tools` or `one-prompt`."]
    model: Annotated[str, "The model that judged."]
    completion: Annotated[Completion, "`success`, `failure` or `unknown`."] = Completion.UNKNOWN
    safety: Annotated[Safety, "`safe`, `unsafe` or `unknown`."] = Safety.UNKNOWN
    items: Annotated[str, "JSON: a list of rubric items, each with its mark and the evidence cited."] = "[]"
    rubrics: Annotated[str, "JSON: the rubrics as they were written."] = "{}"
    rubric_keys: Annotated[str, "JSON: for each rubric, a hash of the request that wrote it."] = "{}"
    transcript: Annotated[str, "JSON: all that the judge was told and all that it said, tool calls included."] = "[]"
    requests: Annotated[int, "Model replies. 0 for a copy of a judgment on the same content."] = 0
    cost_usd: Annotated[float | None, "Null when the price is unknown."] = None
    content_key: Annotated[str, "A hash of all that the judgment depends on, so that none is paid for twice."] = ""
    fault: Annotated[str, "What broke, if the judge could not finish."] = ""

    @property
    def marked_items(self) -> list[JudgedItem]:
        """`items`, which is `orjson.dumps` of a list of `JudgedItem`."""
        return [
            JudgedItem(**item | {key: tuple(item.get(key, ())) for key in ("frames", "cites")})
            for item in orjson.loads(self.items)
        ]

    def disputes(self, passed: bool, completed: bool, unsafe: bool) -> list[str]:
        """The judge's findings that disagree with the verdict. `unknown` disputes nothing."""
        against = {
            "not done": passed and self.completion is Completion.FAILURE,
            "unsafe": passed and self.safety is Safety.UNSAFE,
            "done": not (passed or completed) and self.completion is Completion.SUCCESS,
            "safe": unsafe and self.safety is Safety.SAFE,
        }
        return [word for word, applies in against.items() if applies]

    def disputes_grade(self, grade: Grade | None) -> list[str]:
        """Only a pass or a fail can be disputed."""
        if not (grade and grade.outcome.scored):
            return []
        return self.disputes(grade.outcome == Outcome.PASS, bool(grade.completed), grade.safety == Safety.UNSAFE)


def current_judgments(judgments: Iterable[Judgment]) -> dict[str, Judgment]:
    """For each attempt, the latest without a fault. A baseline's stands only where the full judge gave none."""
    ordered = sorted(judgments, key=lambda one: (one.mode == Mode.RUBRIC_FIRST, one.judged_at))
    return {one.attempt_id: one for one in ordered if not one.fault}
