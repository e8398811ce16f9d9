"""Loading a project's tasks and choosing among them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Protocol

from phoneshell_pipeline.base.yaml import Source, load, load_all, yaml_files
from phoneshell_pipeline.errors import InputError, unknown_name_message
from phoneshell_pipeline.tasks.checks import Check, KnownProbe
from phoneshell_pipeline.tasks.params import ParamError
from phoneshell_pipeline.tasks.task import Task

PUBLIC, PRIVATE = "environments", "environments-private"


class KnownKind(Protocol):
    """What loading needs to know about a check kind."""

    def validate(self, check: Check) -> None:
        """Raise `ValueError` if the check makes no sense for this kind."""


@dataclass(frozen=True)
class Catalog:
    """Tasks by id, in file order, and where each came from."""

    tasks: Mapping[str, Task]
    sources: Mapping[str, Source]
    context: dict[str, Any] | None = None
    """The check kinds and probes that the tasks were checked against."""

    def draw(self, task_id: str, seed: int, trial: int) -> str:
        """The values of a task's `params` for one trial, as JSON, once they have been seen to give a valid task."""
        task = self.tasks[task_id]
        try:
            task.bind(drawn := task.draw(seed, trial), self.context)
        except ParamError as error:
            raise InputError(f"{self.sources[task_id].at(error.location)}: {error}") from None
        return drawn

    def is_private(self, task_id: str) -> bool:
        return self.sources[task_id].path.parent.name == PRIVATE

    def select(self, patterns: Iterable[str]) -> list[Task]:
        """The tasks that match any of these id globs or `tag:` names. Each must match something."""
        chosen: set[str] = set()
        problems = []
        for pattern in patterns:
            if pattern.startswith("tag:"):
                tag = pattern.removeprefix("tag:")
                found = {task.id for task in self.tasks.values() if tag in task.tags}
                refusal = ("tag", tag, {tag for task in self.tasks.values() for tag in task.tags})
            else:
                found = {task_id for task_id in self.tasks if fnmatchcase(task_id, pattern)}
                refusal = ("task", pattern, set(self.tasks))
            if not found:
                problems.append(unknown_name_message(*refusal))
            chosen |= found
        if problems:
            raise InputError(*problems)
        return [task for task in self.tasks.values() if task.id in chosen]


def load_task(path: Path, kinds: Mapping[str, KnownKind], probes: Mapping[str, KnownProbe] | None = None) -> Task:
    return load(path, Task, {"kinds": kinds, "probes": probes}).value


def load_catalog(root: Path, kinds: Mapping[str, KnownKind], probes: Mapping[str, KnownProbe] | None = None) -> Catalog:
    """Read `environments/` and `environments-private/`, reporting every problem at once."""
    paths = [*yaml_files(root / PUBLIC), *yaml_files(root / PRIVATE)]
    context = {"kinds": kinds, "probes": probes}
    loaded = load_all(paths, Task, lambda task: task.id, context)
    return Catalog({k: item.value for k, item in loaded.items()}, {k: i.source for k, i in loaded.items()}, context)
