"""The review pages over HTTP, for the person at this machine alone."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qsl, quote

import pyarrow.compute as pc
import uvicorn
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from phoneshell_pipeline import report
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Grade, Label, LabelVerdict
from phoneshell_pipeline.evidence.judgments import Judgment
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.review.attempt_details import attempt_details
from phoneshell_pipeline.review.labels import DIAGNOSES, VERDICTS, add_label, add_to_repeats, default_author
from phoneshell_pipeline.review.queue import FOLDER, Order, QueueItem, Ranking, by_cause
from phoneshell_pipeline.web.attempt_page import render_attempt
from phoneshell_pipeline.web.filters import CLUES, Filters
from phoneshell_pipeline.web.pages import content_policy, render
from phoneshell_pipeline.web.plot import plot
from phoneshell_pipeline.web.report_page import render_html

HOST = "127.0.0.1"
PAGE_GROUPS = 40
_RECENT_LABELS = 10
_MAX_FORM_BYTES = 100_000
_HEADERS = {
    "Content-Security-Policy": f"{content_policy()}; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with `no-referrer`, a browser would send our own forms from the origin "null"
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _Site:
    """Each request loads the project anew, and the ranking is kept until a grade, label or judgment changes."""

    def __init__(self, root: Path) -> None:
        self._root, self._lock = root, threading.Lock()
        self._ranked: Ranking | None = None
        self._grades: object = None
        self._opinions: object = None

    def _ranking(self, project: Project) -> Ranking:
        with self._lock:
            store, sweeps = project.store, project.store.sweep_names()
            grades = [(sweep, store.files.stamp(store.path(Grade, sweep))) for sweep in sweeps]
            opinions = [store.parts(row_type, sweep) for sweep in sweeps for row_type in (Label, Judgment)]
            if not self._ranked or grades != self._grades:
                self._ranked = Ranking(project.store, project.checker)
            elif opinions != self._opinions:
                self._ranked = Ranking(project.store, project.checker, self._ranked.cases)
            self._grades, self._opinions = grades, opinions
            return self._ranked

    def _open(self, request: Request) -> tuple[Project, Filters]:
        project, filters = Project(self._root), Filters.read(request.query_params)
        if filters.sweep:
            project.store.sweep(filters.sweep)
        return project, filters

    def queue(self, request: Request) -> Response:
        project, filters = self._open(request)
        ranking = self._ranking(project)
        items, cases = _fails(ranking, filters), ranking.within(filters.sweeps)
        groups, chosen = by_cause(items), filters.narrow(cases)
        pages = max(-(-len(groups) // PAGE_GROUPS), 1)
        page = next((n for n in range(1, pages + 1) if str(n) == request.query_params.get("page")), 1)
        labels = [label for label in ranking.labels.values() if filters.sweep in ("", label.sweep)]
        return _page(
            "queue.html",
            filters=filters,
            sweeps=list(dict.fromkeys([*pc.unique(ranking.cases["sweep"]).to_pylist()[::-1], *(filters.sweeps or ())])),
            agents=sorted({*pc.unique(cases["agent"]).to_pylist(), filters.agent} - {""}),
            devices=sorted({*pc.unique(cases["device"]).to_pylist(), filters.device} - {""}),
            origins=sorted(origin or "real" for origin in pc.unique(chosen["origin"]).to_pylist()),
            clues=CLUES,
            items=items,
            causes=len(groups),
            groups=groups[(page - 1) * PAGE_GROUPS : page * PAGE_GROUPS],
            page=page,
            pages=pages,
            plot=plot(items, chosen.filter(pc.field("passed"))),
            passes=_passes(ranking, filters),
            labelled=len(labels),
            labels=sorted(labels, key=lambda label: label.labelled_at, reverse=True)[:_RECENT_LABELS],
            saved=ranking.labels.get(request.query_params.get("saved", "")),
        )

    def attempt(self, request: Request, problem: str = "", form: dict[str, str] | None = None) -> Response:
        (project, filters), attempt_id = self._open(request), request.path_params["attempt_id"]
        store, ranking = project.store, self._ranking(project)
        try:
            store.evidence_of(attempt_id)
        except InputError as error:
            raise HTTPException(404, str(error)) from None
        details = attempt_details(project.store, project.checker, attempt_id, ranking)
        paths = {shot.frame.screenshot for shot in details.filmstrip()} - {""}
        previous, following = _neighbours(ranking, filters, details.item)
        html = render_attempt(
            details,
            {path: f"/{path}" for path in paths if store.files.stamp(path)},
            served=True,
            filters=filters,
            previous=previous,
            following=following,
            repeats=ranking.repeats(details.item, filters.sweeps) if details.item else [],
            verdicts=VERDICTS.get(details.grade.outcome, {}) if details.grade else {},
            diagnoses=DIAGNOSES,
            form=form or {"author": default_author()},
            problem=problem,
            saved=ranking.labels.get(request.query_params.get("saved", "")),
        )
        return HTMLResponse(html, 400 if problem else 200, _HEADERS)

    async def label(self, request: Request) -> Response:
        if request.headers.get("origin") != f"http://{request.headers['host']}":
            raise HTTPException(403, "a label can only come from this site's own page, or `review label`")
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > _MAX_FORM_BYTES:
                raise HTTPException(413, "the label is too long; go back and shorten its reason")
        return await run_in_threadpool(self._label, request, dict(parse_qsl(body.decode(errors="replace"))))

    def _label(self, request: Request, form: dict[str, str]) -> Response:
        (project, filters), attempt_id = self._open(request), request.path_params["attempt_id"]
        ranking = self._ranking(project)
        item = ranking.item(attempt_id)
        given = (form.get(key, "") for key in ("verdict", "author", "reason", "diagnosis"))
        try:
            label = add_label(project.store, attempt_id, *given)
        except InputError as error:
            return self.attempt(request, str(error), form)
        if label.verdict is LabelVerdict.WITHDRAWN:
            address = f"/attempts/{quote(attempt_id)}{filters.query()}"
        else:
            if item and form.get("repeats"):
                add_to_repeats(project.store, label, ranking.repeats(item, filters.sweeps))
            following = _neighbours(ranking, filters, item)[1]
            address = (f"/attempts/{quote(following)}" if following else "/") + filters.query(saved=attempt_id)
        return RedirectResponse(address, 303, _HEADERS, BackgroundTask(self._publish, project))

    def _publish(self, project: Project) -> None:
        items = (ranking := self._ranking(project)).fails()
        with self._lock:
            if self._ranked is ranking:  # else a later label's turn is coming
                project.store.write(QueueItem, FOLDER, items)

    def report(self, request: Request) -> Response:
        project = Project(self._root)
        sweeps = report.select_sweeps(project.store, list(filter(None, request.query_params.getlist("sweep"))))
        return HTMLResponse(render_html(project.report(sweeps), served=True), headers=_HEADERS)

    def screenshot(self, request: Request) -> Response:
        if not (png := Project(self._root).store.screenshot(f"screenshots/{request.path_params['path']}")):
            raise HTTPException(404, "there is no such screenshot")
        lasting = {"Cache-Control": "private, max-age=86400, immutable"}  # its name is its hash
        return Response(png, media_type="image/png", headers=_HEADERS | lasting)


def _fails(ranking: Ranking, filters: Filters) -> list[QueueItem]:
    return list(filter(filters.keeps, ranking.fails(filters.sweeps, Order(filters.order or Order.LIKELY_WRONG))))


def _passes(ranking: Ranking, filters: Filters) -> list[QueueItem]:
    return list(filter(filters.keeps, ranking.passes(filters.sweeps)))


def _neighbours(ranking: Ranking, filters: Filters, item: QueueItem | None) -> tuple[str, str]:
    """The ids before and after an item, one for each cause. What is off the queue leads back to its head."""
    groups = by_cause(_passes(ranking, filters) if item and not item.cause else _fails(ranking, filters))
    ids = ["", *(group[0].attempt_id for group in groups), ""]
    for place, group in enumerate(groups, 1):
        if item and (item.cause or item.attempt_id) in (group[0].cause, group[0].attempt_id):
            return ids[place - 1], ids[place + 1]
    return "", ids[1]


def _page(template: str, status: int = 200, **values: object) -> Response:
    return HTMLResponse(render(template, served=True, **values), status, _HEADERS)


def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _page("problem.html", error.status_code, problem=error.detail)
    return _page("problem.html", 400 if isinstance(error, InputError) else 500, problem=str(error))


def build_app(root: Path) -> Starlette:
    site = _Site(root)
    return Starlette(
        routes=[
            Route("/", site.queue),
            Route("/attempts/{attempt_id}", site.attempt),
            Route("/attempts/{attempt_id}", site.label, methods=["POST"]),
            Route("/report", site.report),
            Route("/screenshots/{path:path}", site.screenshot),
        ],
        # Another site could point its own name at this address, and would then count as the same origin.
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"])],
        exception_handlers=dict.fromkeys((HTTPException, InputError, OSError), _refusal),
    )


def serve(project: Project, port: int, announce: Callable[[str], None]) -> None:
    """Serve until a signal comes. Port 0 takes any free port."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(f"cannot serve on port {port} ({error.strerror}); choose another with --port") from None
    config = uvicorn.Config(build_app(project.root), log_level="warning", ws="none", timeout_graceful_shutdown=5)
    with listener, suppress(KeyboardInterrupt):
        announce(f"http://{HOST}:{listener.getsockname()[1]}")
        uvicorn.Server(config).run([listener])
