"""Finding this host's iPhones and booted Xcode Simulators, and writing a device file for each new one."""

import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import orjson
import pydantic
import yaml

from phoneshell_pipeline.backends import xcode
from phoneshell_pipeline.backends.forward import HOST, MISSING_TOOL, TOOL, WDA_PORT, is_free, last_words
from phoneshell_pipeline.base.processes import child
from phoneshell_pipeline.base.text import printable
from phoneshell_pipeline.device.config import Device
from phoneshell_pipeline.errors import FaultReason, RigFault
from phoneshell_pipeline.evidence.device_kind import DeviceKind

_LIST = ("usbmux", "list", "--usb")
_SECONDS = 60
FIRST_PORT = 8100
_STREAM_PORT = 9100
_PORTS = re.compile(r"_PORT=(\d{1,5})\b")
_RUNNER_PROGRAM = "WebDriverAgentRunner-Runner"


@dataclass(frozen=True)
class Attached:
    """A phone on USB, or a booted Xcode Simulator. A phone that does not trust this host may give only its UDID."""

    udid: str
    description: str
    kind: DeviceKind = DeviceKind.IPHONE


@dataclass(frozen=True)
class Discovered:
    """An attached phone, and its place in the pool."""

    name: str
    udid: str
    url: str
    description: str
    new: bool
    device_kind: DeviceKind = DeviceKind.IPHONE
    note: str = ""
    """Why its new file has no `runner`."""


class _Entry(pydantic.BaseModel):
    udid: str = pydantic.Field(alias="Identifier", pattern=r"^[0-9A-Za-z][0-9A-Za-z-]*$")
    name: str | None = pydantic.Field(None, alias="DeviceName")
    model: str | None = pydantic.Field(None, alias="ProductType")
    version: str | None = pydantic.Field(None, alias="ProductVersion")

    @property
    def attached(self) -> Attached:
        words = ", ".join(filter(None, (self.name, self.model, self.version and f"iOS {self.version}")))
        return Attached(self.udid, printable(words))


def find_devices() -> tuple[list[Attached], list[RigFault]]:
    """Phones and then Simulators, and what went wrong in looking. One kind is found even if the other cannot be."""
    found, faults = [], []
    try:
        found += attached()
    except RigFault as fault:
        faults.append(fault)
    try:
        found += [
            Attached(udid, printable(words), DeviceKind.XCODE_SIMULATOR) for udid, words in xcode.booted().items()
        ]
    except RigFault as fault:
        faults.append(fault)
    return found, faults


def attached(timeout_seconds: float = _SECONDS) -> list[Attached]:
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
    """Give each phone that the pool lacks a name, free ports and a file in `folder`. Nothing that is there changes.

    `remembered` has a folder for each phone that was ever used. A new phone must not inherit such a name, and with
    it another phone's identity and pending restores.
    """
    known = {_key(device.udid): device for device in pool.values() if device.udid}
    used = {name.lower() for name in (*pool, *(path.stem for path in (*folder.glob("*"), *remembered.glob("*"))))}
    promised = {urlsplit(device.url).port for device in pool.values()}
    promised |= {int(port) for device in pool.values() for port in _PORTS.findall(" ".join(device.runner))}
    found = []
    for phone in phones:
        if device := known.get(_key(phone.udid)):
            found.append(Discovered(device.name, phone.udid, device.url, phone.description, False, phone.kind))
            continue
        stem = "xcode" if phone.kind.simulated else "iphone"
        used.add(name := next(name for number in count(1) if (name := f"{stem}-{number:02}") not in used))
        port, lines, note = _free_port(FIRST_PORT, promised), [], ""
        if phone.kind.simulated:
            lines = xcode.runner_lines(phone.udid, port, _free_port(_STREAM_PORT, promised))
        else:
            try:
                lines = runner_lines(phone.udid, _runner_app(phone.udid))
            except RigFault as fault:
                note = f"{name} has no `runner`: {fault.detail}"
        found.append(Discovered(name, phone.udid, f"http://{HOST}:{port}", phone.description, True, phone.kind, note))
        if write:
            _write(found[-1], lines, folder)
    return found


def runner_lines(udid: str, app: str) -> list[str]:
    """First mount the disk image, which each boot loses, and stop any old runner, which would block the new one."""
    return [
        f"{TOOL} mounter auto-mount --udid {udid}",
        f"{TOOL} developer dvt pkill --bundle {app} --udid {udid}",
        f"exec {TOOL} developer dvt xcuitest {app} --env USE_PORT={WDA_PORT} --env USE_IP={HOST} --udid {udid}",
    ]


def _runner_app(udid: str) -> str:
    """WebDriverAgent's bundle id on a phone, which is whatever its signer chose."""
    output = _run(("apps", "list", "--type", "User", "--udid", udid), _SECONDS, "unlock the phone, and tap Trust")
    try:
        apps = pydantic.TypeAdapter(dict[str, dict[str, object]]).validate_json(output)
    except ValueError:
        raise RigFault(FaultReason.UNREADABLE_LIST, f"{TOOL} printed no list of its apps; upgrade it") from None
    ours = [app for app, info in apps.items() if info.get("CFBundleExecutable") == _RUNNER_PROGRAM]
    if not (ours := sorted(app for app in ours if re.fullmatch(r"\w[\w.-]*", app))):
        raise RigFault(FaultReason.APP_MISSING, "WebDriverAgent is not installed on it")
    if len(ours) > 1:
        raise RigFault(FaultReason.APP_MISSING, f"it has several WebDriverAgents ({', '.join(ours)}); keep only one")
    return ours[0]


def _write(phone: Discovered, runner: list[str], folder: Path) -> None:
    keys = {"name": phone.name, "url": phone.url, "udid": phone.udid} | (
        {} if phone.device_kind.simulated else {"forward": True}
    )
    text = f"# {phone.description}\n" * bool(phone.description) + yaml.safe_dump(keys, sort_keys=False)
    if runner:
        text += "runner:\n  - sh\n  - -c\n  - |\n" + "".join(f"    {line}\n" for line in runner)
    folder.mkdir(exist_ok=True)
    with (folder / f"{phone.name}.yaml").open("x", encoding="utf-8") as file:
        file.write(text)


def _free_port(first: int, promised: set[int | None]) -> int:
    """A free port from `first` up that is not in `promised`. It is then added to that set."""
    promised.add(port := next(port for port in range(first, 1 << 16) if port not in promised and is_free(port)))
    return port


def _key(udid: str) -> str:
    """Tools differ in whether they print the dash."""
    return udid.replace("-", "").lower()


def _run(arguments: Sequence[str], seconds: float, advice: str) -> bytes:
    if not (tool := shutil.which(TOOL)):
        raise RigFault(FaultReason.TOOL_MISSING, MISSING_TOOL)
    command = f"`{' '.join((TOOL, *arguments))}`"
    try:
        with child([tool, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            output, errors = process.communicate(timeout=seconds)
    except subprocess.TimeoutExpired:
        raise RigFault(FaultReason.TOOL_FAILED, f"{command} gave no answer in {seconds:g} s; {advice}") from None
    except OSError as error:
        raise RigFault(
            FaultReason.TOOL_MISSING, f"{tool} could not start ({error.strerror}); install it again"
        ) from None
    if process.returncode or (errors and not output.strip()):  # some versions log a failure and exit with 0
        raise RigFault(FaultReason.TOOL_FAILED, f"{command} failed ({last_words(errors or output)}); {advice}")
    return bytes(output)


def _list(seconds: float, *options: str) -> list[_Entry]:
    output = _run((*_LIST, *options), seconds, "check that usbmuxd is running (on Linux it is a package of its own)")
    command = f"`{' '.join((TOOL, *_LIST, *options))}`"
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
