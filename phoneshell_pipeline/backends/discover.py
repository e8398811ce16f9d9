"""Finding the iPhones on this host's USB ports, and writing a device file for each new one."""

import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import orjson
import pydantic
import yaml

from phoneshell_pipeline.backends.forward import HOST, MISSING_TOOL, TOOL, WDA_PORT, is_free, last_words
from phoneshell_pipeline.base.processes import child
from phoneshell_pipeline.device.config import Device
from phoneshell_pipeline.errors import FaultReason, RigFault

_LIST = ("usbmux", "list", "--usb")


@dataclass(frozen=True)
class Attached:
    """A phone on a USB port. One that does not trust this host yet may give only its UDID."""

    udid: str
    description: str


@dataclass(frozen=True)
class Discovered:
    """An attached phone, and its place in the pool."""

    name: str
    udid: str
    url: str
    description: str
    new: bool


class _Entry(pydantic.BaseModel):
    udid: str = pydantic.Field(alias="Identifier", pattern=r"^[0-9A-Za-z][0-9A-Za-z-]*$")
    name: str | None = pydantic.Field(None, alias="DeviceName")
    model: str | None = pydantic.Field(None, alias="ProductType")
    version: str | None = pydantic.Field(None, alias="ProductVersion")

    @property
    def attached(self) -> Attached:
        words = ", ".join(filter(None, (self.name, self.model, self.version and f"iOS {self.version}")))
        return Attached(self.udid, "".join(c if c.isprintable() else " " for c in words))


def attached(timeout_seconds: float = 60) -> list[Attached]:
    """Never empty: a missing tool, a failed one, unreadable output and no phones each raise their own `RigFault`."""
    try:
        entries = _list(timeout_seconds)
    except RigFault as fault:
        if fault.reason is not FaultReason.TOOL_FAILED:
            raise
        # The full list asks every phone, so one that is starting up fails it for all.
        entries = _list(timeout_seconds, "--simple")
    if not entries:
        raise RigFault(
            FaultReason.NO_PHONES,
            f"{TOOL} sees no phone on USB; plug one in with a data cable, unlock it, and tap Trust",
        )
    return list({_key(entry.udid): entry.attached for entry in entries}.values())


def enrol(
    phones: Sequence[Attached], pool: Mapping[str, Device], folder: Path, remembered: Path, write: bool = True
) -> list[Discovered]:
    """Give each phone that the pool lacks a name, a free port and a file in `folder`. Nothing that is there changes.

    `remembered` has a folder for each phone that was ever used. A new phone must not inherit such a name, and with
    it another phone's identity and pending restores.
    """
    known = {_key(device.udid): device for device in pool.values() if device.udid}
    used = {name.lower() for name in (*pool, *(path.stem for path in (*folder.glob("*"), *remembered.glob("*"))))}
    names = (name for number in count(1) if (name := f"iphone-{number:02}") not in used)
    ports = _free_ports({urlsplit(device.url).port for device in pool.values()})
    found = []
    for phone in phones:
        if device := known.get(_key(phone.udid)):
            found.append(Discovered(device.name, phone.udid, device.url, phone.description, new=False))
            continue
        found.append(Discovered(next(names), phone.udid, f"http://{HOST}:{next(ports)}", phone.description, new=True))
        if write:
            _write(found[-1], folder)
    return found


def _write(phone: Discovered, folder: Path) -> None:
    keys = yaml.safe_dump({"name": phone.name, "url": phone.url, "udid": phone.udid, "forward": True}, sort_keys=False)
    folder.mkdir(exist_ok=True)
    with (folder / f"{phone.name}.yaml").open("x", encoding="utf-8") as file:
        file.write(f"# {phone.description}\n{keys}" if phone.description else keys)


def _free_ports(promised: set[int | None]) -> Iterator[int]:
    return (port for port in range(WDA_PORT, 1 << 16) if port not in promised and is_free(port))


def _key(udid: str) -> str:
    """Tools differ in whether they print the dash."""
    return udid.replace("-", "").lower()


def _list(seconds: float, *options: str) -> list[_Entry]:
    if not (tool := shutil.which(TOOL)):
        raise RigFault(FaultReason.TOOL_MISSING, MISSING_TOOL)
    command = f"`{' '.join((TOOL, *_LIST, *options))}`"
    daemon = "check that usbmuxd is running (on Linux it is a package of its own)"
    try:
        with child([tool, *_LIST, *options], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            output, errors = process.communicate(timeout=seconds)
    except subprocess.TimeoutExpired:
        raise RigFault(FaultReason.TOOL_FAILED, f"{command} gave no answer in {seconds:g} s; {daemon}") from None
    except OSError as error:
        raise RigFault(
            FaultReason.TOOL_MISSING, f"{tool} could not start ({error.strerror}); install it again"
        ) from None
    if process.returncode or (errors and not output.strip()):  # some versions log a failure and exit with 0
        raise RigFault(FaultReason.TOOL_FAILED, f"{command} failed ({last_words(errors or output)}); {daemon}")
    try:
        listed = pydantic.TypeAdapter(list[object]).validate_python(orjson.loads(output))
        return [_Entry.model_validate({"Identifier": item} if isinstance(item, str) else item) for item in listed]
    except ValueError:
        start = " ".join(output.decode(errors="replace").split())[:80]
        raise RigFault(
            FaultReason.UNREADABLE_LIST,
            f'{command} printed "{start}", which is not a list of phones, so phones may well be attached; '
            f"upgrade {TOOL}, or write the device file by hand",
        ) from None
