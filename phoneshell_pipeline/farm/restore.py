"""Giving back the phones that a killed run left changed, outside any sweep."""

from collections.abc import Iterable, Mapping

from phoneshell_pipeline.claims import Key
from phoneshell_pipeline.device import Device
from phoneshell_pipeline.device.holds import held_by
from phoneshell_pipeline.errors import InputError, RigFault
from phoneshell_pipeline.farm.context import Farm
from phoneshell_pipeline.farm.lease import Lease, needs_restore
from phoneshell_pipeline.farm.status import open_phone
from phoneshell_pipeline.probes import Probe


def restore(farm: Farm, devices: Iterable[Device], probes: Mapping[str, Probe]) -> Mapping[str, list[str]]:
    """Give back the free phones that a killed run left changed. For each, what could not be done."""
    needs = {}
    for device in devices:
        folder = farm.folder(device.name)
        if device.simulated or held_by(folder) or not needs_restore(folder):
            continue
        if claim := farm.claims.take(Key.DEVICE.of(device.name), "worker, giving the phone back"):
            try:
                with open_phone(farm, device, as_owner=True) as (phone, _):
                    phone.guard = claim.check
                    needs[device.name] = Lease(phone, probes, folder).close()
            except (RigFault, InputError) as fault:
                needs[device.name] = [str(fault)]
            finally:
                claim.release()
    return needs
