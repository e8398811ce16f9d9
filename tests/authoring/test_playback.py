"""An agent that acts only by position, as a person or a GUI model does, gives a solution that names elements."""

import pytest

from phoneshell_pipeline.agents import BUILT_IN
from phoneshell_pipeline.authoring.playback import playback
from phoneshell_pipeline.authoring.single_attempt import Player, try_task
from phoneshell_pipeline.tasks import TaskStep

pytestmark = pytest.mark.slow


def centre(tools, text, kind=""):
    screen = tools.rig[0].read(visibility=True)
    return next(e for e in screen.shown if e.text.lower().startswith(text.lower()) and kind in ("", e.type)).rect.centre


def tap(text, kind="", **options):
    def move(tools):
        x, y = centre(tools, text, kind)
        return tools.call("tap", x=x, y=y, **options)

    return move


def keys(*names):
    return [tap(name, "Key") for name in names]


def drag_on(text, kind, right=0, down=0):
    def move(tools):
        x, y = centre(tools, text, kind)
        return tools.call("drag", x=x, y=y, to_x=x + right, to_y=y + down)

    return move


def drag(*shares):
    """From one point to another, each given as shares of the screen's width and height."""

    def move(tools):
        x, y, to_x, to_y = (share * size for share, size in zip(shares, tools.screen.size * 2, strict=True))
        return tools.call("drag", x=x, y=y, to_x=to_x, to_y=to_y)

    return move


CASES = {
    "keys, with a slip that is deleted": (
        [{"open_app": "Reminders"}, {"tap": "New Reminder"}],
        [tap("shift"), *keys("t", "w", "delete", "e", "space", "a")],
        [{"type": {"text": "Te a", "submit": False}}],
    ),
    "the edges of the screen": (
        [{"open_app": "Settings"}, {"tap": "General"}],
        [drag(0.01, 0.5, 0.8, 0.5), drag(0.5, 0.995, 0.5, 0.5), drag(0.92, 0.005, 0.92, 0.6)],
        [{"gesture": "edge_back"}, "home", {"gesture": "control_centre"}],
    ),
    "a pull on the Home Screen": (["home"], [drag(0.5, 0.4, 0.5, 0.7)], [{"gesture": "spotlight"}]),
    "a row that is swiped": (
        [{"open_app": "Reminders"}],
        [drag_on("Renew passport", "Cell", right=-120)],
        [{"gesture": {"value": "swipe_row_left", "on": "Title", "within": "Renew passport, Incomplete"}}],
    ),
    "a row that is held": (
        [{"open_app": "Notes"}, {"tap": "New Note"}, {"type": "Tea"}, {"tap": "Done"}, {"press": "back"}],
        [tap("Tea", "Cell", hold_seconds=1)],
        [{"gesture": {"value": "long_press", "on": "Tea"}}],
    ),
    "a wheel that is turned twice": (
        [{"open_app": "Clock"}, {"tap": "Timers"}],
        [drag_on("15", "PickerWheel", down=32), drag_on("14", "PickerWheel", down=32)],
        [{"set_picker": {"wheel": wheel, "value": value}} for wheel, value in enumerate(("0", "13", "0"))],
    ),
}


@pytest.mark.parametrize(("setup", "moves", "solution"), CASES.values(), ids=CASES)
def test_moves_by_position_become_steps_that_lead_to_the_same_screen(lab, setup, moves, solution):
    def finger(_instruction, tools):
        for move in moves:
            move(tools)
        tools.call("done")

    def played(player):
        project = lab.project
        phone = project.devices["sim"]
        return try_task(project.sweeping, project.catalog, "about", project.config.sweep, phone, player).evidence

    lab.write("device_pool/sim.yaml", {"name": "sim", "simulated": True})  # such a phone is new for each attempt
    lab.task(app="", setup=setup, checks=[{"tapped": "nothing"}], solution=solution)

    by_position = played(Player("finger", BUILT_IN["idle"], finger))
    by_name = played(Player("reference", BUILT_IN["reference"]))

    steps, doubts = playback(by_position)
    assert (steps, doubts) == (list(map(TaskStep.model_validate, solution)), [])
    texts = [[element.texts for element in each.screen(each.final).shown] for each in (by_position, by_name)]
    assert texts[0] == texts[1]
