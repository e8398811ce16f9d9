"""Whether a phone is the right one, and fit to take an attempt."""

from pathlib import Path

from filelock import FileLock

from phoneshell_pipeline.base.disk import replacing
from phoneshell_pipeline.base.text import shown_path
from phoneshell_pipeline.device import verbs
from phoneshell_pipeline.device.driver import DeviceInfo
from phoneshell_pipeline.device.phone import ActionFailed, Phone
from phoneshell_pipeline.errors import FaultReason, RigFault
from phoneshell_pipeline.screen import matches

_MAX_PROMPTS = 3


def verify_identity(name: str, info: DeviceInfo, folder: Path) -> None:
    """Pin a phone to its name on first contact, and from then on refuse any other. `folder` is the phone's own."""
    # One at a time, or two device files that reach one new phone could both pin it.
    with FileLock(folder.parent / ".identities.lock"):
        _verify_pin(name, info, folder)


def _verify_pin(name: str, info: DeviceInfo, folder: Path) -> None:
    pin = folder / "identity"
    for other in folder.parent.glob("*/identity"):
        if other != pin and other.read_text(encoding="utf-8") == info.identity:
            raise RigFault(
                FaultReason.WRONG_DEVICE, f'the url of "{name}" reaches the phone known as "{other.parent.name}"'
            )
    if not pin.exists():
        with replacing(pin) as file:
            file.write(info.identity.encode())
    elif pin.read_text(encoding="utf-8") != info.identity:
        raise RigFault(
            FaultReason.WRONG_DEVICE,
            f'the url of "{name}" reaches another phone than before ("{info.name}"). If the phone was replaced or '
            f"WebDriverAgent installed anew, delete {shown_path(pin)}",
        )


def clear_prompts(phone: Phone) -> None:
    """Dismiss system prompts by the device file's rules. Nothing is ever accepted blindly."""
    for _ in range(_MAX_PROMPTS):
        if not (text := phone.alert()):
            return
        rule = next((prompt for prompt in phone.device.prompts if matches(prompt.text, text)), None)
        if not rule:
            break
        try:
            verbs.answer_alert(phone, rule.button)
        except ActionFailed:
            break
        phone.events.append(f'dismissed the prompt "{text.splitlines()[0]}" with "{rule.button}"')
    require_no_prompt(phone)


def require_no_prompt(phone: Phone) -> None:
    if text := phone.alert():
        raise RigFault(FaultReason.SYSTEM_PROMPT, f'a prompt is in the way: "{" ".join(text.split())}"')


def as_rig_fault(error: RigFault | ActionFailed) -> RigFault:
    """For an action that any working phone can do, such as going home."""
    return error if isinstance(error, RigFault) else RigFault(FaultReason.DEAD_INPUT, str(error))


def prove_input(phone: Phone) -> None:
    """Input can be dead while every read works; only a gesture with a visible effect tells. Ends on the home screen."""
    try:
        phone.home()
        require_no_prompt(phone)  # one that outlives the app was not the agent's doing
        verbs.press(phone, "home")  # SpringBoard is also in front under Spotlight and Notification Centre
        if not verbs.pull_down_spotlight(phone).changed:
            raise ActionFailed("a swipe on the home screen changed nothing")
        verbs.press(phone, "home")
    except ActionFailed as failure:
        require_no_prompt(phone)
        raise RigFault(FaultReason.DEAD_INPUT, str(failure)) from None
