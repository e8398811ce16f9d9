"""Writing sweeps for other tools: a folder for each sweep, which appears whole or not at all."""

import re
import tempfile
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path

from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence.records import Attempt
from phoneshell_pipeline.evidence.store import Store
from phoneshell_pipeline.exchange.atif import PICTURES, write_atif
from phoneshell_pipeline.exchange.export import Selection
from phoneshell_pipeline.exchange.inspect_log import write_inspect
from phoneshell_pipeline.exchange.trajectory import SweepReader

_OUR_NAMES = re.compile(rf".+\.\d{{4,}}\.\d+\.json|.+_[0-9a-f]{{16}}\.eval|{PICTURES}|[0-9a-f]+\.png|\.DS_Store")


class TrajectoryFormat(StrEnum):
    ATIF = "atif"
    INSPECT = "inspect"


_WRITERS = {TrajectoryFormat.ATIF: write_atif, TrajectoryFormat.INSPECT: write_inspect}


def export_trajectories(
    store: Store,
    selection: Selection,
    target: Path,
    form: TrajectoryFormat,
    instruction: Callable[[Attempt], str],
    overwrite: bool = False,
) -> int:
    """Write `target/<sweep>/` for each sweep, and return how many trajectories there are in all.

    An earlier export of a sweep is replaced whole, so that a public one never lies among private pictures.
    """
    if file := next((path for path in (target, *target.parents) if path.is_file()), None):
        raise InputError(f"{file} is a file; --format {form} writes a folder")
    for folder in (target / sweep for sweep in selection.sweeps):
        if folder.is_file() or not all(_OUR_NAMES.fullmatch(path.name) for path in folder.rglob("*")):
            raise InputError(f"{folder} holds something other than an export; choose another folder")
        if folder.exists() and not overwrite:
            raise InputError(f"{folder} exists; choose another folder, or add --overwrite")
    target.mkdir(parents=True, exist_ok=True)
    count = 0
    for sweep in selection.sweeps:
        with tempfile.TemporaryDirectory(prefix=".export-", dir=target) as scratch:
            (fresh := Path(scratch, sweep)).mkdir()
            count += sum(_WRITERS[form](run, fresh) for run in SweepReader(store, selection, sweep, instruction).runs())
            if (target / sweep).exists():
                (target / sweep).rename(Path(scratch, ".replaced"))
            fresh.rename(target / sweep)
    return count
