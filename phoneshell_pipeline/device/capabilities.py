"""Appium's capabilities as a device file gives them. A secret must come from an environment variable."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import pydantic

from phoneshell_pipeline.base.yaml import FreeForm, Location, refusal

PLACEHOLDER = re.compile(r"\$\{([A-Za-z_]\w*)\}")
_SECRET_NAME = re.compile(r"(key|token|secret|password)$", re.IGNORECASE)
_PASSWORD_IN_A_URL = re.compile(r"://[^/:@]*:([^/@]+)@")
_ALWAYS_TEXT = re.compile(r"(version|udid|deviceName|xcodeOrgId|accessKey|password)$", re.IGNORECASE)


def capability(capabilities: Mapping[str, Any], name: str) -> Any:
    """The value of one of Appium's capabilities, under any spelling that Appium takes or returns. None if absent."""
    options = capabilities.get("appium:options")
    for place in (options if isinstance(options, dict) else {}, capabilities):
        for key in (f"appium:{name}", name):
            if key in place:
                return place[key]
    return None


def _keep_text(value: Any) -> Any:
    """An unquoted 26.10 would become the number 26.1, and Appium refuses a version that is a number."""
    if not isinstance(value, dict):
        return value
    return {
        key: str(item) if isinstance(item, str) and _ALWAYS_TEXT.search(key) else _keep_text(item)
        for key, item in value.items()
    }


def _secrets(value: Any, place: Location = ()) -> Iterator[Location]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _secrets(item, (*place, key))
    elif isinstance(value, str) and value:
        secrets = [value] if _SECRET_NAME.search(str(place[-1])) else _PASSWORD_IN_A_URL.findall(value)
        if not all(map(PLACEHOLDER.search, secrets)):
            yield place


def _checked(capabilities: dict[str, Any]) -> dict[str, Any]:
    if wrappers := [key for key in ("alwaysMatch", "firstMatch") if key in capabilities]:
        raise ValueError(f'list the capabilities themselves, with no "{wrappers[0]}" around them')
    advice = 'looks like a secret; put it in the environment or in the project\'s .env, and write "${NAME}" here'
    if problems := [(place, f'"{place[-1]}" {advice}') for place in _secrets(capabilities)]:
        raise refusal(problems)
    return capabilities


def _a_variables_name(name: str) -> str:
    # The refusal does not repeat the text, which may be the key itself.
    if name and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        raise ValueError("give the name of an environment variable, such as CLOUD_KEY, and not its value")
    return name


Capabilities = Annotated[FreeForm, pydantic.BeforeValidator(_keep_text), pydantic.AfterValidator(_checked)]
Variable = Annotated[str, pydantic.AfterValidator(_a_variables_name)]
