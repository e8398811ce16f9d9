"""Reads secrets from the environment, and removes them from everything that an agent or a provider says."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from urllib.parse import quote

from phoneshell_pipeline.agents.key_shapes import SECRET_NAME
from phoneshell_pipeline.agents.spec import AgentSpec
from phoneshell_pipeline.tasks import Task

# A short value, such as a local server's key `none` or USE_AUTH=disabled, is no secret. Answers may contain it.
_SHORTEST_OWN, _SHORTEST_OTHER = 8, 16
_NUMBERED = re.compile(r"_?\d+$")

# These belong to the whole process, as the environment that they describe does.
_named_variables: set[str] = set()
_file_values: set[str] = set()
_task_text: ContextVar[str] = ContextVar("task_text", default="")


def read_key(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def variables_of(spec: AgentSpec) -> list[str]:
    return [variable for variable in (spec.key_env, *spec.headers_env.values()) if variable]


def key_problem(spec: AgentSpec) -> str:
    for variable in variables_of(spec):
        if not (key := read_key(variable)):
            return f"{variable} is not set; put {variable}=... in the environment or in the project's .env"
        if not (key.isascii() and key.isprintable()):
            return f"{variable} contains a line break or a character outside ASCII; copy the key again"
    return ""


def protect(variables: Iterable[str], values: Iterable[str] = ()) -> None:
    """Make every redactor remove the variables that a project's settings name, and the values of its `.env`."""
    _named_variables.update(filter(None, variables))
    _file_values.update(value.strip() for value in values)


@contextmanager
def sparing(task: Task) -> Iterator[None]:
    """Do not redact a value of `.env` that appears in this task. It is stored anyway, and the agent may need it."""
    token = _task_text.set(task.model_dump_json().casefold())
    try:
        yield
    finally:
        _task_text.reset(token)


def redactor(spec: AgentSpec | None = None, *more: str) -> Callable[[str], str]:
    """A function that removes the project's secrets, and any in the environment, which a program inherits."""
    own = [read_key(variable) for variable in {*_named_variables, *(variables_of(spec) if spec else ())}]
    spared = {value for value in _file_values.copy() if _in_json(value).casefold() in _task_text.get()}
    own += _file_values - spared
    own += [value.partition(" ")[2] for value in own if value.startswith(("Bearer ", "Basic "))]
    in_urls = (re.match(r"[\w+]+://[^:/@]*:([^@]+)@", value) for value in [*os.environ.values(), *own])
    own += [url[1] for url in in_urls if url]
    names = [name for name in list(os.environ) if SECRET_NAME.search(_NUMBERED.sub("", name))]
    others = [read_key(name).removeprefix("Bearer ") for name in names if read_key(name) not in spared]
    found = {*more, *(v for v in own if len(v) >= _SHORTEST_OWN), *(v for v in others if len(v) >= _SHORTEST_OTHER)}
    secrets = sorted({form for value in found for form in _forms(value)}, key=len, reverse=True)
    pattern = re.compile("|".join(map(re.escape, secrets)) or "(?!)")
    return lambda text: pattern.sub("[redacted]", text)


def _forms(value: str) -> tuple[str, ...]:
    """The value itself, and its escaped forms in JSON, Python and a URL."""
    escaped = (_in_json(value), json.dumps(value)[1:-1], repr(value)[1:-1])
    return value, *escaped, quote(value, safe="", errors="replace")


def _in_json(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)[1:-1]
