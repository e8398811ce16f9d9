"""Reaching the phones of a pool: the one place that chooses a back end."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from phoneshell_pipeline.backends.appium import through_appium
from phoneshell_pipeline.backends.forward import forwarded
from phoneshell_pipeline.backends.wda import WdaDriver
from phoneshell_pipeline.device import Device, Driver, load_pool
from phoneshell_pipeline.simulator import SimulatorSpec, serve


class DeviceFile(Device):
    """A device file, with its `simulator` block checked too."""

    simulator: SimulatorSpec = SimulatorSpec()  # type: ignore[assignment]


def load_devices(root: Path) -> dict[str, DeviceFile]:
    return load_pool(root, DeviceFile)


@contextmanager
def connect(device: Device) -> Iterator[Driver]:
    """A phone's driver, for the length of a block. A simulated phone is started for it, and then stopped."""
    if isinstance(device, DeviceFile) and device.simulated:
        with serve(device.simulator, name=device.name) as running:
            yield WdaDriver(device, running.url)
    elif device.backend == "appium":
        with through_appium(device) as driver:
            yield driver
    else:
        with forwarded(device) as url:
            yield WdaDriver(device, url)
