"""How the processes of phones' steps are started. This module does not import Dagster."""

import multiprocessing.forkserver
import os
import sys
from pathlib import Path

PROJECT_VARIABLE = "PHONESHELL_PROJECT"
"""Tells a step's process which project it belongs to."""
PRELOAD = ["phoneshell_pipeline.orchestration.preload"]
"""Steps are forked from one process that has these loaded, which makes each start in a tenth of the time."""
START_METHOD = "spawn" if sys.platform == "darwin" else "forkserver"
"""On macOS a forked process can crash in the system's frameworks, which every HTTP client asks about proxies."""


def begin_preloading(root: Path) -> None:
    """Let the process that steps are forked from load its modules while the caller loads its own."""
    os.environ[PROJECT_VARIABLE] = str(root)  # that process keeps the environment that it starts with
    if START_METHOD == "forkserver":
        multiprocessing.forkserver.set_forkserver_preload(PRELOAD)
        multiprocessing.forkserver.ensure_running()
