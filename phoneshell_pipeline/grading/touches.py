"""Which of an attempt's touches could have changed one probe's rows.

A touch is harmless only if the evidence shows that. An unfamiliar label is not such evidence.
"""

from collections.abc import Iterable

from phoneshell_pipeline.evidence import Effect, Step
from phoneshell_pipeline.grading.actions import Actions, is_opaque, is_typing
from phoneshell_pipeline.probes import Probe, is_at
from phoneshell_pipeline.screen import Screen, fold, search, tidy
from phoneshell_pipeline.tasks import Action, TaskStep


def acting(probe: Probe, actions: Actions) -> list[Step]:
    """The touches that reached the probe's app, except those that only navigated in it."""
    return [
        step
        for step in actions.reaching(probe.app)
        if is_opaque(step) or step in actions.in_overlays or not _is_harmless(probe, step, actions)
    ]


def labels(steps: Iterable[TaskStep]) -> set[str]:
    """The controls that a probe's own steps tap, folded."""
    return {fold(label) for step in steps if step.action is Action.TAP for label in (step.value, *step.alternatives)}


def _is_harmless(probe: Probe, step: Step, actions: Actions) -> bool:
    if step in actions.searches:
        return True
    if step.ok and not step.changed and step.target_type != "Switch":
        return not (is_typing(step) and actions.screens_of(step)[1].cut)  # the tree may end before what was typed
    before, after = actions.screens_of(step)
    if is_on_another_tab(probe, before):
        return True
    if step.effect is not Effect.TAP:
        return step.effect is Effect.DRAG and step.sideways and _goes_back(probe, before, after)
    control = actions.control(step)
    if control and (control.name == "BackButton" or before.within(control, "TabBar", "SearchField")):
        return True
    # In a list's app, a button that leads to another page may be Save, and a row that leads back may be a choice.
    opens_a_row = step.target_type == "Cell" and not is_at(probe, after)
    return (bool(probe.expect) or opens_a_row) and actions.only_navigates(step)


def _goes_back(probe: Probe, before: Screen, after: Screen) -> bool:
    """A swipe need not start at the edge to go back. One that reveals a row's buttons stays on its page."""
    return before.title != after.title and not is_at(probe, before) and not after.of_type("Alert", "Sheet")


def is_on_another_tab(probe: Probe, screen: Screen) -> bool:
    """Whether the screen is on another tab than the probe's. Clock has a tab for each of its four kinds of data."""
    tabs = [tab for tab in screen.of_type("Button", "Tab") if screen.within(tab, "TabBar")]
    own = [tab for tab in tabs if search(probe.title, tidy(tab.label))]
    return bool(own) and any(tab.selected for tab in tabs) and not any(tab.selected for tab in own)
