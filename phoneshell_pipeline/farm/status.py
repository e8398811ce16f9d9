"""Who has a phone, what is owed to its owner, and reaching it from outside a sweep."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from phoneshell_pipeline.backends.forward import on_spare_port
from phoneshell_pipeline.backends.runner import Runner
from phoneshell_pipeline.claims import Claim, Key
from phoneshell_pipeline.device import Device, DeviceInfo, LiveFrame, Phone, health
from phoneshell_pipeline.device.holds import held_by
from phoneshell_pipeline.device.keep_awake import owed_auto_lock
from phoneshell_pipeline.errors import FaultReason, InputError, RigFault
from phoneshell_pipeline.farm.context import Farm
from phoneshell_pipeline.phone_state.tracker import needs_cleanup
from phoneshell_pipeline.phone_state.undo_log import UndoLog

ONE_SESSION = "Appium shows nothing without a session, and a new session would end theirs"


@dataclass(frozen=True)
class DeviceState:
    """What the host knows of a phone without asking it."""

    used_by: str
    """The process that has the phone's claim."""
    held_by: str
    """The person who has borrowed it."""
    owed: tuple[str, ...]
    """What a run that ended badly has yet to undo. Empty while the phone is in use: its user will undo that."""
    left: tuple[str, ...]
    """What only a person can undo."""

    @property
    def holder(self) -> str:
        return " and ".join(filter(None, (self.used_by, self.held_by)))


def device_state(farm: Farm, device: Device) -> DeviceState:
    folder = farm.folder(device.name)
    used_by = farm.claims.holder(Key.DEVICE.of(device.name)) or ""
    owed, left = ((), ()) if device.simulated else pending_restores(folder)
    return DeviceState(used_by, held_by(folder), () if used_by else owed, left)


def pending_restores(folder: Path) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """`DeviceState.owed` and `DeviceState.left`."""
    try:
        owed = [f"Auto-Lock has yet to be set back to {setting}"] if (setting := owed_auto_lock(folder)) else []
        owed += ["cleanup is unfinished"] if needs_cleanup(folder) else []
        return tuple(owed), UndoLog.load(folder).in_words
    except InputError as damage:  # only a person can fix the record, and the other phones must still be shown
        return (), damage.problems


@contextmanager
def open_phone(
    farm: Farm, device: Device, as_owner: bool, guard: Callable[[], None] = lambda: None
) -> Iterator[tuple[Phone, Path]]:
    """A phone and its folder. Without the phone's claim, the caller can neither act nor open a session.

    With the claim, the phone's runner is started. `guard` raises if the wait for that must end.
    """
    with ExitStack() as stack:
        folder = farm.folder(device.name)
        if device.simulated:  # it starts afresh each time, so the records of its last use are stale
            folder = Path(stack.enter_context(TemporaryDirectory())) / device.name
        phone = Phone(device, stack.enter_context(farm.connect(device if as_owner else on_spare_port(device))))
        if as_owner:
            stack.enter_context(Runner(device, farm.root, folder)).make_ready(guard)
        else:
            phone.guard = _refuse
        yield phone, folder


@contextmanager
def identified_phone(farm: Farm, device: Device, claim: Claim | None) -> Iterator[tuple[Phone, DeviceInfo]]:
    """The phone, once it has proved to be the one in its device file. The claim is released afterwards."""
    try:
        with open_phone(farm, device, as_owner=bool(claim)) as (phone, folder):
            health.identify(device, info := phone.info(), folder)
            yield phone, info
    finally:
        if claim:
            claim.release()


def read_screen(farm: Farm, device: Device) -> LiveFrame:
    """The screen as an attempt's final frame would have it. It disturbs nobody who is using the phone."""
    # Only the holder of the claim may open an Appium session, or start the runner of a phone that is free.
    key, needs_session = Key.DEVICE.of(device.name), device.backend == "appium"
    claim = farm.claims.take(key, "devices inspect") if needs_session or device.runner else None
    if needs_session and not claim:
        raise RigFault(FaultReason.NOT_THE_OWNER, f"{farm.claims.holder(key)} has the phone, and {ONE_SESSION}")
    with identified_phone(farm, device, claim) as (phone, _):
        phone.guard = _refuse
        return phone.frame(visibility=True)


def _refuse() -> None:
    raise RigFault(FaultReason.NOT_THE_OWNER, "only the phone's owner may act on it")
