"""Reaching the phones of a pool: the one place where the pipeline meets the simulator."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from phoneshell_pipeline.backends.forward import forwarded
from phoneshell_pipeline.device import Device, load_pool
from phoneshell_pipeline.simulator import SimulatorSpec, serve


class PooledDevice(Device):
    """A device file, with its `simulator` block checked too."""

    simulator: SimulatorSpec = SimulatorSpec()  # type: ignore[assignment]


def load_devices(root: Path) -> dict[str, PooledDevice]:
    return load_pool(root, PooledDevice)


@contextmanager
def connect(device: Device) -> Iterator[str]:
    """A phone's URL, for the length of a block. A simulated phone is started for it, and then stopped."""
    if isinstance(device, PooledDevice) and device.simulated:
        with serve(device.simulator, name=device.name) as running:
            yield running.url
    else:
        with forwarded(device) as url:
            yield url
