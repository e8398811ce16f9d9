"""The review pages over HTTP, for the person at this machine alone."""

import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlencode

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
from phoneshell_pipeline.agents.pictures import picture_shown
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Label, LabelVerdict, sweep_of
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.review.attempt_details import attempt_details
from phoneshell_pipeline.review.labels import (
    DIAGNOSES,
    add_label,
    add_to_repeats,
    copies_of,
    default_author,
    given_with,
    verdicts_for,
    withdraw_copies,
)
from phoneshell_pipeline.review.queue import Ranking, by_cause
from phoneshell_pipeline.web import list_pages, walk
from phoneshell_pipeline.web.attempt_page import render_attempt
from phoneshell_pipeline.web.farm_page import FarmPage
from phoneshell_pipeline.web.filters import CLUES, Filters
from phoneshell_pipeline.web.plot import plot
from phoneshell_pipeline.web.report_page import render_html
from phoneshell_pipeline.web.site import HEADERS, HOST, Site, page, staleness

PAGE_GROUPS = 40
_RECENT_LABELS = 10
_STALE_SWEEPS = 3
"""Of the sweeps on a queue page, so many of the latest are checked for stale grades."""
_MOST_REPEATS = 500
_MAX_FORM_BYTES = 100_000


class _Pages(Site):
    def queue(self, request: Request) -> Response:
        project, filters = self.open(request)
        ranking = self.ranking(project)
        items, cases = walk.fails(ranking, filters), ranking.within(filters.sweeps)
        groups, chosen = by_cause(items), filters.narrow(cases)
        shown = list_pages.paged(groups, PAGE_GROUPS, filters.page)
        labels = [label for label in ranking.labels.values() if filters.sweep in ("", label.sweep)]
        sweeps = list(dict.fromkeys([*pc.unique(ranking.cases["sweep"]).to_pylist()[::-1], *(filters.sweeps or ())]))
        in_view = {*(filters.sweeps or sweeps[:1]), *(group[0].sweep for group in shown.rows)}
        sampled = [sweep for sweep in list_pages.sampled_sweeps(self, project) if filters.sweep in ("", sweep)]
        return page(
            "queue.html",
            filters=replace(filters, walk=""),
            sweeps=sweeps,
            agents=sorted({*pc.unique(cases["agent"]).to_pylist(), filters.agent} - {""}),
            devices=sorted({*pc.unique(cases["device"]).to_pylist(), filters.device} - {""}),
            origins=sorted(origin or "real" for origin in pc.unique(chosen["origin"]).to_pylist()),
            clues=CLUES,
            items=items,
            causes=len(groups),
            shown=shown,
            plot=plot(items, chosen.filter(pc.field("passed"))),
            passes=walk.passes(ranking, filters),
            labelled=len(labels),
            labels=sorted(labels, key=lambda label: label.labelled_at, reverse=True)[:_RECENT_LABELS],
            sample=walk.SampleWalk.of(project.store, ranking, sampled[0]) if sampled else None,
            stale=staleness(project, [sweep for sweep in sweeps if sweep in in_view][:_STALE_SWEEPS]),
            saved=given_with(ranking.labels, request.query_params.get("saved", "")),
        )

    def attempt(self, request: Request, problem: str = "", form: dict[str, str] | None = None) -> Response:
        (project, filters), attempt_id = self.open(request), request.path_params["attempt_id"]
        store, sweep = project.store, sweep_of(attempt_id)
        if sweep in store.sweep_names() and attempt_id in Journal(store, sweep).attempt_ids():
            regrade(project.grading, [sweep])  # its sweep is still running, so it has no grade yet
        ranking = self.ranking(project)
        try:
            store.evidence_of(attempt_id)
        except InputError as error:
            raise HTTPException(404, str(error)) from None
        details = attempt_details(project.store, project.checker, attempt_id, ranking)
        paths = {shot.frame.screenshot for shot in details.filmstrip()} - {""}
        place = walk.place_of(store, ranking, filters, attempt_id)
        if place.group is not None:
            filters = replace(filters, page=str(place.group // PAGE_GROUPS + 1) if place.group >= PAGE_GROUPS else "")
        html = render_attempt(
            details,
            {path: f"/{path}" for path in paths if store.files.stamp(path)},
            served=True,
            filters=filters,
            place=place,
            way_back=_list_address(filters, attempt_id) + (f"#{quote(place.row)}" if place.row else ""),
            sample=walk.SampleWalk.of(store, ranking, sweep) if filters.walk else None,
            repeats=_repeats(ranking, filters, attempt_id)[:_MOST_REPEATS],
            copies=copies_of(ranking.labels, attempt_id),
            verdicts=verdicts_for(details.grade) if details.grade else {},
            diagnoses=DIAGNOSES,
            form=form or {"author": default_author()},
            problem=problem,
            stale=staleness(project, [sweep]),
            saved=given_with(ranking.labels, request.query_params.get("saved", "")),
        )
        return HTMLResponse(html, 400 if problem else 200, HEADERS)

    def picture(self, request: Request) -> Response:
        """Turns are counted as they are stored, since two can share a number."""
        try:
            evidence = Project(self.root).store.evidence_of(request.path_params["attempt_id"])
        except InputError as error:
            raise HTTPException(404, str(error)) from None
        turn = dict(enumerate(evidence.turns, 1)).get(request.path_params["place"])
        if not turn or not (jpeg := picture_shown(evidence, turn)):
            raise HTTPException(404, "that turn was sent no picture, or its screenshot has been pruned")
        return Response(jpeg, media_type="image/jpeg", headers=HEADERS)

    async def label(self, request: Request) -> Response:
        if request.headers.get("origin") != f"http://{request.headers['host']}":
            raise HTTPException(403, "a label can only come from this site's own page, or `review label`")
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > _MAX_FORM_BYTES:
                raise HTTPException(413, "the label is too long; go back and shorten its reason")
        return await run_in_threadpool(self._label, request, dict(parse_qsl(body.decode(errors="replace"))))

    def _label(self, request: Request, form: dict[str, str]) -> Response:
        (project, filters), attempt_id = self.open(request), request.path_params["attempt_id"]
        with self.labelling:
            ranking = self.ranking(project)
            try:
                _save(project, ranking, filters, attempt_id, form)
            except InputError as error:
                return self.attempt(request, str(error), form)
        if form.get("verdict") == LabelVerdict.WITHDRAWN:
            address = f"/attempts/{quote(attempt_id)}{filters.query()}"
        elif following := walk.place_of(project.store, ranking, filters, attempt_id).following:
            address = f"/attempts/{quote(following)}{filters.query(saved=attempt_id)}"
        else:
            address = _list_address(filters, attempt_id, saved=attempt_id)
        return RedirectResponse(address, 303, HEADERS, BackgroundTask(self.publish, project))

    def report(self, request: Request) -> Response:
        project = Project(self.root)
        sweeps = report.select_sweeps(project.store, list(filter(None, request.query_params.getlist("sweep"))))
        html = render_html(project.report(sweeps), served=True, choices=self.sweeps(project))
        return HTMLResponse(html, headers=HEADERS)

    def screenshot(self, request: Request) -> Response:
        if not (png := Project(self.root).store.screenshot(f"screenshots/{request.path_params['path']}")):
            raise HTTPException(404, "there is no such screenshot")
        lasting = {"Cache-Control": "private, max-age=86400, immutable"}  # its name is its hash
        return Response(png, media_type="image/png", headers=HEADERS | lasting)


def _list_address(filters: Filters, attempt_id: str, **more: str) -> str:
    """The page that lists the walk which an attempt is part of."""
    if filters.walk:
        return f"/sample?{urlencode({'sweep': sweep_of(attempt_id), **more})}"
    return f"/{filters.query(**more)}"


def _repeats(ranking: Ranking, filters: Filters, attempt_id: str) -> list[str]:
    """None in a sample, where each attempt must be looked at by itself."""
    if filters.walk or not (item := ranking.item(attempt_id)):
        return []
    return ranking.repeats(item, filters.sweeps, filters.keeps)


def _save(project: Project, ranking: Ranking, filters: Filters, attempt_id: str, form: dict[str, str]) -> None:
    """A form that is sent again stores nothing again."""
    store, label = project.store, ranking.labels.get(attempt_id)
    given = [form.get(key, "").strip() for key in ("verdict", "author", "reason", "diagnosis")]
    if given[0] == LabelVerdict.WITHDRAWN:
        if label or not store.read(Label, sweep_of(attempt_id), [attempt_id]):
            withdraw_copies(store, ranking.labels, [add_label(store, attempt_id, *given)])
        return
    said = [label.verdict, label.author, label.reason, label.diagnosis] if label else []
    if not (label and ranking.is_settled(attempt_id) and said == given):
        label = add_label(store, attempt_id, *given)
    saved = [label]
    if form.get("repeats"):
        # Of those that the page listed, none that has been labelled since, or that a re-grade has made different.
        listed = form["listed"].split() if "listed" in form else _repeats(ranking, filters, attempt_id)
        alike = set(_repeats(ranking, Filters(), attempt_id))
        alike -= {c.attempt_id for c in copies_of(ranking.labels, attempt_id) if c.labelled_at >= label.labelled_at}
        saved += add_to_repeats(store, label, [key for key in dict.fromkeys(listed) if key in alike])
    withdraw_copies(store, ranking.labels, saved)


def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return page("problem.html", error.status_code, problem=error.detail)
    return page("problem.html", 400 if isinstance(error, InputError) else 500, problem=str(error))


def build_app(root: Path) -> Starlette:
    site, farm = _Pages(root), FarmPage(root)
    return Starlette(
        routes=[
            Route("/", site.queue),
            Route("/attempts/{attempt_id}", site.attempt),
            Route("/attempts/{attempt_id}", site.label, methods=["POST"]),
            Route("/attempts/{attempt_id}/turns/{place:int}.jpg", site.picture),
            Route("/sample", partial(list_pages.sample_page, site)),
            Route("/labels", partial(list_pages.labels_page, site)),
            Route("/regrades", partial(list_pages.regrades_page, site)),
            Route("/report", site.report),
            Route("/farm", farm.show),
            Route("/farm/{device}.png", farm.screen),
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
