"""Loading a project's tasks and choosing among them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Protocol, Self

from phoneshell_pipeline.base.text import read_text, shown_path
from phoneshell_pipeline.base.yaml import MAX_FILE_BYTES, Loaded, Source, load, yaml_files
from phoneshell_pipeline.errors import InputError, plural, unknown_name_message
from phoneshell_pipeline.tasks.checks import Check, KnownProbe
from phoneshell_pipeline.tasks.params import ParamError
from phoneshell_pipeline.tasks.task import Task

PUBLIC, PRIVATE = "environments", "environments-private"
_ID_LINE = re.compile(r"""^id *: *["']?([\w.-]+)""", re.IGNORECASE | re.MULTILINE)


class KnownKind(Protocol):
    """What loading needs to know about a check kind."""

    def validate(self, check: Check) -> None:
        """Raise `ValueError` if the check makes no sense for this kind."""


@dataclass(frozen=True)
class BrokenFile:
    """A task file that cannot be used."""

    task_id: str
    """What its `id:` line says, or else the file's name without its ending."""
    problems: tuple[str, ...]
    """Each names the file and a line."""
    private: bool
    words: frozenset[str] = frozenset()
    """The words in the file. Its tags cannot be read, but they are among these."""

    @property
    def message(self) -> str:
        more = len(self.problems) - 1
        return self.problems[0] + (f" (and {plural(more, 'more problem')})" if more else "")

    @property
    def message_for_reports(self) -> str:
        """Reports are shared, and a cause can quote a private task's checks, so such a task gives only the place."""
        if not self.private:
            return self.message
        place = self.problems[0].partition(": ")[0]
        return f"{place}: this private task has a problem; `sweep --dry-run --task {self.task_id}` shows it"


@dataclass(frozen=True)
class Catalog:
    """Tasks by id, in file order, and where each came from."""

    tasks: Mapping[str, Task]
    sources: Mapping[str, Source]
    context: dict[str, Any] | None = None
    """The check kinds and probes that the tasks were checked against."""
    broken: tuple[BrokenFile, ...] = ()
    """The files that did not load. They keep no other task from running."""

    def whole(self) -> Self:
        """The catalog, for a caller that needs every task. Raises `InputError` if any file is broken."""
        if self.broken:
            raise InputError(*(problem for file in self.broken for problem in file.problems))
        return self

    def left_out(self, patterns: Iterable[str]) -> list[BrokenFile]:
        """The broken files that these patterns might have chosen. Nobody knows a broken file's tags."""
        wanted = ["*" if pattern.startswith("tag:") else pattern for pattern in patterns]
        return [file for file in self.broken if any(fnmatchcase(file.task_id, pattern) for pattern in wanted)]

    def draw(self, task_id: str, seed: int, trial: int) -> str:
        """The values of a task's `params` for one trial, as JSON. Raises `InputError` if they give an invalid task."""
        task = self.tasks[task_id]
        try:
            task.bind(drawn := task.draw(seed, trial), self.context)
        except ParamError as error:
            raise InputError(f"{self.sources[task_id].at(error.location)}: {error}") from None
        return drawn

    def is_private(self, task_id: str) -> bool:
        return self.sources[task_id].path.parent.name == PRIVATE

    def select(self, patterns: Iterable[str]) -> list[Task]:
        """The tasks that match any of these id globs or `tag:` names. Each must match something.

        A glob or a tag that matches only broken files is passed over, as long as another pattern chooses a task.
        """
        chosen: set[str] = set()
        problems: list[str] = []
        passed_over: list[str] = []
        for pattern in patterns:
            if pattern.startswith("tag:"):
                tag = pattern.removeprefix("tag:")
                found = {task.id for task in self.tasks.values() if tag in task.tags}
                refusal = ("tag", tag, {tag for task in self.tasks.values() for tag in task.tags})
                is_unknown = not any(_words(tag) <= file.words for file in self.broken)
            else:
                found = {task_id for task_id in self.tasks if fnmatchcase(task_id, pattern)}
                refusal = ("task", pattern, set(self.tasks))
                is_unknown = not self.left_out([pattern])
            if not found:
                causes = [problem for file in self.left_out([pattern]) for problem in file.problems]
                if is_unknown:
                    problems += [unknown_name_message(*refusal), *causes]
                elif any(file.task_id == pattern for file in self.broken):
                    problems += causes
                else:
                    passed_over += causes
            chosen |= found
        if problems or (passed_over and not chosen):
            raise InputError(*problems or passed_over)
        return [task for task in self.tasks.values() if task.id in chosen]


def load_task(path: Path, kinds: Mapping[str, KnownKind], probes: Mapping[str, KnownProbe] | None = None) -> Task:
    return load(path, Task, {"kinds": kinds, "probes": probes}).value


def load_catalog(
    root: Path, kinds: Mapping[str, KnownKind], probes: Mapping[str, KnownProbe] | None = None, only: str = ""
) -> Catalog:
    """Read `environments/` and `environments-private/`. A file that does not load goes into `broken`.

    With `only`, the files of other tasks are not loaded, provided that some file plainly has this id.
    """
    context = {"kinds": kinds, "probes": probes}
    by_id: dict[str, list[Loaded[Task]]] = defaultdict(list)
    broken = []
    paths = [*yaml_files(root / PUBLIC), *yaml_files(root / PRIVATE)]
    for path in [path for path in paths if only and _written_id(path) == only] or paths:
        try:
            item = load(path, Task, context)
            by_id[item.value.id].append(item)
        except InputError as error:
            is_private = path.parent.name == PRIVATE
            broken.append(BrokenFile(_written_id(path), error.problems, is_private, _words(_text_of(path))))
    tasks, sources = {}, {}
    for task_id, (first, *others) in by_id.items():
        if others:  # nothing says which of them is meant, so none runs
            clash = f'"{task_id}" is also in {shown_path(first.source.path)}'
            problems = tuple(f"{other.source.at(())}: {clash}" for other in others)
            tags = _words(" ".join(tag for item in (first, *others) for tag in item.value.tags))
            broken.append(BrokenFile(task_id, problems, private=False, words=tags))  # it quotes nothing but the id
        else:
            tasks[task_id], sources[task_id] = first.value, first.source
    return Catalog(tasks, sources, context, tuple(broken))


def _text_of(path: Path) -> str:
    """Empty if the file cannot be read."""
    with suppress(InputError, OSError):
        if path.stat().st_size <= MAX_FILE_BYTES:
            return read_text(path)
    return ""


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[\w-]+", text))


def _written_id(path: Path) -> str:
    return found[1] if (found := _ID_LINE.search(_text_of(path))) else path.stem
