"""What assets, checks and sensors share."""

import warnings

import dagster as dg

from phoneshell_pipeline.project import Project

warnings.filterwarnings("ignore", category=dg.BetaWarning)  # for backfill policies

SWEEPS = dg.DynamicPartitionsDefinition(name="sweep")
GROUP = "phoneshell"
"""One for all assets: the lineage page opens with several groups folded shut."""
PROJECT_VARIABLE = "PHONESHELL_PROJECT"
PARTITION_TAG = "dagster/partition"
SWEEP_JOB = "sweep"
NIGHTLY_PREFIX = "nightly-"


class ProjectFolder(dg.ConfigurableResource):  # type: ignore[type-arg]
    """The folder with `pipeline.yaml`."""

    root: str

    def load(self) -> Project:
        """Read anew each time, so that an edit needs no reload. `.env` was loaded with the definitions."""
        return Project(self.root)
