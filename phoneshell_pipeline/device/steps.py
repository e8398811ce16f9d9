"""Performing the steps of a task's setup and teardown, or of a probe."""

from collections.abc import Iterable

from phoneshell_pipeline.device import verbs
from phoneshell_pipeline.device.apps import bundle_id
from phoneshell_pipeline.device.gestures import gesture
from phoneshell_pipeline.device.phone import ActionFailed, Phone
from phoneshell_pipeline.device.targets import Target
from phoneshell_pipeline.screen import Match
from phoneshell_pipeline.tasks import Action, TaskStep
from phoneshell_pipeline.tasks.steps import hour_and_minute

WAIT_FOR_SECONDS = 15.0


def perform(phone: Phone, steps: Iterable[TaskStep]) -> None:
    """Each step is verified. Raises `ActionFailed`, naming the step, at the first that has no effect."""
    for step in steps:
        try:
            _perform(phone, step)
        except ActionFailed as failure:
            raise type(failure)(f'"{step}": {failure}') from None


def target_of(step: TaskStep) -> Target:
    return Target(step.target, step.element, step.nth, Match(step.match), step.alternatives, step.within)


def wheel_steps(time: str, wheels: int) -> list[TaskStep]:
    """The `set_picker` steps that dial a time of day. A 24-hour phone has two wheels, and a 12-hour phone three."""
    hour, minute = hour_and_minute(time)
    values = [f"{hour:02}", f"{minute:02}"]
    if wheels != 2:  # AM or PM comes last, since turning the hour past 12 flips it
        values = [str(hour % 12 or 12), f"{minute:02}", "AM" if hour < 12 else "PM"]
    return [TaskStep(action=Action.SET_PICKER, value=value, wheel=wheel) for wheel, value in enumerate(values)]


def _perform(phone: Phone, step: TaskStep) -> None:
    match step.action:
        case Action.HOME:
            phone.home()
        case Action.TERMINATE:
            phone.terminate(bundle_id(step.value, phone.device.apps) or step.value)
        case Action.OPEN_APP:
            verbs.open_app(phone, step.value)
        case Action.OPEN_URL:
            verbs.open_url(phone, step.value)
        case Action.TAP:
            effect = verbs.tap(phone, target_of(step))
            tapped = effect.target
            if not effect.changed and not (tapped and (phone.screen().is_selected(tapped) or tapped.is_field)):
                raise ActionFailed("nothing happened")
        case Action.TYPE:
            field = verbs.locate_field(phone, target_of(step)) if step.into else None
            verbs.type_text(phone, step.value, field, step.submit, step.clear)
        case Action.SWIPE:  # at the end of a list it rightly does nothing
            verbs.swipe(phone, step.value)
        case Action.WAIT:
            verbs.wait(phone, step.seconds or 1)
        case Action.SCROLL_TO:
            verbs.locate(phone, target_of(step))
        case Action.SET_PICKER:
            verbs.set_picker(phone, step.value, step.wheel)
        case Action.SET_TIME:
            try:
                turns = wheel_steps(step.value, len(verbs.wheels(phone.screen())))
            except ValueError as error:  # a placeholder was filled with something else
                raise ActionFailed(str(error)) from None
            perform(phone, turns)
        case Action.GESTURE:
            if step.value == "lock":
                raise ActionFailed("only an agent may lock the phone")
            if not gesture(phone, step.value, verbs.locate(phone, target_of(step))[1] if step.on else None).changed:
                raise ActionFailed("nothing happened")
        case Action.PRESS:
            verbs.press(phone, step.value)
        case Action.ALERT:
            verbs.answer_alert(phone, step.value)
        case Action.WAIT_FOR:
            verbs.wait_for(phone, step.value, step.seconds or WAIT_FOR_SECONDS)
        case Action.CLEAN_ALARMS:
            pass  # cleanup removes this attempt's alarms; phoneshell's step removed the owner's too
        case Action.ANSWER:
            raise ActionFailed("only a solution can answer")
