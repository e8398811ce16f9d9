"""`tasks list`, `tasks lint` and `check`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from phoneshell_pipeline.authoring.lint import lint as find_warnings
from phoneshell_pipeline.cli import audit, record, rubric, trying
from phoneshell_pipeline.cli.findings import CHECK_HEADERS, check_rows
from phoneshell_pipeline.cli.shared import (
    AsJson,
    OnlyTasks,
    TaskIds,
    open_project,
    out,
    plain,
    print_json,
    project_root,
    read_screenshot,
    read_tree,
    refuse_task_files,
    say,
    table,
)
from phoneshell_pipeline.errors import InputError, plural
from phoneshell_pipeline.grading import load_checker
from phoneshell_pipeline.grading.one_screen import grade_screen
from phoneshell_pipeline.tasks import load_task

app, check_app = typer.Typer(), typer.Typer()
app.add_typer(trying.app)
app.add_typer(record.app)
app.add_typer(audit.app)
app.add_typer(rubric.app)


@app.command("list")
def list_tasks(
    context: typer.Context,
    task: OnlyTasks = None,
    as_json: AsJson = False,
) -> None:
    """List the project's tasks."""
    catalog = open_project(context).catalog
    tasks = catalog.select(task) if task else list(catalog.tasks.values())
    for file in catalog.left_out(task or ["*"]):
        say(f"warning: a task is left out: {file.message}")
    if as_json:
        print_json([t.model_dump(mode="json", include={"id", "name", "app", "difficulty", "tags"}) for t in tasks])
    else:
        rows = [(t.id, t.difficulty, t.name, ", ".join(t.tags)) for t in tasks]
        out.print(table(("id", "difficulty", "name", "tags"), rows, plural(len(tasks), "task")))


@app.command()
def lint(
    context: typer.Context,
    task_ids: TaskIds = None,
    task: OnlyTasks = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on warnings too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find errors in task files, and warn of checks that wrong work could pass. No phone is needed."""
    project, task = open_project(context), [*(task_ids or ()), *(task or ())]
    refuse_task_files(*task)
    try:
        catalog = project.catalog.whole()
        chosen = {each.id: each for each in catalog.select(task)} if task else catalog.tasks
        errors, warnings, count = [], find_warnings(replace(catalog, tasks=chosen)), len(chosen)
    except InputError as error:
        errors, warnings, count = list(error.problems), [], 0
    if as_json:
        print_json({"tasks": count, "errors": errors, "warnings": warnings})
    else:
        for line in errors:
            say(line)
        for line in warnings:
            out.print(plain(line), soft_wrap=True)
        out.print(
            plural(len(errors), "error") if errors else f"{plural(count, 'task')}, {plural(len(warnings), 'warning')}"
        )
    raise typer.Exit(2 if errors else int(strict and bool(warnings)))


@check_app.command()
def check(
    context: typer.Context,
    task_file: Annotated[Path, typer.Argument(metavar="TASK_FILE", help="The task's YAML file.")],
    tree: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            dir_okay=False,
            metavar="FILE",
            help="A page source in JSON or XML, as `devices inspect` saves.",
        ),
    ] = None,
    screenshot: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, metavar="FILE", help="A PNG of the same screen, for OCR checks."),
    ] = None,
    in_front: Annotated[
        str, typer.Option("--app", metavar="BUNDLE_ID", help="The app in front, if the page source does not name it.")
    ] = "",
    answer: Annotated[str, typer.Option(metavar="TEXT", help="The agent's answer.")] = "",
    as_json: AsJson = False,
) -> None:
    """Grade a task's checks against one saved screen, an answer, or both."""
    if not (tree or answer):
        raise InputError("there is nothing to grade; give --tree, --answer or both")
    checker = load_checker(project_root(context))
    png = read_screenshot(screenshot) if screenshot else None
    task = load_task(task_file, checker.kinds, checker.probes)
    verdict = grade_screen(checker, task, read_tree(tree).source if tree else None, png, in_front, answer)
    if as_json:
        keys = ("kind", "expected", "holds", "found", "weight", "frame", "element", "rect")
        checks = [{key: getattr(result, key) for key in keys} for result in verdict.checks]
        print_json({"outcome": verdict.outcome, "detail": verdict.detail, "score": verdict.score, "checks": checks})
        return
    if task.params:
        say(f"With its parameters at their defaults, the task is: {task.instruction}")
    out.print(table(CHECK_HEADERS, check_rows(verdict.checks)))
    out.print(plain(f"{verdict.outcome}: {verdict.detail}" if verdict.detail else verdict.outcome))
