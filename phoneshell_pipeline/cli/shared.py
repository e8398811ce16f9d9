"""What every command uses: the project, and the two output streams."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import orjson
import typer
from rich import box
from rich.console import Console
from rich.table import Table

from phoneshell_pipeline.base.text import read_text
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence.arrow_start import start_arrow_without_pandas
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.screen import Screen
from phoneshell_pipeline.screen.parse import MAX_TREE_BYTES

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as one JSON value.")]
Seed = Annotated[int | None, typer.Option(min=0, metavar="N", help="The seed for drawing the tasks' `params`.")]
OnDevice = Annotated[str | None, typer.Option(metavar="NAME", help="The phone to use. Default: the first free one.")]
OnlyTasks = Annotated[
    list[str] | None,
    typer.Option(metavar="GLOB|tag:T", help="Only the tasks with this id, glob or tag. Repeat it for several."),
]
TaskIds = Annotated[list[str] | None, typer.Argument(metavar="ID", help="The same as `--task ID`.")]


def _console(stderr: bool) -> Console:
    # Markup is off, because task names, screen text and model output may contain brackets. A pipe gets wide lines.
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=None if is_terminal else 160)


out, err = _console(stderr=False), _console(stderr=True)


def project_root(context: typer.Context) -> Path:
    return Path(context.find_root().params["project"] or ".")


def open_project(context: typer.Context) -> Project:
    start_arrow_without_pandas()
    return Project.open(project_root(context))


def refuse_task_files(*task_ids: str) -> None:
    """A shell completes file names, so people give the file where a command wants the id inside it."""
    for path in map(Path, task_ids):
        if path.suffix.lower() in (".yaml", ".yml") and path.is_file():
            raise InputError(f"{path} is a file; give the `id` that is written in it")


def print_json(value: Any) -> None:
    """Print a value as JSON. It may contain dataclasses, enums and times."""
    sys.stdout.buffer.write(orjson.dumps(value, default=str, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
    sys.stdout.flush()


def plain(value: object) -> str:
    """The value as text without control characters, which could move the cursor or retitle the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in ("" if value is None else str(value)))


def say(message: object) -> None:
    """Print to standard error without wrapping, so that a path or a command in the message can be copied."""
    err.print(plain(message), soft_wrap=True)


def write_page(path: Path, page: str) -> None:
    write_output(path, page.encode(), "--html")


def write_output(path: Path, content: bytes, option: str) -> None:
    """Write the file that the user named with this option."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"{path}: cannot write it ({error.strerror}); give {option} another file") from None


def read_tree(path: Path) -> Screen:
    """Read a page source that a user has saved."""
    _refuse_large(path, "tree")
    if (screen := Screen(read_text(path))).problem:
        raise InputError(f"{path}: {screen.problem}; `phoneshell-pipeline devices inspect NAME` saves one")
    return screen


def read_screenshot(path: Path) -> bytes:
    """Read a screenshot that a user has saved."""
    _refuse_large(path, "screenshot")
    return path.read_bytes()


def _refuse_large(path: Path, kind: str) -> None:
    if path.stat().st_size > MAX_TREE_BYTES:
        raise InputError(f"{path}: the file is over the limit of {MAX_TREE_BYTES:,} bytes for a {kind}")


def table(headers: Iterable[str], rows: Iterable[Iterable[object]], title: str = "") -> Table:
    result = Table(title=title or None, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD, pad_edge=False)
    for header in headers:
        result.add_column(header, overflow="fold")
    for row in rows:
        result.add_row(*map(plain, row))
    return result
