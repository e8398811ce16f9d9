"""The `store` commands."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from datetime import timedelta
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated

import orjson
import typer
from rich.filesize import decimal as in_bytes

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.claims import Key, waiting_for
from phoneshell_pipeline.cli.regrade import Refresh, Sweeps, chosen_sweeps, grading_json, refresh_dagster, show_grading
from phoneshell_pipeline.cli.shared import AsJson, err, open_project, out, plain, print_json, table
from phoneshell_pipeline.errors import InputError, plural
from phoneshell_pipeline.evidence import Attempt, Store, check_sweep_name, space
from phoneshell_pipeline.evidence.verify import verify as verify_store
from phoneshell_pipeline.exchange.bundle import import_bundle, is_bundle, local_names, opened_bundle
from phoneshell_pipeline.exchange.export import Selection, export_bundle, export_csv
from phoneshell_pipeline.exchange.results_import import import_file
from phoneshell_pipeline.exchange.trajectory_export import TrajectoryFormat, export_trajectories
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.regrading.frozen import checker_for, graded_tasks, instance_of
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.regrading.stale import stale_sweeps

app = typer.Typer()


def _claim(stack: ExitStack, project: Project, sweeps: Iterable[str]) -> Store:
    """Claim these sweeps' tables. Changes to them must go through the store that is returned."""
    store = project.store
    for sweep in sorted(sweeps):
        store = store.fenced_by(stack.enter_context(waiting_for(project.claims, Key.TABLES.of(sweep))))
    return store


def _keep_sweeps_out(stack: ExitStack, project: Project) -> None:
    """Claim every phone. In a bucket, pruning could delete an old screenshot that a running sweep has just reused."""
    for key in map(Key.DEVICE.of, project.devices):
        if not (claim := project.claims.take(key, "store prune")):
            raise InputError(f"a bucket cannot be pruned during {project.claims.holder(key)}; wait until it has ended")
        stack.callback(claim.release)


@app.command()
def usage(context: typer.Context, as_json: AsJson = False) -> None:
    """Show the disk space that the store and Dagster use, and how many more nights will fit."""
    project = open_project(context)
    used = space.usage(project.store, project.root / "var" / "dagster")
    if as_json:
        print_json(used)
        return
    out.print(table(("kind", "files", "size"), [(k.kind, f"{k.files:,}", in_bytes(k.bytes)) for k in used.kinds]))
    free = "" if used.free_bytes is None else f", {in_bytes(used.free_bytes)} free"
    out.print(f"{in_bytes(used.total_bytes)} in all{free}.")
    if used.bytes_per_night:
        left = "" if used.nights_left is None else f", so there is room for {used.nights_left:,} more"
        out.print(f"A night takes about {in_bytes(used.bytes_per_night)}{left}.")


@app.command()
def prune(
    context: typer.Context,
    older_than: Annotated[float, typer.Option(metavar="DAYS", help="Prune only sweeps and runs older than this.")] = 30,
    yes: Annotated[
        bool, typer.Option("--yes", help="Really delete. Without this, only show what would be deleted.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Delete old step screenshots and Dagster's record of old runs. What grades and labels need is kept."""
    from phoneshell_pipeline.orchestration.runs import prune_runs

    if not 0 <= older_than <= 36_500:
        raise InputError("--older-than must be between 0 and 36500 days")
    project, before = open_project(context), now() - timedelta(days=older_than)
    with ExitStack() as stack:
        if yes and not project.store.files.local:
            _keep_sweeps_out(stack, project)
        freed = space.prune(project.store, before, dry_run=not yes)
    runs = prune_runs(project, before, not yes)
    if as_json:
        print_json({"dry_run": not yes, **vars(freed), "dagster_runs": runs})
        return
    out.print(
        f"{'Dropped' if yes else 'Would drop'} {freed.screenshots:,} step screenshots and {freed.unfinished_files:,} "
        f"unfinished files ({in_bytes(freed.bytes)}), and Dagster's record of {runs:,} runs."
    )
    if not yes:
        out.print("Nothing was deleted; add --yes to do it.")


@app.command()
def verify(context: typer.Context, as_json: AsJson = False) -> None:
    """Read the whole store, and name each file that is damaged or missing."""
    with err.status("reading every file"):
        verified = verify_store(open_project(context).store)
    if as_json:
        print_json({"files": verified.files, "problems": [vars(p) | {"remedy": p.remedy} for p in verified.problems]})
    else:
        for problem in verified.problems:
            out.print(plain(f"{problem.path}: {problem.cause}; {problem.remedy}"), soft_wrap=True)
        out.print(f"{plural(verified.files, 'file')} read, {plural(len(verified.problems), 'problem')}.")
    raise typer.Exit(int(bool(verified.problems)))


@app.command()
def export(
    context: typer.Context,
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="NAME.zip for a bundle, NAME.csv for one table, or a folder with --format."
        ),
    ],
    sweeps: Sweeps = None,
    form: Annotated[
        TrajectoryFormat | None, typer.Option("--format", help="Write trajectories as ATIF files or Inspect AI logs.")
    ] = None,
    public: Annotated[
        bool, typer.Option("--public", help="Leave out screens, private tasks and device identifiers.")
    ] = False,
    table_name: Annotated[
        str | None, typer.Option("--table", help="The table to write to a CSV. Default: `grades`.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier export.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write a bundle for another machine, a CSV that is safe in a spreadsheet, or trajectories for another tool."""
    project, is_csv = open_project(context), file.suffix.lower() == ".csv"
    _check_target(file, form, table_name, overwrite)
    store = project.store
    names = chosen_sweeps(project, sweeps) or [store.sweep().sweep]
    if stale := stale_sweeps(project.grading, names):
        err.print(f"The grades of {', '.join(stale)} are not up to date; run `regrade` first to export current ones.")
    selection = _selection(project, names, public)
    with ExitStack() as stack, err.status("exporting"):
        _claim(stack, project, names)
        if form:
            unit = "trajectories"
            count = export_trajectories(store, selection, file, form, _instructions(store), overwrite)
        elif is_csv:
            unit, count = "rows", export_csv(store, selection, file, table_name or "grades")
        else:
            unit, count = "files", export_bundle(store, selection, file)
    written = (path for name in names for path in (file / name).rglob("*") if path.is_file()) if form else [file]
    size = sum(path.stat().st_size for path in written)
    if as_json:
        print_json({"file": file, "sweeps": names, "public": public, unit: count, "bytes": size})
    else:
        out.print(plain(f"Wrote {file}: {plural(len(names), 'sweep')}, {count:,} {unit}, {in_bytes(size)}."))


def _check_target(file: Path, form: TrajectoryFormat | None, table_name: str | None, overwrite: bool) -> None:
    suffix = file.suffix.lower()
    if form:
        if table_name or suffix in (".csv", ".zip", ".json", ".eval"):
            raise InputError(f"{file}: --format {form} takes the name of a folder, and no --table")
    elif file.is_dir() or (suffix != ".csv" and (table_name or suffix != ".zip")):
        raise InputError(
            f"{file}: end the name with .csv for one table, or with .zip for a bundle of all of them; "
            "for a folder of trajectories, add --format atif or --format inspect"
        )
    elif file.exists() and not overwrite:
        raise InputError(f"{file} exists; choose another name, or add --overwrite")


def _selection(project: Project, sweeps: list[str], public: bool) -> Selection:
    # A public export needs every file to load, because a broken one may belong to a task that was just made private.
    probes, catalog = {}, project.catalog.whole() if public else project.catalog
    for sweep in map(project.store.sweep, sweeps):
        used = checker_for(project.checker, sweep).probes.values()
        probes[sweep.sweep] = orjson.dumps([p.model_dump(mode="json", exclude_defaults=True) for p in used]).decode()
    checks = {path.name: path.read_bytes() for path in sorted((project.root / "checks").glob("[!.#]*.py"))}
    return Selection(sweeps, public, set(filter(catalog.is_private, catalog.tasks)), probes, checks)


def _instructions(store: Store) -> Callable[[Attempt], str]:
    """Finds what an attempt was asked to do. An imported result has only its task's id."""
    tasks_of = lru_cache(maxsize=1)(partial(graded_tasks, store))

    def instruction(attempt: Attempt) -> str:
        task = tasks_of(attempt.sweep).get(attempt.task_id)
        return instance_of(task, attempt).instruction if task else attempt.task_id

    return instruction


@app.command("import")
def import_(
    context: typer.Context,
    file: Annotated[
        Path,
        typer.Argument(
            exists=True, dir_okay=False, metavar="FILE", help="A bundle, phoneshell's JSON or JSON lines, or a CSV."
        ),
    ],
    sweep: Annotated[
        str | None, typer.Option(metavar="NAME", help="The name of the new sweep. A bundle needs none.")
    ] = None,
    refresh: Refresh = True,
    as_json: AsJson = False,
) -> None:
    """Add a bundle or another tool's results to the store. Importing twice adds nothing."""
    project, recomputed = open_project(context), None
    regrade(project.grading, [])  # a broken task file should stop the import, not leave it ungraded
    with ExitStack() as stack, err.status("importing"):
        if bundled := is_bundle(file):
            bundle = stack.enter_context(opened_bundle(file, project.root / "var"))
            names = local_names(bundle, sweep)
            imported = import_bundle(_claim(stack, project, names.values()), bundle, names, plain(file.name))
        elif sweep is None:
            raise InputError(f"{file}: name a sweep for its results with --sweep NAME")
        else:
            imported = import_file(_claim(stack, project, [check_sweep_name(sweep)]), file, sweep)
    if bundled and imported.added:
        recomputed = regrade(project.grading, imported.sweeps, dry_run=True, force=True)
    grading = regrade(project.grading, imported.sweeps)
    if as_json:
        check = recomputed and {"recomputed": recomputed.regraded, "differing": len(recomputed.flips)}
        print_json(vars(imported) | grading_json(grading) | (check or {}))
    else:
        where = ", ".join(imported.sweeps)
        out.print(f"Added {imported.added:,} attempts to {where}; {imported.already_there:,} were already there.")
        if imported.ignored_columns:
            out.print(plain(f"Columns that were not imported: {', '.join(imported.ignored_columns)}."))
        if keys := ", ".join(f'"{key}"' for key in imported.ignored_keys):
            why = " A board has only totals, so reports leave out a model that has no runs." * ('"board"' in keys)
            out.print(plain(f'Only the file\'s "runs" were imported, not its {keys}.{why}'))
        if recomputed and recomputed.regraded:
            out.print(f"Recomputed {recomputed.regraded:,} grades from their evidence: {len(recomputed.flips)} differ.")
        show_grading(grading, dry_run=False)
    if refresh:
        refresh_dagster(project)
