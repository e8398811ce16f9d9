"""What a sweep allowed its agents, and how many actions they took, as the store records them."""

from collections import Counter
from collections.abc import Iterable

import orjson

from phoneshell_pipeline.evidence.records import Step
from phoneshell_pipeline.evidence.store import Store

NOT_MADE = "This call was not made:"
UNDELIVERED = "The phone did not take that. It cost no turn; ask again."


def is_action(tool: str, result: str) -> bool:
    """Every tool call is an action, except `done` and one that the cap or the rig turned away."""
    return tool != "done" and not result.startswith((NOT_MADE, UNDELIVERED))


def count_actions(steps: Iterable[Step]) -> int:
    return sum(is_action(step.tool, step.result) for step in steps)


def actions_by_attempt(store: Store, sweep: str) -> Counter[str]:
    """Counted from the steps, for attempts that were stored without `actions`."""
    steps = store.arrow(Step, sweep, ["attempt_id", "tool", "result"])
    rows = zip(*(column.to_pylist() for column in steps.columns), strict=True)
    return Counter(attempt_id for attempt_id, tool, result in rows if is_action(tool, result))


def budget_scale(settings: str) -> str:
    """From a sweep's stored settings, words such as `time x2, steps x1.5`. Empty for the tasks' own budgets."""
    stored = orjson.loads(settings)
    scales = {"time": stored.get("time_scale", 1), "steps": stored.get("step_scale", 1)}
    return ", ".join(f"{name} x{str(scale).removesuffix('.0')}" for name, scale in scales.items() if scale != 1)
