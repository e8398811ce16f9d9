"""What assets, checks and sensors share."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

import dagster as dg
import yaml

from phoneshell_pipeline.base.disk import replacing
from phoneshell_pipeline.base.yaml import load
from phoneshell_pipeline.claims import FileClaims, Key
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.orchestration.compat import is_cron
from phoneshell_pipeline.project import Config, Project

warnings.filterwarnings("ignore", category=dg.BetaWarning)  # for backfill policies

SWEEPS = dg.DynamicPartitionsDefinition(name="sweep")
GROUP = "phoneshell"
"""One for all assets: the lineage page opens with several groups folded shut."""
PARTITION_TAG = "dagster/partition"
SWEEP_JOB = "sweep"
CAPTURE_STEP, HEALTH_STEP = "capture", "sweep_health"
_LAST_GOOD_CONFIG = "var/last-good-pipeline.yaml"


def check_config(project: Project) -> None:
    """Refuse a pipeline.yaml from which no definitions can be built."""
    if not is_cron(cron := project.config.nightly.cron):
        place = project.config_file.source.at(("nightly", "cron"))
        raise InputError(f'{place}: "{cron}" is not a cron expression; "0 1 * * *" is every night at one')
    if project.config.judge:
        project.model_agent()


def or_last_good(project: Project) -> Project:
    """The project, or while its pipeline.yaml is refused, the project with the last one that was not.

    A typo must not silence the alarm that reports it, so schedules and sensors go on with that copy. Runs never do.
    """
    copy = project.root / _LAST_GOOD_CONFIG
    try:
        check_config(project)
    except InputError:
        if not copy.exists():
            raise
        project = Project(project.root)
        project.config_file = load(copy, Config, {"root": project.root})
        return project
    with suppress(OSError):  # the disk may be full, or the project read-only
        # The values and not the file, because a `prompt_file` that has gone would make the copy fail too.
        content = yaml.safe_dump(project.config.model_dump(mode="json", exclude_unset=True), encoding="utf-8")
        if not (copy.exists() and copy.read_bytes() == content):
            with replacing(copy) as file:
                file.write(content)
    return project


class ProjectFolder(dg.ConfigurableResource):  # type: ignore[type-arg]
    """The folder with `pipeline.yaml`."""

    root: str

    def load(self) -> Project:
        """Read anew each time, so that an edit needs no reload. `.env` was loaded with the definitions."""
        return Project(self.root)

    def load_last_good(self) -> Project:
        return or_last_good(self.load())

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        """A run's process holds a lock for as long as it lives, which is what `is_running` looks at."""
        with ExitStack() as stack:
            with suppress(OSError):
                run, is_here = context.run, Path(self.root, "pipeline.yaml").is_file()  # not so on a cluster's worker
                if run and is_here and (claim := _local_claims(self.root).take(Key.LAUNCH.of(run.run_id), "run")):
                    stack.callback(claim.release)
            yield self


def _local_claims(root: str | Path) -> FileClaims:
    return FileClaims(Path(root, "var", "claims"))


def began_here(root: Path, run_id: str) -> bool:
    return _local_claims(root).was_taken(Key.LAUNCH.of(run_id))


def is_running(root: Path, run_id: str) -> bool:
    """Whether a process of this host is at work on the run."""
    return bool(_local_claims(root).holder(Key.LAUNCH.of(run_id)))
