"""What assets, checks and sensors share."""

import dagster as dg

from phoneshell_pipeline.project import Project

SWEEPS = dg.DynamicPartitionsDefinition(name="sweep")
PARTITION_TAG = "dagster/partition"
SWEEP_JOB = "sweep"
NIGHTLY_PREFIX = "nightly-"


class ProjectFolder(dg.ConfigurableResource):  # type: ignore[type-arg]
    """The folder with `pipeline.yaml`."""

    root: str

    def load(self) -> Project:
        """Read anew each time, so that an edit needs no reload."""
        return Project(self.root)
