"""What the served pages share: the project, its ranking, and how a page is sent."""

import threading
from functools import lru_cache
from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from phoneshell_pipeline.evidence import Grade, Label
from phoneshell_pipeline.evidence.judgments import Judgment
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.regrading.context import GradingContext
from phoneshell_pipeline.report.results import sweeps_in_order
from phoneshell_pipeline.review.queue import FOLDER, QueueItem, Ranking, unlabelled_fails
from phoneshell_pipeline.review.regrades import Staleness
from phoneshell_pipeline.web.filters import Filters
from phoneshell_pipeline.web.pages import content_policy, render

HOST = "127.0.0.1"
HEADERS = {
    "Content-Security-Policy": f"{content_policy()}; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with `no-referrer`, a browser would send our own forms from the origin "null"
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_GRADING_FILES = ("pipeline.yaml", "environments/**/*", "environments-private/**/*", "checks/*.py", "probes/**/*")


class Site:
    """Each request loads the project anew, and the ranking is kept until a grade, label or judgment changes."""

    def __init__(self, root: Path) -> None:
        self.root, self._lock = root, threading.Lock()
        self.labelling = threading.Lock()
        """Held while a label is given, so that a form that is sent twice sees its own first label."""
        self._ranked: Ranking | None = None
        self._grades: object = None
        self._labels_and_judgments: object = None
        self._sweeps: list[str] = []

    def open(self, request: Request) -> tuple[Project, Filters]:
        project, filters = Project(self.root), Filters.read(request.query_params)
        if filters.sweep:
            project.store.sweep(filters.sweep)
        return project, filters

    def ranking(self, project: Project) -> Ranking:
        with self._lock:
            store, sweeps = project.store, project.store.sweep_names()
            grades = [(sweep, store.files.stamp(store.path(Grade, sweep))) for sweep in sweeps]
            labels_and_judgments = [store.parts(row_type, sweep) for sweep in sweeps for row_type in (Label, Judgment)]
            if not self._ranked or grades != self._grades:
                self._ranked = Ranking(project.store, project.checker)
            elif labels_and_judgments != self._labels_and_judgments:
                self._ranked = Ranking(project.store, project.checker, self._ranked)
            self._grades, self._labels_and_judgments = grades, labels_and_judgments
            return self._ranked

    def sweeps(self, project: Project) -> list[str]:
        """The latest first."""
        if sorted(self._sweeps) != project.store.sweep_names():
            self._sweeps = sweeps_in_order(project.store)[::-1]
        return self._sweeps

    def publish(self, project: Project) -> None:
        items = unlabelled_fails((ranking := self.ranking(project)).fails())
        with self._lock:
            if self._ranked is ranking:  # otherwise a later label has replaced it, and is published next
                project.store.write(QueueItem, FOLDER, items)


def staleness(project: Project, sweeps: list[str]) -> Staleness:
    paths = sorted(path for pattern in _GRADING_FILES for path in project.root.glob(pattern) if path.is_file())
    stamps = tuple((path, path.stat().st_mtime_ns, path.stat().st_size) for path in paths)
    return Staleness.of(lambda: _grading(project.root, stamps), sweeps)


@lru_cache(maxsize=1)
def _grading(root: Path, stamps: object) -> GradingContext:
    """Loading every task takes about a second, so it is done again only when one of the files has changed."""
    return Project(root).grading


def page(template: str, status: int = 200, **values: object) -> Response:
    return HTMLResponse(render(template, served=True, **values), status, HEADERS)
