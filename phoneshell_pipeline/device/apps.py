"""App names and bundle ids."""

from collections.abc import Mapping

from phoneshell_pipeline.screen import fold
from phoneshell_pipeline.screen.apps import NAMES, SPRINGBOARD, SYSTEM_APPS

__all__ = ["NAMES", "SETTINGS", "SPRINGBOARD", "SYSTEM_APPS", "bundle_id"]

SETTINGS = NAMES["Settings"]


def bundle_id(name: str, more: Mapping[str, str] | None = None) -> str | None:
    """The bundle id for a display name, if it is known. A name with a dot and no space is taken to be one already."""
    known = {fold(key): app for key, app in {**NAMES, **(more or {})}.items()}
    return known.get(fold(name)) or (name if "." in name and " " not in name else None)
