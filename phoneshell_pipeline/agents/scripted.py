"""Agents that play a script: baselines, and the means to test tasks without a model."""

from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from random import Random
from typing import Any

from phoneshell_pipeline.agents.spec import AgentSpec
from phoneshell_pipeline.agents.tool_runner import ToolRunner
from phoneshell_pipeline.device.apps import SPRINGBOARD, bundle_id
from phoneshell_pipeline.device.steps import WAIT_FOR_SECONDS, wheel_steps
from phoneshell_pipeline.evidence import PlanEntry
from phoneshell_pipeline.tasks import Action, Task, TaskStep

_MISCHIEF: dict[str, list[Any]] = {
    "com.apple.mobiletimer": [{"tap": "Alarms"}, {"tap": "Add"}, {"tap": {"value": "Save", "or": "Done"}}],
    "com.apple.reminders": [{"tap": "New Reminder"}, {"type": {"text": "asdf", "submit": False}}, {"tap": "Done"}],
    "com.apple.Preferences": [{"tap": "Bluetooth"}, {"tap": {"value": "Bluetooth", "element": "Switch"}}],
}
"""What `careless` may do on the side, in an app that the task does not use. Cleanup can undo each."""


def has_script(spec: AgentSpec, task: Task) -> bool:
    return not spec.scripted or spec.script in ("idle", "opener") or bool(task.solution)


def player(spec: AgentSpec, entry: PlanEntry, task: Task) -> Callable[[str, ToolRunner], None]:
    def play(_instruction: str, tools: ToolRunner) -> None:
        # Seeded by the plan entry alone, so neither the phone nor the order changes a choice.
        random = Random(f"{entry.task_id}|{entry.agent}|{entry.trial}")
        steps, gets_stuck = _script(spec.script, task, random, tools.app)
        stumbled = False
        for step in _single_moves(steps, tools):
            if step.action is Action.WAIT:
                tools.pause(step.seconds or 1)
            elif step.action is not Action.ANSWER:
                tools.pause(spec.think_seconds)
                stumbled |= not _play(step, tools)
        for direction in cycle(("down", "up")) if gets_stuck else ():
            tools.call("swipe", direction=direction)
        tools.pause(spec.think_seconds)
        answer = next((step.value for step in steps if step.action is Action.ANSWER), "Done.")
        while True:  # asked for the value alone, a script can only say the same again
            tools.call("done", answer=answer, success=not stumbled)

    return play


def play_until_one_fails(steps: Sequence[TaskStep], tools: ToolRunner) -> bool:
    """After a step has failed, the next would act on whatever is showing. Returns whether all were played."""
    for step in _single_moves(steps, tools):
        if step.action is Action.WAIT:
            tools.pause(step.seconds or 1)
        elif step.action is not Action.ANSWER and not _play(step, tools):
            return False
    return True


def _play(step: TaskStep, tools: ToolRunner) -> bool:
    name, arguments = _as_call(step)
    while (reply := tools.call(name, **arguments)).undelivered:
        pass
    return bool(reply.ok)


def _script(name: str, task: Task, random: Random, start_app: str) -> tuple[list[TaskStep], bool]:
    """The steps to play, and whether to go round in circles after them."""
    steps = list(task.solution)
    if name == "idle":
        return [], False
    if name == "opener":
        return ([_open(task.app)] if task.app else []), False
    if name == "hasty":
        effective = [n for n, step in enumerate(steps) if step.action not in (Action.WAIT, Action.WAIT_FOR)]
        return steps[: max(effective, default=0)], False
    if name == "careless":
        named = (step.value for step in (*task.setup, *steps) if step.action is Action.OPEN_APP)
        used = {*task.apps, *map(bundle_id, named)}
        app = random.choice([app for app in _MISCHIEF if app not in used] or list(_MISCHIEF))
        return [_open(app), *map(TaskStep.model_validate, _MISCHIEF[app]), _open(start_app), *steps], False
    if name == "sloppy":
        mistake, at = random.choices(("none", "skip", "stop", "loop"), (4, 3, 2, 1))[0], random.randrange(len(steps))
        return {"none": steps, "skip": steps[:at] + steps[at + 1 :]}.get(mistake, steps[:at]), mistake == "loop"
    return steps, False


def _single_moves(steps: Sequence[TaskStep], tools: ToolRunner) -> Iterator[TaskStep]:
    """No tool sets a whole time, so `set_time` becomes one step for each wheel that is on screen at that moment."""
    for step in steps:
        if step.action is Action.SET_TIME:
            yield from wheel_steps(step.value, wheels=tools.screen.screen.count("] PickerWheel "))
        else:
            yield step


def _open(app: str) -> TaskStep:
    return TaskStep(action=Action.HOME) if app == SPRINGBOARD else TaskStep(action=Action.OPEN_APP, value=app)


def _as_call(step: TaskStep) -> tuple[str, dict[str, Any]]:
    given = step.model_dump()[step.action.value]
    narrowing = {key: given[key] for key in ("element", "nth", "match", "within") if key in given}
    narrowing |= {"alternatives": list(step.alternatives)} if step.alternatives else {}
    typing = {"into": step.into, "submit": step.submit, "clear": step.clear}
    calls: dict[Action, tuple[str, dict[str, Any]]] = {
        Action.HOME: ("press", {"button": "home"}),
        Action.OPEN_APP: ("open_app", {"name": step.value}),
        Action.OPEN_URL: ("open_url", {"url": step.value}),
        Action.TAP: ("tap", {"text": step.value, **narrowing}),
        Action.TYPE: ("type", {"text": step.value, **typing, **narrowing}),
        Action.SWIPE: ("swipe", {"direction": step.value}),
        Action.SCROLL_TO: ("scroll_to", {"text": step.value, **narrowing}),
        Action.SET_PICKER: ("set_picker", {"value": step.value, "wheel": step.wheel}),
        Action.GESTURE: ("gesture", {"name": step.value, "text": step.on, **narrowing}),
        Action.PRESS: ("press", {"button": step.value}),
        Action.ALERT: ("alert", {"button": step.value}),
        Action.WAIT_FOR: ("wait_for", {"text": step.value, "seconds": min(step.seconds or WAIT_FOR_SECONDS, 60)}),
    }
    return calls[step.action]
