"""The farm page: a sweep's progress, and each phone's state and latest screen."""

import threading
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Grade
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.sweep.live_screen import LiveScreens
from phoneshell_pipeline.sweep.progress import ProgressReader, duration, sweep_to_watch
from phoneshell_pipeline.web.site import HEADERS, page


class FarmPage:
    """The page reloads every few seconds, so the `ProgressReader` of its sweep is kept between requests."""

    def __init__(self, root: Path) -> None:
        self._root, self._lock = root, threading.Lock()
        self._reader: tuple[object, ProgressReader] | None = None

    def show(self, request: Request) -> Response:
        project = Project(self._root)
        try:
            sweep = request.query_params.get("sweep") or sweep_to_watch(project.store, project.farm)
        except InputError as error:
            return page("farm.html", progress=None, problem=str(error))
        with self._lock:
            key = (project.store.files.location, sweep, project.store.sweep(sweep).created_at, list(project.devices))
            if not self._reader or self._reader[0] != key:
                self._reader = key, project.progress(sweep)
            reader = self._reader[1]
            reader.news()
            progress = reader.current()
        screens = LiveScreens(project.store)
        return page(
            "farm.html",
            progress=progress,
            screens={phone.name: screens.stored_at(phone.name) for phone in progress.devices},
            time_left=None if progress.seconds_left is None else duration(progress.seconds_left),
            graded=bool(project.store.parts(Grade, sweep)),
        )

    def screen(self, request: Request) -> Response:
        project, device = Project(self._root), request.path_params["device"]
        if device not in project.devices or not (png := LiveScreens(project.store).read(device)):
            raise HTTPException(404, "no screen of this phone has been stored")
        lasting = {"Cache-Control": "private, max-age=3600"}  # the page puts the picture's time in its address
        return Response(png, media_type="image/png", headers=HEADERS | lasting)
