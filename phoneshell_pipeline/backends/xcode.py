"""Xcode's Simulators: which are booted, and the commands that run WebDriverAgent in one."""

import shutil
import subprocess

import pydantic

from phoneshell_pipeline.backends.forward import HOST, last_words
from phoneshell_pipeline.base.processes import child
from phoneshell_pipeline.errors import FaultReason, RigFault

RUNNER_APP = "com.facebook.WebDriverAgentRunner.xctrunner"
_LIST = ("xcrun", "simctl", "list", "devices", "-j")


class _Listed(pydantic.BaseModel):
    udid: str = pydantic.Field(pattern=r"^[0-9A-Za-z][0-9A-Za-z-]*$")
    name: str
    state: str


class _Listing(pydantic.BaseModel):
    devices: dict[str, list[_Listed]]
    """By runtime, such as `com.apple.CoreSimulator.SimRuntime.iOS-26-3`."""


def booted(timeout_seconds: float = 60) -> dict[str, str]:
    """The descriptions of the booted iOS Simulators, by UDID. There are none on a host without `xcrun`."""
    if not shutil.which(_LIST[0]):
        return {}
    try:
        with child(_LIST, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            output, errors = process.communicate(timeout=timeout_seconds)
        if process.returncode:
            raise _failed(f"failed ({last_words(errors or output)})")
        listing = _Listing.model_validate_json(output)
    except subprocess.TimeoutExpired:
        raise _failed(f"gave no answer in {timeout_seconds:g} s") from None
    except OSError as error:
        raise _failed(f"could not start ({error.strerror})") from None
    except pydantic.ValidationError:
        raise _failed("printed no list of devices") from None
    return {
        device.udid: f"{device.name}, Xcode Simulator, iOS {version.replace('-', '.')}"
        for runtime, devices in listing.devices.items()
        if (version := runtime.partition(".iOS-")[2])
        for device in devices
        if device.state == "Booted"
    }


def runner_lines(udid: str, port: int, stream_port: int) -> list[str]:
    """Simulators share the host's ports, so each needs its own for commands and for the stream of its screen."""
    variables = {"USE_IP": HOST, "USE_PORT": port, "MJPEG_SERVER_PORT": stream_port}
    return [
        f"xcrun simctl bootstatus {udid} -b",
        f"export {' '.join(f'SIMCTL_CHILD_{name}={value}' for name, value in variables.items())}",
        f"exec xcrun simctl launch --console --terminate-running-process {udid} {RUNNER_APP}",
    ]


def _failed(what: str) -> RigFault:
    return RigFault(FaultReason.TOOL_FAILED, f"`{' '.join(_LIST)}` {what}, so no Xcode Simulator was looked for")
