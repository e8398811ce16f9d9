"""Recognises what looks like an API key, by its name or by its value."""

import re
from collections.abc import Iterator
from typing import Any

SECRET_NAME = re.compile(r"(key|token|secret|password|credentials?|auth|authorization|cookie)$", re.IGNORECASE)
_KEY_SHAPE = re.compile(r"\b(sk-[\w-]{16,}|AIza[\w-]{30,}|Bearer [\w.-]{8,})")


def contains_a_key(name: str, value: Any) -> bool:
    """Whether this setting seems to contain a key, at any depth or after an option such as `--api-key`."""
    return any(_keys_in(name, value))


def _keys_in(name: str, value: Any) -> Iterator[bool]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _keys_in(key, item)
    elif isinstance(value, list | tuple):
        for before, item in zip(("", *value), value, strict=False):
            option, _, inline = item.partition("=") if isinstance(item, str) else ("", "", "")
            yield from _keys_in(option if option.startswith("--") else "", inline)
            yield from _keys_in(before if str(before).startswith("--") and option[:1] != "-" else "", item)
    elif isinstance(value, str) and value:
        yield bool(_KEY_SHAPE.search(value) or (SECRET_NAME.search(name) and not name.endswith("cache_key")))
