"""The page on which a person does a task, on a phone's live screen. It takes actions from no other page."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import Any, Literal

import pydantic
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from phoneshell_pipeline.authoring.person import TOOLS, Person
from phoneshell_pipeline.web.pages import render
from phoneshell_pipeline.web.site import HEADERS, HOST


class _Action(pydantic.BaseModel):
    tool: Literal[(*TOOLS, "finish")]  # type: ignore[valid-type]
    arguments: dict[str, Any] = pydantic.Field(default_factory=dict)


def build_app(person: Person, device: str) -> Starlette:
    def page(_: Request) -> Response:
        return HTMLResponse(render("record.html", device=device), headers=HEADERS)

    def state(_: Request, said: str = "") -> Response:
        if person.outcome:
            person.has_seen_outcome.set()
        stage = "recording" if person.at_the_phone else "finishing" if person.png else "starting"
        shown = {"stage": "over" if person.outcome else stage, "steps": person.steps, "outcome": person.outcome}
        screen = {"screen": person.png and sha256(person.png).hexdigest()[:16], "size": person.size}
        return JSONResponse(
            {**shown, **{key: value or "" for key, value in screen.items()}, "said": said}, headers=HEADERS
        )

    def screen(_: Request) -> Response:
        return Response(person.png, media_type="image/png", headers=HEADERS)

    async def act(request: Request) -> Response:
        if request.headers.get("origin") != f"http://{request.headers['host']}":
            return Response("only the record page itself may act on the phone", 403, HEADERS)
        try:
            action = _Action.model_validate_json(await request.body())
        except pydantic.ValidationError as error:
            return Response(error.errors()[0]["msg"], 400, HEADERS)
        if not person.at_the_phone:
            return state(request, "The phone is not being recorded.")
        if action.tool != "finish":
            return state(request, await run_in_threadpool(person.call, action.tool, action.arguments))
        instruction, answer = (str(action.arguments.get(key, "")).strip() for key in ("instruction", "answer"))
        if not instruction:
            return state(request, "Write the instruction first.")
        if not (person.steps or answer):
            return state(request, "Do the task on the screen first.")
        await run_in_threadpool(person.finish, instruction, answer)
        return state(request)

    return Starlette(
        routes=[
            Route("/", page),
            Route("/state", state),
            Route("/screen.png", screen),
            Route("/act", act, methods=["POST"]),
        ],
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"])],
    )


@contextmanager
def serving(person: Person, device: str) -> Iterator[str]:
    """Serve the page on a free port, and give its address."""
    config = uvicorn.Config(build_app(person, device), log_level="warning", ws="none", timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    with socket.create_server((HOST, 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://{HOST}:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
