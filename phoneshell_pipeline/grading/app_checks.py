"""Check kinds about which apps run."""

from phoneshell_pipeline.errors import unknown_name_message
from phoneshell_pipeline.grading.kinds import Finding, check_kind
from phoneshell_pipeline.grading.view import View
from phoneshell_pipeline.tasks import Check

_STATES = ("foreground", "background", "not running", "unknown")


@check_kind("foreground_app", needs=("text|app",), takes=())
def foreground_app(check: Check, view: View) -> Finding:
    if not view.frame.app:
        return Finding(None, "the app in front was not recorded")
    return Finding(view.frame.app == (check.text or check.app), f"{view.frame.app} is in front")


def _wanted_state(check: Check) -> str:
    return check.value.lower().replace("_", " ") or "foreground"


def _known_state(check: Check) -> None:
    if _wanted_state(check) not in _STATES:
        raise ValueError(unknown_name_message("app state", check.value, _STATES))


@check_kind("app_state", needs=("text|app",), takes=("value",), lint=_known_state)
def app_state(check: Check, view: View) -> Finding:
    app, wanted = check.app or check.text, _wanted_state(check)
    states = {view.frame.app: "foreground"} | dict(entry.split("=") for entry in view.frame.app_states)
    if app not in states and wanted == "foreground" and view.frame.app:
        return Finding(False, f"{view.frame.app} is in front")
    if app not in states or states[app] == "unknown" != wanted:
        return Finding(None, f"the run state of {app} was not captured")
    return Finding(states[app] == wanted, f"{app} is {states[app]}")
