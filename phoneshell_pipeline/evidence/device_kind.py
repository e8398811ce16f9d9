"""The three kinds of device. Results from one kind are never pooled or compared with those from another."""

from collections.abc import Container
from enum import StrEnum
from typing import Any


class DeviceKind(StrEnum):
    IPHONE = "iphone"
    XCODE_SIMULATOR = "xcode_simulator"
    BUILT_IN = "built_in"

    @classmethod
    def most_real(cls, kinds: Container["DeviceKind"]) -> "DeviceKind":
        """The one that stands for several, where something reached no device. An iPhone if there are none."""
        return next((kind for kind in cls if kind in kinds), cls.IPHONE)

    @property
    def simulated(self) -> bool:
        return self is not DeviceKind.IPHONE

    @property
    def mark(self) -> str:
        """What is written beside a result from this kind; empty for an iPhone."""
        return {DeviceKind.BUILT_IN: "simulated", DeviceKind.XCODE_SIMULATOR: "Xcode Simulator"}.get(self, "")


def reconcile_kind(row: Any) -> None:
    """Make a row's `simulated` and `device_kind` agree. A row that says only `simulated` is from the built-in phone."""
    if row.simulated and row.device_kind == DeviceKind.IPHONE:
        object.__setattr__(row, "device_kind", DeviceKind.BUILT_IN)
    object.__setattr__(row, "simulated", row.device_kind != DeviceKind.IPHONE)
