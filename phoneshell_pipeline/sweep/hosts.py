"""A host of a cluster: the phones and the code it has, and what it does for its phones outside a sweep."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa

from phoneshell_pipeline.claims import Key
from phoneshell_pipeline.cluster import ClusterSettings
from phoneshell_pipeline.cluster.outage import Patience
from phoneshell_pipeline.device import Device
from phoneshell_pipeline.device.holds import held_by
from phoneshell_pipeline.errors import InputError, RigFault
from phoneshell_pipeline.evidence import DeviceNote, DeviceStatus, now
from phoneshell_pipeline.evidence.files import Files
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.sweep.custody import reaching
from phoneshell_pipeline.sweep.lease import Lease, is_owed_something
from phoneshell_pipeline.sweep.worker import Connect


def cluster_of(project: Project) -> ClusterSettings:
    if not project.config.cluster:
        raise InputError(f"{project.root / 'pipeline.yaml'} has no `cluster` block; add `cluster: {{}}` on every host")
    return project.config.cluster


def hosts(project: Project) -> dict[str, list[str]]:
    """The names of each host's phones."""
    found: dict[str, list[str]] = {}
    for name, device in project.devices.items():
        found.setdefault(device.host, []).append(name)
    if "" in found:
        raise InputError(
            *(
                f'device_pool: "{name}" has no "host"; in a cluster, name the host it is plugged into'
                for name in found[""]
            )
        )
    return dict(sorted(found.items()))


def code(project: Project) -> dict[str, str]:
    """Digests of what a worker reads from its own disk. Tasks, probes and agents' settings reach it in the plan."""
    root = project.root
    files = {*root.glob("checks/[!._#]*.py")}
    for spec in project.agents.values():  # an agent's own module or script, where it is in the project
        module = spec.object.rpartition(":")[0]
        names = (module, module.replace(".", "/") + ".py", *(word.removeprefix("{project}/") for word in spec.command))
        files |= {root / name for name in names if name.endswith(".py") and not Path(name).is_absolute()}
    return {
        **_installed(),
        "device_pool": _digest(device.model_dump_json().encode() for _, device in sorted(project.devices.items())),
        **{path.relative_to(root).as_posix(): _digest([path.read_bytes()]) for path in files if path.is_file()},
    }


@cache  # what counts is the code that this process loaded, and not what an upgrade has since put on disk
def _installed() -> dict[str, str]:
    package = Path(__file__).parents[1]
    sources = sorted(package.rglob("[!.#]*.py"))
    return {"phoneshell-pipeline": _digest(path.read_bytes() for path in sources), "dagster": version("dagster")}


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


class _PatientFiles(Files):
    """A bucket that is waited for while it is away."""

    def __init__(self, location: str, seconds: float) -> None:
        super().__init__(location)
        self._plain, self._patiently = Files(location), Patience(seconds).call

    def open(self, path: str) -> pa.NativeFile:
        """Fetched whole, so that no later read can fail."""
        if (content := self.read(path)) is None:
            raise FileNotFoundError(path)
        return pa.BufferReader(content)

    def read(self, path: str) -> bytes | None:
        return self._patiently(partial(self._plain.read, path))

    @contextmanager
    def create(self, path: str) -> Iterator[Any]:
        yield (buffer := pa.BufferOutputStream())
        self._patiently(partial(self._plain.write, path, buffer.getvalue().to_pybytes()))

    def stamp(self, path: str) -> tuple[int, int] | None:
        return self._patiently(partial(self._plain.stamp, path))

    def names(self, folder: str) -> list[str]:
        return self._patiently(partial(self._plain.names, folder))


def outlast_outages(project: Project) -> None:
    """Have this project wait for a database or a bucket that is away, where a command would give up."""
    settings = cluster_of(project)
    settings.claims().outlast_outages()
    if "://" in project.config.store:
        project.store.files = _PatientFiles(project.config.store, settings.outage_seconds)


def note_absence(project: Project, sweep: str, host: str, why: str) -> None:
    """Put a missing worker where a person looks for what is wrong with its phones."""
    notes = {note.device: note for note in project.store.read(DeviceNote, sweep)}
    for name in hosts(project).get(host, ()):
        blank = DeviceNote(sweep=sweep, device=name, noted_at=now(), status=DeviceStatus.UNAVAILABLE)
        note = replace(notes.get(name, blank), noted_at=now(), status=blank.status, doing=why, needs=(why,))
        project.store.write(DeviceNote, sweep, [note], name)


def restore(project: Project, devices: Iterable[Device], connect: Connect) -> Mapping[str, list[str]]:
    """Give back the free phones that a killed run left changed. For each, what could not be done."""
    needs = {}
    for device in devices:
        folder = project.device_folder(device.name)
        if device.simulated or held_by(folder) or not is_owed_something(device, folder):
            continue
        if claim := project.claims.take(Key.DEVICE.of(device.name), "worker, giving the phone back"):
            try:
                with reaching(project, device, connect, as_owner=True) as (phone, _):
                    phone.wda.guard = claim.check
                    needs[device.name] = Lease(phone, project.checker.probes, folder).close()
            except RigFault as fault:
                needs[device.name] = [str(fault)]
            finally:
                claim.release()
    return needs
