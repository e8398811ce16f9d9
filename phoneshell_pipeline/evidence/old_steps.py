"""Steps that were stored before `Step.effect` existed. This is the only place where a tool's name decides a grade."""

from typing import Any

import orjson

from phoneshell_pipeline.evidence.records import Effect, Step
from phoneshell_pipeline.evidence.rows import replaced

_PRESSES = ("double_tap", "triple_tap", "two_finger_tap", "long_press", "force_touch")
_SIDEWAYS = ("left", "right", "swipe_row_left", "swipe_row_right", "page_left", "page_right")


def arguments(step: Step) -> dict[str, Any]:
    """Empty if the model sent something other than a JSON object."""
    try:
        given = orjson.loads(step.arguments)
    except orjson.JSONDecodeError:
        return {}
    return given if isinstance(given, dict) else {}


def with_effect(step: Step) -> Step:
    """The step, with its effect worked out from its tool and arguments if none was recorded."""
    return step if step.effect else replaced(step, _derived(step))


def _derived(step: Step) -> dict[str, Any]:
    if step.ok is False and not (step.changed or step.target):
        return {"effect": Effect.READ}
    given = arguments(step)
    choice = str(given.get("name") or given.get("direction") or given.get("button")).strip().lower()
    match step.tool, choice:
        case ("observe" | "wait_for" | "done", _):
            return {"effect": Effect.READ}
        case ("tap" | "alert" | "gesture", _) if step.tool != "gesture" or choice in _PRESSES:
            aimed_at = given.get("text") if step.ok is None else ""  # a fault came before the target was noted
            return {"effect": Effect.TAP, "target": step.target or str(aimed_at or "")}
        case "type", _:
            typed = "\n" * bool(given.get("clear")) + str(given.get("text", "")) + "\n" * bool(given.get("submit"))
            return {"effect": Effect.TYPE, "typed": typed, "target": step.target or str(given.get("into") or "")}
        case ("open_app", _) | ("press", "home") | ("gesture", "spotlight"):
            return {"effect": Effect.OPEN}
        case "open_url", _:
            return {"effect": Effect.OPEN, "link": str(given.get("url"))}
        case "press", "back":
            return {"effect": Effect.DRAG if step.x is None else Effect.TAP}
        case ("press", _) | ("gesture", "lock"):
            return {"effect": Effect.PRESS}
        case "set_picker", _:
            return {"effect": Effect.DRAG, "target_type": "PickerWheel"}
        case ("swipe" | "scroll_to" | "gesture", _):
            return {"effect": Effect.DRAG, "sideways": choice in _SIDEWAYS}
    return {"effect": Effect.UNKNOWN}
