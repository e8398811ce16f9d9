"""Opening the Dagster instance that the command line works in: the project's own, or a team's."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import Any

import dagster as dg
import yaml

from phoneshell_pipeline.base.disk import free_bytes
from phoneshell_pipeline.base.hashing import digest
from phoneshell_pipeline.claims import Key, waiting_for
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.orchestration import compat
from phoneshell_pipeline.orchestration.step_processes import PROJECT_VARIABLE
from phoneshell_pipeline.project import Project

HOME_VARIABLE = "PHONESHELL_DAGSTER_HOME"
"""Names the folder of a team's own instance. `DAGSTER_HOME` is ignored, because it is often set for other work."""
_FULL_BELOW_BYTES = 1_000_000
_MISREAD_IN_A_URL = re.compile(r"\?|%[0-9A-Fa-f]{2}")


def team_home(project: Project) -> Path | None:
    return project.root / Path(folder).expanduser() if (folder := os.environ.get(HOME_VARIABLE)) else None


def has_no_room(project: Project) -> bool:
    """Whether the disk is too full for Dagster to write to its database."""
    return free_bytes(project.root / "var" / "dagster") < _FULL_BELOW_BYTES


@contextmanager
def open_instance(project: Project) -> Iterator[dg.DagsterInstance]:
    """Telemetry is off whatever dagster.yaml says. On a full disk, any error is raised as an `OSError` that says so."""
    home = team_home(project) or project.root
    if not (home / "dagster.yaml").is_file():
        remedy = (
            f"correct {HOME_VARIABLE}" if team_home(project) else "`phoneshell-pipeline init` writes the missing files"
        )
        raise InputError(f"{home} has no dagster.yaml; {remedy}")
    if project.config.cluster:
        project.config.cluster.prepare_dagster(home)
    os.environ[PROJECT_VARIABLE] = str(project.root)
    try:
        with chdir(home):  # the paths in dagster.yaml are relative
            with waiting_for(project.claims, Key.DAGSTER.of("open")):  # two first runs would both create its tables
                instance = _instance_here(home)
            with instance:
                yield instance
    except Exception as error:
        # SQLite often reports a full disk as a "disk I/O error", under several layers of other errors.
        if has_no_room(project) or "database or disk is full" in str(error):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(project.root / "var")) from error
        raise


def _instance_here(home: Path) -> dg.DagsterInstance:
    try:
        settings = yaml.safe_load((home / "dagster.yaml").read_bytes())
        overrides: dict[str, Any] = {"telemetry": {"enabled": False}}
        base = _plain_name_for(home)
        with suppress(KeyError, TypeError):
            if base != home:
                overrides["storage"] = {"sqlite": {"base_dir": str(base / settings["storage"]["sqlite"]["base_dir"])}}
        instance = compat.instance_in_current_folder(base, overrides)
        compat.find_runs(instance, limit=1)
    except (dg.DagsterInvalidConfigError, yaml.YAMLError) as error:
        raise InputError(f"{home}/dagster.yaml: {error}") from None
    return instance


def _plain_name_for(folder: Path) -> Path:
    """Dagster puts its database's path into a URL unescaped, so a path that a URL would misread gets a link."""
    if not _MISREAD_IN_A_URL.search(str(folder)):
        return folder
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    link = cache / "phoneshell-pipeline" / digest(ascii(str(folder)))
    if _MISREAD_IN_A_URL.search(str(link)):
        raise InputError(f"Dagster cannot keep its database under {folder}; take the ? or % out of that path")
    link.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(folder)
    return link
