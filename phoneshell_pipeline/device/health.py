"""Whether a phone is the right one, and fit to take an attempt."""

from pathlib import Path

from filelock import FileLock

from phoneshell_pipeline.base.disk import replacing
from phoneshell_pipeline.base.text import shown_path
from phoneshell_pipeline.device import verbs
from phoneshell_pipeline.device.phone import ActionFailed, DeviceInfo, Phone
from phoneshell_pipeline.errors import RigFault
from phoneshell_pipeline.screen import matches

_MAX_PROMPTS = 3

ADVICE = {
    "wda_unreachable": "check the cable and the port forward, and start WebDriverAgent again",
    "wda_timeout": "WebDriverAgent hangs: stop it and start it again",
    "passcode_needed": "unlock the phone by hand, and remove its passcode",
    "screen_locked": "set Auto-Lock to Never by hand, and turn Low Power Mode off",
    "dead_input": "restart WebDriverAgent, and the phone if that does not help",
    "system_prompt": "answer the prompt by hand, and add it to `prompts` in the device file",
    "wrong_device": "check which port leads to which phone",
}
"""What a person should do about a fault that does not go away."""
NEEDS_A_PERSON = ("passcode_needed", "wrong_device")


def advice(fault: RigFault) -> str:
    return ADVICE.get(fault.reason, "run `phoneshell-pipeline devices doctor`")


def verify_identity(name: str, info: DeviceInfo, folder: Path) -> None:
    """Pin a phone to its name on first contact, and from then on refuse any other. `folder` is the phone's own."""
    # One at a time, or two device files that reach one new phone could both pin it.
    with FileLock(folder.parent / ".identities.lock"):
        _verify_pin(name, info, folder)


def _verify_pin(name: str, info: DeviceInfo, folder: Path) -> None:
    pin = folder / "identity"
    for other in folder.parent.glob("*/identity"):
        if other != pin and other.read_text(encoding="utf-8") == info.identity:
            raise RigFault("wrong_device", f'the url of "{name}" reaches the phone known as "{other.parent.name}"')
    if not pin.exists():
        with replacing(pin) as file:
            file.write(info.identity.encode())
    elif pin.read_text(encoding="utf-8") != info.identity:
        raise RigFault(
            "wrong_device",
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
        raise RigFault("system_prompt", f'a prompt is in the way: "{" ".join(text.split())}"')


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
        raise RigFault("dead_input", str(failure)) from None
