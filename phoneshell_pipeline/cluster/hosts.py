"""The hosts of a cluster, and the phones of each."""

from collections.abc import Mapping
from dataclasses import replace

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.device import Device
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import DeviceNote, DeviceStatus, Store


def hosts(devices: Mapping[str, Device]) -> dict[str, list[str]]:
    """The names of each host's phones."""
    found: dict[str, list[str]] = {}
    for name, device in devices.items():
        found.setdefault(device.host, []).append(name)
    if "" in found:
        raise InputError(
            *(
                f'device_pool: "{name}" has no "host"; in a cluster, name the host it is plugged into'
                for name in found[""]
            )
        )
    return dict(sorted(found.items()))


def note_absence(store: Store, devices: Mapping[str, Device], sweep: str, host: str, why: str) -> None:
    """Record a missing worker in the notes of its phones, where reports and checks will show it."""
    notes = {note.device: note for note in store.read(DeviceNote, sweep)}
    for name in hosts(devices).get(host, ()):
        blank = DeviceNote(sweep=sweep, device=name, noted_at=now(), status=DeviceStatus.UNAVAILABLE)
        note = replace(notes.get(name, blank), noted_at=now(), status=blank.status, doing=why, needs=(why,))
        store.write(DeviceNote, sweep, [note], name)
