"""Cases in which a complete tree still cannot settle a check."""

from phoneshell_pipeline.grading.kinds import Finding
from phoneshell_pipeline.grading.view import View
from phoneshell_pipeline.screen import Element, Screen, fold
from phoneshell_pipeline.screen.apps import app_doubt, shows_only_a_banner
from phoneshell_pipeline.screen.element import FIELDS


def frame_doubt(view: View) -> str:
    """Why the frame may not be of the app that was in front; empty if it is."""
    if shows_only_a_banner(view.screen):
        return "a notification's banner hid the app in front"
    return app_doubt(view.frame.app, view.screen)


def unknown(view: View, why: str, element: Element | None = None) -> Finding:
    """An unknown finding, or a false one if the agent changed nothing and the task asks for no answer.

    Otherwise an agent could avoid a FAIL by doing nothing.
    """
    evidence, task = view.evidence, view.task
    untouched = (
        view.is_final
        and evidence.first is not None
        and evidence.first.tree_hash == view.frame.tree_hash
        and not any(step.changed or step.ok is None for step in evidence.steps)
    )
    if untouched and not task.starts_satisfied and not any(check.kind.startswith("answer") for check in task.checks):
        return Finding(False, f"{why}, and the agent changed nothing", element, negatable=False)
    return Finding(None, why, element)


def without_placeholder(screen: Screen, element: Element, in_field: bool) -> Element:
    """The element without its placeholder. A placeholder can name a field, but is not text inside it."""
    holder = screen.within(element, *FIELDS) if element.type == "StaticText" and screen.has_placeholder else element
    if not (holder and holder.shows_placeholder):
        return element

    def kept(text: str) -> str:
        return "" if fold(text) == fold(holder.placeholder) else text

    if in_field or holder is not element:
        element = element._replace(label=kept(element.label), name=kept(element.name))
    return element._replace(value=kept(element.value))


def was_typed(view: View, field: Element) -> bool:
    """Whether a field that seems to show its placeholder may hold those very words."""
    return field.shows_placeholder and any(fold(field.placeholder) in fold(step.typed) for step in view.steps)
