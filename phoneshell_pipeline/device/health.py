"""Whether a phone is the right one, and fit to take an attempt."""

from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from phoneshell_pipeline.base.disk import replacing
from phoneshell_pipeline.base.text import shown_path
from phoneshell_pipeline.device import verbs
from phoneshell_pipeline.device.apps import SPRINGBOARD
from phoneshell_pipeline.device.config import Device
from phoneshell_pipeline.device.driver import NO_IDENTITY, DeviceInfo
from phoneshell_pipeline.device.phone import ActionFailed, Phone
from phoneshell_pipeline.errors import FaultReason, RigFault
from phoneshell_pipeline.screen import matches

_MAX_PROMPTS = 3


def identify(device: Device, info: DeviceInfo, folder: Path) -> Path:
    """Check a phone's identity, and return the folder with its proofs and the changes that are still to be undone.

    That is normally `folder`, which belongs to the device file. If the server chooses the phone, it is a folder beside
    that one, named after the phone and shared by all device files.
    """
    if device.takes_any_phone:
        return folder.with_name("@" + quote(info.udid, safe="")[:200])
    verify_identity(device.name, replace(info, identity=info.udid or info.identity), folder)
    return folder


def verify_identity(name: str, info: DeviceInfo, folder: Path) -> None:
    """Pin a phone to its name on first contact, and from then on refuse any other. `folder` is the phone's own."""
    if info.identity == NO_IDENTITY:
        return
    # One at a time, or two device files that reach one new phone could both pin it.
    with FileLock(folder.parent / ".identities.lock"):
        _verify_pin(name, info, folder)


def _verify_pin(name: str, info: DeviceInfo, folder: Path) -> None:
    pin = folder / "identity"
    for other in folder.parent.glob("*/identity"):
        if other != pin and other.read_bytes() == info.identity.encode():
            raise RigFault(
                FaultReason.WRONG_DEVICE, f'the url of "{name}" reaches the phone known as "{other.parent.name}"'
            )
    if not pin.exists():
        with replacing(pin) as file:
            file.write(info.identity.encode())
    elif pin.read_bytes() not in (info.identity.encode(), NO_IDENTITY.encode()):
        raise RigFault(
            FaultReason.WRONG_DEVICE,
            f'the url of "{name}" reaches another phone than before ("{info.name}"). If the phone was replaced, '
            f"WebDriverAgent installed anew or `backend` changed, delete {shown_path(pin)}",
        )


def clear_prompts(phone: Phone) -> None:
    """Dismiss system prompts by the device file's rules. Nothing is ever accepted blindly."""
    for _ in range(_MAX_PROMPTS):
        if not (text := _prompt(phone)):
            return
        rule = next((prompt for prompt in phone.device.prompts if matches(prompt.text, text)), None)
        if not rule:
            if not phone.alert():  # a sheet with no text is nearly always an app's own
                phone.home()
            break
        try:
            verbs.answer_alert(phone, rule.button)
        except ActionFailed:
            break
        phone.events.append(f'dismissed the prompt "{text.splitlines()[0]}" with "{rule.button}"')
    require_no_prompt(phone)


def _prompt(phone: Phone) -> str:
    """The text of the alert or sheet that is showing, or its buttons if it has no text."""
    if (buttons := phone.ask(lambda driver: driver.alert_buttons())) is None:
        return ""
    return phone.alert() or ", ".join(buttons)


def require_no_prompt(phone: Phone) -> None:
    if text := _prompt(phone):
        raise RigFault(FaultReason.SYSTEM_PROMPT, f'a prompt is in the way: "{" ".join(text.split())}"')


def as_rig_fault(error: RigFault | ActionFailed) -> RigFault:
    """Treat a failed action as a fault. Use it for an action that any working phone can do, such as going home."""
    return error if isinstance(error, RigFault) else RigFault(FaultReason.DEAD_INPUT, str(error))


def leave_app(phone: Phone) -> None:
    if phone.foreground() != SPRINGBOARD:
        phone.home()


def prove_input(phone: Phone) -> None:
    """Check with a swipe that touches work, since they can be dead while reads work. It ends on the home screen."""
    try:
        leave_app(phone)
        require_no_prompt(phone)  # a prompt that stays after the app has closed was not the agent's doing
        phone.press_home()
        if not verbs.pull_down_spotlight(phone).changed:
            raise ActionFailed("a swipe on the home screen changed nothing")
        phone.press_home()
    except ActionFailed as failure:
        require_no_prompt(phone)
        raise RigFault(FaultReason.DEAD_INPUT, str(failure)) from None
