"""Loads what phones' steps need, in the process that they are forked from. Nothing else imports this."""

import gc
import os
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from phoneshell_pipeline.evidence.arrow_start import start_arrow_without_pandas
from phoneshell_pipeline.orchestration.compat import STORAGE_MODULES
from phoneshell_pipeline.probes import load_probes

for name in (
    "phoneshell_pipeline.orchestration.runs",
    *STORAGE_MODULES,
    "upath.core",
):
    with suppress(ImportError):  # a module that Dagster has moved costs only time
        import_module(name)

start_arrow_without_pandas()
load_probes(Path(os.devnull))  # the built-in ones, which every phone's step needs

gc.freeze()  # otherwise each step's garbage collector would touch every object, and so copy all this memory
