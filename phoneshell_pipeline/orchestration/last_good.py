"""Checking pipeline.yaml, and keeping a copy of the last one that passed for the schedule and the sensors."""

from contextlib import suppress

import yaml

from phoneshell_pipeline.base.disk import replacing
from phoneshell_pipeline.base.yaml import load
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.orchestration.compat import is_cron
from phoneshell_pipeline.project import Config, Project

_LAST_GOOD_CONFIG = "var/last-good-pipeline.yaml"


def check_config(project: Project) -> None:
    """Refuse a pipeline.yaml from which no definitions can be built."""
    if not is_cron(cron := project.config.nightly.cron):
        place = project.config_file.source.at(("nightly", "cron"))
        raise InputError(f'{place}: "{cron}" is not a cron expression; "0 1 * * *" is every night at one')
    if project.config.judge:
        project.model_agent()


def or_last_good(project: Project) -> Project:
    """The project. While its pipeline.yaml does not load, the project with the last pipeline.yaml that did.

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
