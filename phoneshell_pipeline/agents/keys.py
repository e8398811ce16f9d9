"""Keys: read from the environment when they are needed, and struck from all that an agent or a provider says."""

import os
import re
from collections.abc import Callable

from phoneshell_pipeline.agents.spec import SECRET_NAME, AgentSpec

# Local servers take stand-ins such as `none`, and USE_AUTH=disabled is no key: striking those would mangle answers.
_SHORTEST_OWN, _SHORTEST_OTHER = 8, 16


def read_key(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def key_problem(spec: AgentSpec) -> str:
    for variable in _variables(spec):
        if not (key := read_key(variable)):
            return f"{variable} is not set; put {variable}=... in the environment or in the project's .env"
        if not (key.isascii() and key.isprintable()):
            return f"{variable} holds a line break or a character outside ASCII; copy the key again"
    return ""


def redactor(spec: AgentSpec, *more: str) -> Callable[[str], str]:
    """Strikes the agent's own keys, and every other in the environment, which an external program inherits."""
    shortest = dict.fromkeys(filter(SECRET_NAME.search, list(os.environ)), _SHORTEST_OTHER)
    shortest |= dict.fromkeys(_variables(spec), _SHORTEST_OWN)
    found = [key for name, least in shortest.items() if len(key := read_key(name).removeprefix("Bearer ")) >= least]
    in_urls = (re.match(r"[\w+]+://[^:/@]*:([^@]+)@", value) for value in list(os.environ.values()))
    found += [url[1] for url in in_urls if url and len(url[1]) >= _SHORTEST_OWN]
    secrets = sorted([*found, *more], key=len, reverse=True)

    def redact(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, "[redacted]")
        return text

    return redact


def _variables(spec: AgentSpec) -> list[str]:
    return [variable for variable in (spec.key_env, *spec.headers_env.values()) if variable]
