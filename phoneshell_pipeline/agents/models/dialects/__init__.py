"""The ways of talking to a model. Each is one module here and one row of `DIALECTS`. Slow to import."""

from pkgutil import resolve_name

from phoneshell_pipeline.agents.models.dialects.dialect import Dialect
from phoneshell_pipeline.agents.spec import AgentSpec

DIALECTS = {
    "tools": "tool_calling:ToolCalling",
}


def new_dialect(spec: AgentSpec, name: str = "tools") -> Dialect:
    """A dialect with an empty history."""
    dialect: Dialect = resolve_name(f"{__name__}.{DIALECTS[name]}")(spec)
    return dialect
