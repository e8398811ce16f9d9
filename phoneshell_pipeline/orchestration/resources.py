"""The resource through which assets, checks and sensors reach the project, and the names that they share."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Self

import dagster as dg

from phoneshell_pipeline.orchestration.last_good import or_last_good
from phoneshell_pipeline.orchestration.run_lock import locking_run
from phoneshell_pipeline.project import Project

warnings.filterwarnings("ignore", category=dg.BetaWarning)  # for backfill policies

SWEEPS = dg.DynamicPartitionsDefinition(name="sweep")
GROUP = "phoneshell"
"""All assets are in one group, because the lineage page would open with several groups collapsed."""
PARTITION_TAG = "dagster/partition"
SWEEP_JOB = "sweep"
CAPTURE_STEP, HEALTH_STEP = "capture", "sweep_health"


class ProjectFolder(dg.ConfigurableResource):  # type: ignore[type-arg]
    """The folder with `pipeline.yaml`."""

    root: str

    def load(self) -> Project:
        """Files are read again each time, so an edit needs no reload. `.env` was loaded with the definitions."""
        return Project(self.root)

    def load_last_good(self) -> Project:
        return or_last_good(self.load())

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        """Dagster enters this in each run, so it is where the run takes its lock."""
        with locking_run(Path(self.root), context.run.run_id) if context.run else nullcontext():
            yield self
