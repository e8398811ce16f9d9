"""Having one phone for the length of a command, outside any sweep."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from phoneshell_pipeline.claims import Key
from phoneshell_pipeline.device import Device, DeviceInfo, Phone
from phoneshell_pipeline.device.holds import held_by
from phoneshell_pipeline.errors import FaultReason, InputError, RigFault, unknown_name_message
from phoneshell_pipeline.farm.context import Farm
from phoneshell_pipeline.farm.status import device_state, identified_phone


def choose_phone(farm: Farm, name: str | None) -> Device:
    """The phone of this name; without a name, the first free phone on this host."""
    here: Mapping[str, Device] = {key: device for key, device in farm.devices.items() if farm.is_here(device)}
    if not here:
        raise InputError("this host has no phone in device_pool/; `devices discover` writes device files")
    if name and name not in here:
        raise InputError(unknown_name_message("device", name, here))
    free = (device for device in here.values() if not device_state(farm, device).holder)
    return here[name] if name else next(free, next(iter(here.values())))


def require_free(farm: Farm, device: Device) -> None:
    if holder := device_state(farm, device).holder:
        release = f"; `devices release {device.name}` returns it" if held_by(farm.folder(device.name)) else ""
        raise RigFault(FaultReason.NOT_THE_OWNER, f"it is in use by {holder}{release}")


@contextmanager
def borrowed(farm: Farm, device: Device, purpose: str) -> Iterator[tuple[Phone, DeviceInfo]]:
    """An unlocked phone with a session. It works after `devices hold` too, since that is how a borrower uses it."""
    key = Key.DEVICE.of(device.name)
    if not (claim := farm.claims.take(key, purpose)):
        detail = f"it is in use by {farm.claims.holder(key)}; `devices hold {device.name}` borrows it"
        raise RigFault(FaultReason.NOT_THE_OWNER, detail)
    with identified_phone(farm, device, claim) as (phone, info):
        phone.guard = claim.check
        phone.open_session()
        try:
            phone.unlock()
            yield phone, info
        finally:
            phone.close_session()
