"""The tree of commands. A command's module is imported only when it is chosen, so that `--help` is quick."""

from collections import UserDict
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup
from typer.main import get_group

from phoneshell_pipeline.cli.help import hide_python_types

SUMMARIES = {
    "init": "Start a project, with our tasks and three simulated phones. It overwrites nothing but `schemas/`.",
    "ui": "Serve the Dagster UI, with its daemon for the schedule and sensors, and the review page.",
    "simulate": "Serve one simulated phone until stopped. SIGHUP restarts its WebDriverAgent.",
    "sweep": "Run agents on tasks over all phones, and grade them. Options default to `sweep` in pipeline.yaml.",
    "status": "Show how far a sweep has got, and what each phone is doing.",
    "report": "Show coverage, each agent's scores, and what changed since earlier sweeps.",
    "compare": "Test whether each agent did better or worse in one sweep than in another.",
    "regrade": "Recompute the grades that an edit to checks, rules or checker code has made stale. No phone is needed.",
    "check": "Grade a task's checks against one saved screen, an answer, or both.",
    "judge": (
        "Get a model's second opinion on stored attempts. It moves them in the review queue, and changes no grade."
    ),
    "worker": "Serve one host of a cluster until stopped: drive its phones for every sweep that the controller starts.",
    "review": "Find wrong verdicts, and label them.",
    "tasks": "Record, try, lint and audit tasks.",
    "probes": "Try the recipes that read an app's data.",
    "devices": "Look after the phones.",
    "store": "Look after the evidence.",
}
"""What `--help` lists. Each is in the module of its own name, unless `_MODULES` names another."""
_MODULES = {"init": "start", "simulate": "start", "check": "tasks"}
_GROUPS = ("review", "tasks", "probes", "devices", "store")


class _LazyCommands(UserDict[str, Any]):
    def __getitem__(self, name: str) -> Any:
        summary = self.data[name]
        module = import_module(f"phoneshell_pipeline.cli.{_MODULES.get(name, name)}")
        parent = typer.Typer(rich_markup_mode="markdown")
        if name in _GROUPS:
            parent.add_typer(module.app, name=name, help=summary, no_args_is_help=True)
        else:
            parent.add_typer(getattr(module, f"{name}_app", module.app))
        return get_group(parent).commands[name]


class _LazyGroup(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = _LazyCommands(SUMMARIES)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        listed = [TyperCommand(name, help=summary) for name, summary in SUMMARIES.items()]
        outline = TyperGroup(commands=listed, params=self.params, help=self.help, rich_markup_mode="markdown")
        outline.format_help(ctx, formatter)


hide_python_types()
app = typer.Typer(cls=_LazyGroup, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        print(version("phoneshell-pipeline"))
        raise typer.Exit


@app.callback()
def options(
    project: Annotated[Path | None, typer.Option(metavar="DIR", help="The project; else the current folder.")] = None,
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Measure AI agents on iPhones, and keep the evidence for every verdict.

    Exit status 0: done (FAILs are results). 1: work remains, nothing was scored, or a check found problems.
    2: bad input.
    """
