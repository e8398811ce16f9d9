"""Telling someone that a night went wrong: once, with the cause, the phones and a link."""

import os
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPException
from urllib.request import Request, urlopen

import dagster as dg
import orjson

from phoneshell_pipeline.base.disk import DISK_FULL
from phoneshell_pipeline.base.hashing import digest
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import DeviceNote
from phoneshell_pipeline.orchestration import compat
from phoneshell_pipeline.orchestration.last_good import check_config, or_last_good
from phoneshell_pipeline.orchestration.metadata import dagster_url, page_url
from phoneshell_pipeline.orchestration.partitions import own_sweep
from phoneshell_pipeline.orchestration.resources import SWEEP_JOB, ProjectFolder
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.sweep.settings import NIGHTLY_PREFIX

ALERTED_TAG = "phoneshell/alerted"
"""A run tag: a hash of the sweep's name and the problem that was posted for it."""
_REFUSAL_POSTED = "var/refusal-posted"
_TIMEOUT_SECONDS = 15
_PROBLEM_CHARACTERS = 1500
_NAMED_PHONES = 5


class NotDelivered(Exception):
    """The webhook could not be called. The message leaves out the URL, which is a secret."""


@dataclass(frozen=True)
class NightAlert:
    sweep: str
    problem: str
    run: dg.DagsterRun | None = None
    is_graded: bool = False
    """If so, the alert links to the sweep's report and not to its run."""


def failure_alert(instance: dg.DagsterInstance, run: dg.DagsterRun) -> NightAlert | None:
    """Every failed night gets an alert. Another sweep gets one only if a check failed it, and a backfill gets none."""
    sweep = own_sweep(instance, run)
    if not sweep or not (run.job_name == SWEEP_JOB or dg.AssetKey("attempts") in (run.asset_selection or ())):
        return None
    if red := compat.red_checks(instance, run):
        return NightAlert(sweep, " ".join(red), run, is_graded=True)
    return NightAlert(sweep, compat.why_failed(instance, run), run) if sweep.startswith(NIGHTLY_PREFIX) else None


def send(instance: dg.DagsterInstance, project: Project, alert: NightAlert) -> None:
    """Post the alert, if a webhook is set and no run of the sweep has already reported the same problem."""
    mark = {ALERTED_TAG: digest([alert.sweep, alert.problem])}
    if project.config.webhook_env and not compat.find_runs(instance, dg.RunsFilter(tags={**mark}), limit=1):
        _post(project, alert)
        if alert.run:
            compat.tag_run(instance, alert.run.run_id, mark)


def report_full_disk(project: Project, sweep: str = "") -> str:
    """Post the alert without writing to any database. Returns why the webhook could not be called, or else nothing."""
    try:
        if project.config.webhook_env:
            _post(project, NightAlert(sweep, DISK_FULL))
    except NotDelivered as error:
        return str(error)
    return ""


def report_refused_config(project: Project) -> None:
    """Raise what is wrong with pipeline.yaml. It is posted only once, however often a service manager restarts `ui`."""
    posted = project.root / _REFUSAL_POSTED
    try:
        check_config(project)
    except InputError as error:
        problem = f"`ui` cannot start, so no night will run: {error}"
        with suppress(InputError, NotDelivered, OSError):  # the next start tries again
            if not (posted.exists() and posted.read_text(encoding="utf-8") == digest([problem])):
                _post(or_last_good(project), NightAlert("", problem))
                posted.write_text(digest([problem]), encoding="utf-8")
        raise
    with suppress(OSError):
        posted.unlink()


def _post(project: Project, alert: NightAlert) -> None:
    if "://" in (variable := project.config.webhook_env):
        raise NotDelivered("the webhook was not called: `webhook_env` takes the name of an environment variable")
    if not (url := os.environ.get(variable, "")).startswith(("http://", "https://")):
        raise NotDelivered(f"the webhook was not called: {variable} does not hold an http or https URL")
    try:
        request = Request(url, _body(project, alert), {"Content-Type": "application/json"})
        urlopen(request, timeout=_TIMEOUT_SECONDS).close()
    except (OSError, ValueError, HTTPException) as error:
        cause = getattr(error, "code", "") or type(error).__name__
        raise NotDelivered(f"the webhook in {variable} failed: {cause}") from None


def _body(project: Project, alert: NightAlert) -> bytes:
    try:
        notes = [note for note in project.store.read(DeviceNote, alert.sweep) if note.needs]
    except (InputError, OSError):  # the store itself may be the problem
        notes = []
    phones = [{"name": note.device, "state": note.status, "needs": note.needs} for note in notes]
    if alert.is_graded:
        link = page_url("/report", alert.sweep)
    else:
        link = dagster_url(f"/runs/{alert.run.run_id}" if alert.run else "/automation")
    problem = alert.problem[:_PROBLEM_CHARACTERS]
    needs = [f"{note.device} needs a person: {'; '.join(note.needs)}" for note in notes[:_NAMED_PHONES]]
    lines = "\n".join([f"Sweep {alert.sweep}: {problem}" if alert.sweep else f"{project.root}: {problem}", *needs])
    # Slack reads `<!channel>` and `<address|label>` in `text`, and a cause may quote a screen or a provider.
    text = lines.replace("<", "‹").replace(">", "›") + f"\n{link}"
    return orjson.dumps({"text": text, "sweep": alert.sweep, "problem": problem, "phones": phones, "link": link})


def report_failure(instance: dg.DagsterInstance, project: Project, run: dg.DagsterRun) -> str:
    """Post the alert for a failed run. Returns why the webhook could not be called, or else nothing."""
    try:
        if alert := failure_alert(instance, run):
            send(instance, project, alert)
    except NotDelivered as error:
        return str(error)
    return ""


@dg.run_failure_sensor(minimum_interval_seconds=15, default_status=dg.DefaultSensorStatus.RUNNING)
def failed_night(context: dg.RunFailureSensorContext, project: ProjectFolder) -> None:
    """Posts an alert when a night fails or a sweep is red. A sweep from the command line posts its own."""
    if failure := report_failure(context.instance, project.load_last_good(), context.dagster_run):
        raise NotDelivered(failure)
