"""Who has a phone, what is owed to its owner, and reaching it from outside a sweep."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from phoneshell_pipeline.claims import Key
from phoneshell_pipeline.device import Device, KeepAwake, LiveFrame, Phone, health
from phoneshell_pipeline.device.forward import on_spare_port
from phoneshell_pipeline.device.holds import held_by
from phoneshell_pipeline.errors import RigFault
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.sweep.keeper import Keeper, owes_cleanup
from phoneshell_pipeline.sweep.worker import Connect


@dataclass(frozen=True)
class Custody:
    """What the host knows of a phone without asking it."""

    used_by: str
    """The process that has the phone's claim."""
    held_by: str
    """The person who has borrowed it."""
    owed: tuple[str, ...]
    """What a run that ended badly has yet to undo. Empty while the phone is in use: its user will see to it."""
    left: tuple[str, ...]
    """What only a person can undo."""

    @property
    def holder(self) -> str:
        return " and ".join(filter(None, (self.used_by, self.held_by)))


def custody(project: Project, device: Device) -> Custody:
    folder = project.device_folder(device.name)
    used_by = project.claims.holder(Key.DEVICE.of(device.name)) or ""
    owed, left = ((), ()) if device.simulated else debts(device, folder)
    return Custody(used_by, held_by(folder), () if used_by else owed, left)


def debts(device: Device, folder: Path) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """`Custody.owed` and `Custody.left`."""
    phone = Phone(device)
    owed = [f"Auto-Lock has yet to be set back to {setting}"] if (setting := KeepAwake(phone, folder).owed) else []
    owed += ["cleanup is unfinished"] if owes_cleanup(folder) else []
    return tuple(owed), Keeper(phone, {}, folder).leftovers


@contextmanager
def reaching(project: Project, device: Device, connect: Connect, as_owner: bool) -> Iterator[tuple[Phone, Path]]:
    """A phone and its folder. To anyone but its owner the phone refuses every action, and so a session too."""
    with ExitStack() as stack:
        folder = project.device_folder(device.name)
        if device.simulated:  # it starts fresh from the factory, so nothing remembered of it holds
            folder = Path(stack.enter_context(TemporaryDirectory())) / device.name
        phone = Phone(device, stack.enter_context(connect(device if as_owner else on_spare_port(device))))
        if not as_owner:
            phone.wda.guard = _refuse
        yield phone, folder


def look(project: Project, device: Device, connect: Connect) -> LiveFrame:
    """The screen as an attempt's final frame would have it. It disturbs nobody who is using the phone."""
    with reaching(project, device, connect, as_owner=False) as (phone, folder):
        health.verify_identity(device.name, phone.facts(), folder)
        return phone.frame(visibility=True)


def _refuse() -> None:
    raise RigFault("not_the_owner", "only the phone's owner may act on it")
