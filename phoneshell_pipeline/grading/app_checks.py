"""Check kinds about which apps run."""

from phoneshell_pipeline.errors import unknown_name_message
from phoneshell_pipeline.grading.doubts import frame_doubt, unknown
from phoneshell_pipeline.grading.kinds import Finding, check_kind
from phoneshell_pipeline.grading.view import View
from phoneshell_pipeline.screen.apps import SPOTLIGHT, SPRINGBOARD, is_bundle_id
from phoneshell_pipeline.tasks import Check

_STATES = ("foreground", "background", "not running", "unknown")


@check_kind("foreground_app", needs=("text|app",), takes=())
def foreground_app(check: Check, view: View) -> Finding:
    if not is_bundle_id(view.frame.app):
        return unknown(view, "the app in front was not recorded")
    if doubt := frame_doubt(view):
        return unknown(view, doubt)
    return Finding((check.text or check.app) in _in_front(view), f"{view.frame.app} is in front")


def _in_front(view: View) -> tuple[str, ...]:
    """Some phones give Spotlight as SpringBoard and some as an app, and a task must not depend on which."""
    if not is_bundle_id(app := view.frame.app) or frame_doubt(view):
        return ()
    return (SPOTLIGHT, SPRINGBOARD) if app == SPOTLIGHT else (app,)


def _wanted_state(check: Check) -> str:
    return check.value.lower().replace("_", " ") or "foreground"


def _known_state(check: Check) -> None:
    if _wanted_state(check) not in _STATES:
        raise ValueError(unknown_name_message("app state", check.value, _STATES))


@check_kind("app_state", needs=("text|app",), takes=("value",), lint=_known_state)
def app_state(check: Check, view: View) -> Finding:
    app, wanted = check.app or check.text, _wanted_state(check)
    front = _in_front(view)
    states = dict.fromkeys(front, "foreground") | dict(entry.split("=") for entry in view.frame.app_states)
    if app in front and states[app] == "not running":
        return unknown(view, f"the phone says that {app} is in front, and also that it is not running")
    if app not in states and wanted == "foreground" and front:
        return Finding(False, f"{view.frame.app} is in front")
    if app not in states or states[app] == "unknown" != wanted:
        return unknown(view, f"the run state of {app} was not captured")
    return Finding(states[app] == wanted, f"{app} is {states[app]}")
