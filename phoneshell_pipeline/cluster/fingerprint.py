"""Telling whether a worker runs the same code as the controller."""

import hashlib
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path

from phoneshell_pipeline.agents import AgentSpec
from phoneshell_pipeline.device import Device

_LIBRARIES = ("dagster", "pydantic-ai-slim", "genai-prices")
"""Hosts that differ in the last two would send a model other settings, or book other prices."""


def code_fingerprint(root: Path, agents: Mapping[str, AgentSpec], devices: Mapping[str, Device]) -> dict[str, str]:
    """Digests of what a worker reads from its own disk. Tasks, probes and agents' settings reach it in the plan."""
    files = {*root.glob("checks/[!._#]*.py")}
    for spec in agents.values():  # an agent's own module or script, where it is in the project
        module = spec.object.rpartition(":")[0]
        names = (module, module.replace(".", "/") + ".py", *(word.removeprefix("{project}/") for word in spec.command))
        files |= {root / name for name in names if name.endswith(".py") and not Path(name).is_absolute()}
    return {
        **_installed(),
        "device_pool": _digest(device.model_dump_json().encode() for _, device in sorted(devices.items())),
        **{path.relative_to(root).as_posix(): _digest([path.read_bytes()]) for path in files if path.is_file()},
    }


@cache  # what counts is the code that this process loaded, and not what an upgrade has since put on disk
def _installed() -> dict[str, str]:
    package = Path(__file__).parents[1]
    sources = sorted(package.rglob("[!.#]*.py"))
    ours = {"phoneshell-pipeline": _digest(path.read_bytes() for path in sources)}
    return ours | {name: version(name) for name in _LIBRARIES}


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]
