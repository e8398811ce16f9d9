"""Doctor's judgments of what a phone says of itself, and of what its device file asks for. None touches the phone."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urlsplit

from phoneshell_pipeline.device import Device, DeviceInfo
from phoneshell_pipeline.device.driver import NO_IDENTITY
from phoneshell_pipeline.farm.diagnosis import Severity

MIN_WDA_VERSION = (9, 10)  # the first whose trees have both placeholders and traits
_SOUND_WDA_VERSION = (16, 9, 2)
_HEAT = ("nominal", "fair", "serious", "critical")
_ANSWERS_ALERTS = "makes Appium answer alerts in the agent's place"
_MISLEADING = {
    "autoAcceptAlerts": _ANSWERS_ALERTS,
    "autoDismissAlerts": _ANSWERS_ALERTS,
    "autoWebview": "starts the session inside a web page, where native screens cannot be driven",
    "browserName": "starts the session inside a web page, where native screens cannot be driven",
    "mjpegScreenshotUrl": "takes screenshots from a video stream, which may lag behind the tree",
}


class FactCheck(NamedTuple):
    check: str
    status: Severity
    found: str
    remedy: str = ""


def system_of(info: DeviceInfo | None) -> str:
    return (
        f", iOS {info.ios_version or 'unknown'}{f' ({info.kind.mark})' if info.kind.simulated else ''}" if info else ""
    )


def of_wda_version(version: str) -> FactCheck:
    numbers = tuple(map(int, re.findall(r"\d+", version)))
    if numbers < MIN_WDA_VERSION:
        wanted = "build and install Appium's WebDriverAgent {}.{} or later".format(*MIN_WDA_VERSION)
        found = version or "it does not say, so it is old, or not WebDriverAgent"
        return FactCheck("WDA version", Severity.PROBLEM, found, wanted)
    return FactCheck(
        "WDA version",
        Severity.OK if numbers >= _SOUND_WDA_VERSION else Severity.WARNING,
        version,
        "before {}.{}.{}, one odd character on screen fails a whole read; upgrade".format(*_SOUND_WDA_VERSION),
    )


def of_appium_file(device: Device) -> Iterator[FactCheck]:
    for name, effect in _MISLEADING.items():
        if device.capability(name):
            yield FactCheck("capabilities", Severity.WARNING, f"{name} {effect}", "remove it")
    url = urlsplit(device.url)
    if device.key_env and url.scheme == "http" and url.hostname not in ("127.0.0.1", "localhost", "::1"):
        yield FactCheck("credentials", Severity.WARNING, "they cross the network unencrypted", "use an https url")


def of_phone(device: Device, info: DeviceInfo) -> Iterator[FactCheck]:
    if device.takes_any_phone:
        yield FactCheck("identity", Severity.OK, f'"{info.name}", {info.udid}; another session may get another phone')
    elif (identity := info.udid or info.identity) == NO_IDENTITY:
        remedy = "unlock it, and restart WebDriverAgent"
        yield FactCheck("identity", Severity.WARNING, f'"{info.name}" gives no identity', remedy)
    else:
        yield FactCheck("identity", Severity.OK, f'"{info.name}", pinned as {identity}')
    if info.unavailable:
        remedy = "sweeps run without them; Appium has them only for a phone on its own host's USB"
        yield FactCheck("facts", Severity.WARNING, info.unavailable, remedy)
    if info.thermal_state is not None:
        heat = _HEAT[min(info.thermal_state, len(_HEAT) - 1)]
        status = {"serious": Severity.WARNING, "critical": Severity.PROBLEM}.get(heat, Severity.OK)
        remedy = "iOS slows a hot phone down; take it out of its case, dim the screen, and let it cool"
        yield FactCheck("heat", status, heat, remedy)
    if not info.locale:
        remedy = 'tasks that require a locale are skipped; state the phone\'s own as "appium:locale" in `capabilities`'
        yield FactCheck("locale", Severity.WARNING, "unknown", remedy)
    else:
        yield FactCheck(
            "locale",
            Severity.OK if re.match(r"en\b", info.locale.replace("_", "-")) else Severity.WARNING,
            ", ".join(filter(None, (info.locale, info.time_zone))),
            "the built-in tasks and probes use English labels; set the phone to English, or bring your own",
        )
