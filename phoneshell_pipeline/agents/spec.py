"""An entry under `agents` in `pipeline.yaml`."""

from typing import Annotated, Literal, get_args

import pydantic

from phoneshell_pipeline.files import Keyword, Model

Script = Literal["reference", "sloppy", "careless", "opener", "idle", "hasty"]


class AgentSpec(Model):
    provider: Annotated[Literal["scripted"], Keyword]
    script: Annotated[Script, Keyword] = "reference"
    """For a scripted agent: which one."""
    think_seconds: pydantic.NonNegativeFloat = 0
    """For a scripted agent: a pause before each turn."""
    max_cost_usd: pydantic.PositiveFloat | None = None
    """The most that one attempt may cost."""

    @property
    def scripted(self) -> bool:
        return self.provider == "scripted"


BUILT_IN = {name: AgentSpec(provider="scripted", script=name) for name in get_args(Script)}
