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
    "init": "Create a project with the built-in tasks and three simulated phones. Only `schemas/` is overwritten.",
    "ui": "Serve the Dagster UI and the review pages, and run Dagster's schedule and sensors.",
    "simulate": "Run one simulated phone until you stop it. SIGHUP restarts its WebDriverAgent.",
    "sweep": "Run agents on tasks, using all phones, and grade them. Defaults come from `sweep` in pipeline.yaml.",
    "status": "Show how far a sweep has got, and what each phone is doing.",
    "report": "Show coverage, each agent's scores, and what changed since earlier sweeps.",
    "compare": "Test whether each agent did better or worse in one sweep than in another.",
    "regrade": "Grade stored attempts again after an edit to checks, side-effect rules or code. No phone is needed.",
    "check": "Grade a task's checks against one saved screen, an answer, or both.",
    "judge": ("Get a model's second opinion on stored attempts. This reorders the review queue, but changes no grade."),
    "worker": "Drive this machine's phones for the sweeps that a cluster's controller starts, until you stop it.",
    "review": "Find wrong verdicts, and label them.",
    "tasks": "Record, try, lint and audit tasks.",
    "probes": "Try a probe, which reads an app's data from the phone's screen.",
    "devices": "Find, check, borrow and inspect phones.",
    "store": "Check, prune, export and import the stored evidence.",
}
"""The commands that `--help` lists. Each is defined in the module of its name, unless `_MODULES` names another."""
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
    project: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The project's folder. Default: the current one.")
    ] = None,
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Measure AI agents on iPhones, and keep the evidence for every verdict.

    The exit status is 0 if the command finished, even if agents failed their tasks. It is 1 if work remains, nothing
    was scored, or the command found the problems that it looks for. It is 2 for bad input.
    """
