"""The phones of a project, and what is needed to claim and reach one."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from phoneshell_pipeline.claims import Claims
from phoneshell_pipeline.device import Device, Driver

Connect = Callable[[Device], AbstractContextManager[Driver]]
"""Makes a phone reachable for a block, and gives its driver."""


def device_folder(root: Path, name: str) -> Path:
    """Where the host keeps what it must remember of one phone: its identity, and what is still to be undone."""
    return root / "var" / "devices" / name


@dataclass(frozen=True)
class Farm:
    root: Path
    """The project's folder, in which agents and restart commands run."""
    claims: Claims
    devices: Mapping[str, Device]
    connect: Connect
    host: str | None = None
    """In a cluster, the name of this host."""

    def folder(self, name: str) -> Path:
        return device_folder(self.root, name)

    def is_here(self, device: Device) -> bool:
        """In a cluster, a phone's URL and its folder mean something only on its own host."""
        return self.host in (None, device.host)
