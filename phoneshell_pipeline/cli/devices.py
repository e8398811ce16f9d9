"""The `devices` commands."""

import shlex
import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from phoneshell_pipeline.backends.discover import enrol, find_devices
from phoneshell_pipeline.base.text import shown_path
from phoneshell_pipeline.base.yaml import parse
from phoneshell_pipeline.cli.screens import faults_of, print_screen
from phoneshell_pipeline.cli.shared import AsJson, err, open_project, out, plain, print_json, say, table
from phoneshell_pipeline.cluster.doctor import examine_cluster
from phoneshell_pipeline.device import ActionFailed, Device, holds, perform
from phoneshell_pipeline.errors import InputError, unknown_name_message
from phoneshell_pipeline.farm.borrow import borrowed
from phoneshell_pipeline.farm.context import device_folder
from phoneshell_pipeline.farm.diagnosis import Diagnosis, Severity
from phoneshell_pipeline.farm.doctor import examine
from phoneshell_pipeline.farm.status import DeviceState, device_state, read_screen
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.review.labels import default_author
from phoneshell_pipeline.tasks import Task, TaskStep
from phoneshell_pipeline.web.leftovers import leftovers_in_words

app = typer.Typer()

PhoneName = Annotated[str, typer.Argument(metavar="NAME", help="The `name` in a device file.")]
Nested = Annotated[bool, typer.Option("--nested", help="Indent each element under the one that contains it.")]


@app.command()
def discover(
    context: typer.Context,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the phones, and write no file.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write a device file for each new iPhone on USB (through pymobiledevice3) and each booted Xcode Simulator."""
    project = open_project(context)
    pool = project.devices
    phones, faults = find_devices()
    if not phones:
        _fail(". ".join(fault.detail for fault in faults))
    for fault in faults:
        say(fault.detail)
    found = enrol(phones, pool, project.root / "device_pool", device_folder(project.root, ""), write=not dry_run)
    for note in filter(None, (phone.note for phone in found)):
        say(f"{note}. Fix that, delete the phone's file and run this again; or start WebDriverAgent yourself.")
    if as_json:
        print_json(found)
        return
    written = "would write" if dry_run else "wrote"
    rows = [
        (p.name, p.description, p.udid, p.url, f"{written} device_pool/{p.name}.yaml" if p.new else "already known")
        for p in found
    ]
    out.print(table(("name", "phone", "udid", "url", ""), rows))
    if any(phone.new for phone in found) and not dry_run:
        if by_url := [device.name for device in pool.values() if device.url and not device.udid]:
            say(f'No "udid" is given for {", ".join(by_url)}. If that is one of these phones, keep only one file.')
        if simulated := [device.name for device in pool.values() if device.simulated]:
            say(
                f"The pool also has simulated phones ({', '.join(simulated)}); remove their files to measure real ones."
            )
        say("Next: run `phoneshell-pipeline devices doctor`.")


@app.command("list")
def list_devices(context: typer.Context, as_json: AsJson = False) -> None:
    """List the phones, who is using each, and any changes that are not yet undone. No phone is contacted."""
    project = open_project(context)
    phones = [(device, device_state(project.farm, device)) for device in project.devices.values()]
    if as_json:
        keys = {"name", "url", "udid", "simulated", "host", "tags"}
        print_json([device.model_dump(mode="json", include=keys) | asdict(now) for device, now in phones])
        return
    rows = [
        (d.name, d.url or "simulated", ", ".join(d.tags), now.holder or "free", "\n".join(_not_undone(now)))
        for d, now in phones
    ]
    out.print(table(("name", "url", "tags", "used by", "not undone"), rows))
    if not phones:
        say("The pool is empty; `phoneshell-pipeline devices discover` writes device files.")
    elif any(now.owed for _, now in phones):
        say("`phoneshell-pipeline devices doctor --fix` undoes the changes that it can.")


def _not_undone(now: DeviceState) -> list[str]:
    return [*now.owed, *map(leftovers_in_words, now.left)]


@app.command()
def hold(
    context: typer.Context,
    name: PhoneName,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why you need it. `devices list` shows this.")] = "",
) -> None:
    """Borrow a phone until `devices release`. A running sweep ends its attempt there and leaves it alone."""
    project = open_project(context)
    [device] = _chosen(project, [name])
    folder, me = project.farm.folder(name), default_author() or "someone"
    if (other := holds.held_by(folder)) and other.partition(" (")[0] != me:
        _fail(f"{name} is held by {other}; `phoneshell-pipeline devices release {name}` ends that hold")
    holds.hold(folder, f"{me} ({plain(reason)})" if reason else me)
    if user := device_state(project.farm, device).used_by:
        say(f"Waiting for {user} to give {name} back; do not touch it yet. Ctrl-C ends the wait, not the hold.")
    while (now := device_state(project.farm, device)).used_by and now.held_by:
        time.sleep(0.2)
    if not now.held_by:
        _fail(f"the hold on {name} was released while this waited")
    out.print(f"{name} is yours until `phoneshell-pipeline devices release {name}`.", soft_wrap=True)
    for change in _not_undone(now):
        say(f"From an earlier run: {change}")


@app.command()
def release(context: typer.Context, name: PhoneName) -> None:
    """Give back a phone that was borrowed with `devices hold`. A running sweep starts to use it again."""
    project = open_project(context)
    _chosen(project, [name])
    holder = holds.held_by(project.farm.folder(name))
    holds.release(project.farm.folder(name))
    out.print(plain(f"{name} is no longer held by {holder}." if holder else f"{name} was not held."), soft_wrap=True)


@app.command()
def inspect(
    context: typer.Context,
    name: PhoneName,
    folder: Annotated[
        Path | None,
        typer.Option("--out", metavar="DIR", file_okay=False, help="Where to save the screen. Default: var/screens."),
    ] = None,
    nested: Nested = False,
    as_json: AsJson = False,
) -> None:
    """List the elements on a phone's screen, and save it for `check`. This also works on a busy phone."""
    project = open_project(context)
    [device] = _chosen(project, [name])
    with faults_of(name):
        frame = read_screen(project.farm, device)
    screen, folder = frame.screen, folder or project.root / "var" / "screens"
    stem = f"{name}-{frame.taken_at:%Y%m%d-%H%M%S-%f}"[:-3]
    tree, png = (shown_path(folder.resolve() / f"{stem}.{kind}") for kind in ("json", "png"))
    folder.mkdir(parents=True, exist_ok=True)
    tree.write_text(screen.source, encoding="utf-8")
    png.write_bytes(frame.png or b"")
    info = {"app": frame.app, "title": screen.title, "fingerprint": screen.fingerprint(frame.app)}
    info |= {"alert": frame.alert, "gap": screen.gap}
    elements = [
        {"type": e.type, "label": e.label, "name": e.name, "value": e.value, "rect": list(e.rect)}
        | {"enabled": e.enabled, "selected": screen.is_selected(e)}
        for e in screen.reading_order
    ]
    if as_json:
        print_json({"device": name, **info, "tree": tree, "screenshot": png, "elements": elements})
        return
    print_screen(screen, frame.app, frame.alert, nested)
    again = shlex.join(["--tree", str(tree), "--screenshot", str(png), "--app", frame.app])
    out.print(plain(f"To grade it: phoneshell-pipeline check TASK_FILE {again}"), soft_wrap=True)


@app.command()
def do(
    context: typer.Context,
    name: PhoneName,
    steps: Annotated[
        list[str], typer.Argument(metavar="STEP", help='A step as in a task file, such as "tap: General".')
    ],
    nested: Nested = False,
) -> None:
    """Play steps on a phone, and show the screen that they lead to. Nothing is recorded or undone."""
    project = open_project(context)
    [device] = _chosen(project, [name])
    parsed, failure = [_step(text, f"step {number}") for number, text in enumerate(steps, 1)], ""
    with faults_of(name), borrowed(project.farm, device, "devices do") as (phone, _):
        try:
            perform(phone, parsed)
        except ActionFailed as error:
            failure = f"{name} stopped at {error}"
        frame = phone.frame(visibility=True)
    print_screen(frame.screen, frame.app, frame.alert, nested)
    if failure:
        _fail(failure)


def _step(text: str, place: str) -> TaskStep:
    try:
        step = parse(text, place, TaskStep)
    except InputError as error:
        if ": " in text:
            raise
        form = 'write each step in quotes, with a colon and a space before its value, such as "tap: General"'
        raise InputError(*error.problems, form) from None
    if text.count("#") > step.model_dump_json().count("#"):
        raise InputError(f'{place}: YAML reads " #" as the start of a comment; put quotes around the text')
    return step


@app.command()
def doctor(
    context: typer.Context,
    names: Annotated[list[str] | None, typer.Argument(metavar="NAME", help="Only these phones.")] = None,
    fix: Annotated[bool, typer.Option("--fix", help="Restore Auto-Lock and clean up after a killed run.")] = False,
    as_json: AsJson = False,
) -> None:
    """Test each phone as a sweep would, and say how to fix each problem. A busy phone is only read."""
    project = open_project(context)
    devices = _chosen(project, names or [])
    cluster = []
    if settings := project.config.cluster:
        cluster = examine_cluster(settings, project.farm, lambda: project.store, project.code_fingerprint)
    unclaimable = any(f.check == "database" and f.status is Severity.PROBLEM for f in cluster)
    here = [device for device in devices if project.farm.is_here(device) and not unclaimable]
    with err.status("Reaching the phones") as line:
        findings = examine(
            project.farm,
            here,
            project.checker.probes,
            _tasks(project),
            fix,
            lambda f: line.update(f"{f.subject}: checked {f.check}"),
        )
    if not devices:
        findings = [
            Diagnosis(
                "pool", "phones", Severity.PROBLEM, "there are none", "run `phoneshell-pipeline devices discover`"
            )
        ]
    findings += cluster
    for host in dict.fromkeys(device.host for device in devices if not project.farm.is_here(device)):
        findings.append(Diagnosis("cluster", f"phones of {host}", Severity.SKIPPED, "run this command on that host"))
    if as_json:
        print_json(findings)
    else:
        _print_findings(findings)
    raise typer.Exit(int(any(finding.status is Severity.PROBLEM for finding in findings)))


def _tasks(project: Project) -> list[Task]:
    """No tasks if a probe or a check kind does not load, so that the phones can still be checked."""
    try:
        return list(project.catalog.tasks.values())
    except InputError:
        return []


def _print_findings(findings: list[Diagnosis]) -> None:
    for subject in dict.fromkeys(finding.subject for finding in findings):
        rows = [
            (
                f.check,
                f.status.upper() if f.status == "problem" else f.status,
                leftovers_in_words(f.found) + (f.next_step and f"\nNext: {f.next_step}"),
            )
            for f in findings
            if f.subject == subject
        ]
        out.print(table(("check", "", "found"), rows, subject))
    counts = Counter(finding.status.value for finding in findings)
    out.print(", ".join(f"{status}: {counts[status]}" for status in ("problem", "warning", "skipped", "ok")))


def _chosen(project: Project, names: list[str]) -> list[Device]:
    """The phones with these names, or all phones if no name is given."""
    devices = project.devices
    if problems := [unknown_name_message("device", name, devices) for name in names if name not in devices]:
        raise InputError(*problems)
    if away := next((devices[name] for name in names if not project.farm.is_here(devices[name])), None):
        raise InputError(f"{away.name} is on {away.host}; run this there, with PHONESHELL_HOST={away.host} in .env")
    return [devices[name] for name in dict.fromkeys(names or devices)]


def _fail(message: str) -> NoReturn:
    say(message)
    raise typer.Exit(1)
