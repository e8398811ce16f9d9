"""Each phone's latest screen, kept in the store for the farm page. It needs no extra call, and is not evidence."""

import time
from contextlib import suppress
from datetime import UTC, datetime

from phoneshell_pipeline.device import Phone
from phoneshell_pipeline.evidence import Store

_EVERY_SECONDS = 3
_EVERY_SECONDS_IN_A_BUCKET = 20


class LiveScreens:
    def __init__(self, store: Store) -> None:
        self._files = store.files
        self._written: dict[str, tuple[bytes, float]] = {}

    def publish(self, phone: Phone, at_once: bool = False) -> None:
        """Store this phone's last screenshot, unless it is stored already or one was just stored."""
        name, png = phone.device.name, phone.last_screenshot
        last, due = self._written.get(name, (b"", 0.0))
        if png and png != last and (at_once or time.monotonic() >= due):
            pause = _EVERY_SECONDS if self._files.local else _EVERY_SECONDS_IN_A_BUCKET
            self._written[name] = png, time.monotonic() + pause
            with suppress(OSError):  # failing to store a picture must not stop the sweep
                self._files.write(_path(name), png)

    def read(self, device: str) -> bytes | None:
        return self._files.read(_path(device))

    def stored_at(self, device: str) -> datetime | None:
        stamp = self._files.stamp(_path(device))
        return datetime.fromtimestamp(stamp[1] / 1e9, UTC) if stamp else None


def _path(device: str) -> str:
    return f"live/{device}.png"
