"""The pages that list something other than the queue: a sample, the labels, and the re-grades."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from starlette.requests import Request
from starlette.responses import Response

from phoneshell_pipeline.evidence.samples import Draw
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.review.labels import given_with
from phoneshell_pipeline.review.regrades import past_regrades
from phoneshell_pipeline.web.site import Site, page, staleness
from phoneshell_pipeline.web.walk import SampleWalk

T = TypeVar("T")
_LABELS_A_PAGE = 50
_SWEEPS_A_PAGE = 30


class Paged(NamedTuple, Generic[T]):
    rows: Sequence[T]
    number: int
    pages: int


def paged(rows: Sequence[T], size: int, wanted: str) -> Paged[T]:
    """A page that is gone, because its rows have been labelled, gives the last one."""
    pages = max(-(-len(rows) // size), 1)
    number = min(max(int(wanted), 1), pages) if wanted.isdecimal() and len(wanted) < 10 else 1
    return Paged(rows[(number - 1) * size : number * size], number, pages)


def sampled_sweeps(site: Site, project: Project) -> list[str]:
    """The latest first."""
    sampled = set(project.store.files.names(Draw.table))
    return [sweep for sweep in site.sweeps(project) if sweep in sampled]


def sample_page(site: Site, request: Request) -> Response:
    project, filters = site.open(request)
    sweeps, ranking = sampled_sweeps(site, project), site.ranking(project)
    sweep = filters.sweep or next(iter(sweeps or site.sweeps(project)), "")
    return page(
        "sample.html",
        filters=filters,
        sweeps=list(dict.fromkeys([*sweeps, sweep])),
        sample=SampleWalk.of(project.store, ranking, sweep) if sweep in sweeps else SampleWalk(sweep, [], []),
        labels=ranking.labels,
        stale=staleness(project, [sweep] if sweep else []),
        saved=given_with(ranking.labels, request.query_params.get("saved", "")),
    )


def labels_page(site: Site, request: Request) -> Response:
    project, filters = site.open(request)
    ranking, wanted = site.ranking(project), request.query_params.get("verdict", "")
    labels = [label for label in ranking.labels.values() if filters.sweep in ("", label.sweep)]
    chosen = sorted((one for one in labels if wanted in ("", one.verdict)), key=lambda one: one.labelled_at)[::-1]
    return page(
        "labels.html",
        filters=filters,
        sweeps=site.sweeps(project),
        verdict=wanted,
        verdicts={name: name.replace("_", " ") for name in sorted({wanted, *(one.verdict for one in labels)} - {""})},
        count=len(chosen),
        shown=paged(chosen, _LABELS_A_PAGE, filters.page),
        contradicted=ranking.contradicted,
    )


def regrades_page(site: Site, request: Request) -> Response:
    project, filters = site.open(request)
    shown = paged(filters.sweeps or site.sweeps(project), _SWEEPS_A_PAGE, filters.page)
    return page(
        "regrades.html",
        filters=filters,
        sweeps=site.sweeps(project),
        shown=shown,
        regrades=past_regrades(project.store, shown.rows),
        stale=staleness(project, list(shown.rows[:1])),
    )
