"""The seed of a sweep that names none.

A fixed one would let a model memorise the answers, and a new one each night would blur the comparison of two nights.
So each project draws its own once, and keeps it outside version control.
"""

import secrets
from pathlib import Path

from phoneshell_pipeline.base.disk import replacing
from phoneshell_pipeline.base.text import read_text, shown_path
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.sweep.settings import MAX_SEED, SweepSettings
from phoneshell_pipeline.tasks import Catalog


def with_seed(settings: SweepSettings, root: Path, catalog: Catalog) -> SweepSettings:
    """The settings with the project's own seed, if they name none and some task has `params`."""
    if settings.seed is not None or not any(task.params for task in catalog.tasks.values()):
        return settings
    if not (path := root / "var" / "seed").exists():
        with replacing(path) as file:
            file.write(f"{secrets.randbelow(MAX_SEED + 1)}\n".encode())
    try:
        return settings.updated({"seed": read_text(path).strip()})
    except InputError as error:
        raise InputError(f"{shown_path(path)}: {error}; correct the file, or delete it to get a new seed") from None
