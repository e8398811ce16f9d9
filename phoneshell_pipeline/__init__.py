"""Measure AI agents on real iPhones, and keep the evidence for every verdict.

The names in `__all__` are the Python API. Every other module is internal, and may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from phoneshell_pipeline.agents.external.python_child import ProviderDown, Reply, Toolbox
    from phoneshell_pipeline.grading import Finding, View, check_kind
    from phoneshell_pipeline.tasks import Check

__all__ = ["Check", "Finding", "ProviderDown", "Reply", "Toolbox", "View", "check_kind"]
_HOMES = {"Check": "tasks"} | dict.fromkeys(("ProviderDown", "Reply", "Toolbox"), "agents.external.python_child")


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` need not load Arrow.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'grading')}"), name)
