"""A phone behind any back end: the driver interface, actions that check their effect, keep-awake and device files."""

from phoneshell_pipeline.device.config import Device, load_pool
from phoneshell_pipeline.device.driver import DeviceInfo, Driver
from phoneshell_pipeline.device.frames import LiveFrame
from phoneshell_pipeline.device.keep_awake import KeepAwake
from phoneshell_pipeline.device.phone import ActionFailed, ActionResult, Phone
from phoneshell_pipeline.device.steps import perform
from phoneshell_pipeline.device.targets import Target

__all__ = [
    "ActionFailed",
    "ActionResult",
    "Device",
    "DeviceInfo",
    "Driver",
    "KeepAwake",
    "LiveFrame",
    "Phone",
    "Target",
    "load_pool",
    "perform",
]
