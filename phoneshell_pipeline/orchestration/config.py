"""The run config of a sweep, as the Launchpad shows it."""

from typing import Any

import dagster as dg
from pydantic import Field

from phoneshell_pipeline.orchestration.resources import CAPTURE_STEP


class SweepConfig(dg.Config):
    """What one run asks for. A field that is null comes from pipeline.yaml, or on a resume from the plan."""

    agents: list[str] | None = Field(None, description="Names from `agents` in pipeline.yaml, or of built-in ones.")
    tasks: list[str] | None = Field(None, description="Globs of task ids, and `tag:` names.")
    trials: int | None = Field(None, description="Repeats of each task and agent.")
    seed: int | None = Field(None, description="Decides the values of the tasks' `params`.")
    reflections: int | None = Field(None, description="Further attempts after a broken side-effect rule: 0-2.")
    time_scale: float | None = Field(None, description="Multiplies every task's `timeout_seconds`.")
    step_scale: float | None = Field(None, description="Multiplies every task's `max_steps`.")
    max_calls_per_turn: int | None = Field(None, description="The most tool calls that are run from one reply.")
    stop_at: str | None = Field(None, description="Start no attempt after this: `06:30`, `90m` or `6h`.")
    max_spend_usd: float | None = Field(None, description="The spending cap, over all phones and launches.")


@dg.config_mapping
def to_plan_step(config: SweepConfig) -> dict[str, Any]:
    return {"plan": {"config": config.model_dump(exclude_none=True)}}


def run_config(values: dict[str, Any]) -> dict[str, Any]:
    """The sweep job's run config, from those of the values that `SweepConfig` has a field for."""
    config = {key: value for key, value in values.items() if key in SweepConfig.model_fields and value is not None}
    return {"ops": {CAPTURE_STEP: {"config": config}}}


EVERY_KEY_UNSET = {"ops": {CAPTURE_STEP: {"config": dict.fromkeys(SweepConfig.model_fields)}}}
"""The Launchpad's first config. Real values would be wrong for a resume, and stale after an edit of pipeline.yaml."""
