"""The driver's choices on trees that real WebDriverAgents sent. Most reads leave visibility out, so both are tried."""

import re

import pytest

from phoneshell_pipeline.agents.listing import describe, listed
from phoneshell_pipeline.device import Device, LiveFrame, Target
from phoneshell_pipeline.device.targets import aim, drag_path, is_layered, under
from phoneshell_pipeline.screen import Screen
from testkit.phones import phone_for

PLAIN = [
    "app-duplicated-labels", "app-login", "app-login-theapp", "app-onboarding-legacy", "app-react-native",
    "app-tab-view-ios26", "calendar-date-time-ja", "health-zh", "settings-about-values-ios26",
    "settings-accessibility-375x667", "settings-keyboards-switches", "settings-motion-switches-ios26",
    "settings-root-390x844", "settings-root-ios26", "settings-root-zh-device",
]  # fmt: skip
LAYERED = [
    "app-alert-ios26", "app-todo-list", "lockscreen-2022", "lockscreen-notification-center-ios26",
    "system-alert-face-id-ios26",
]  # fmt: skip


@pytest.fixture
def capture(corpus):
    def read(name, visibility):
        source = next((corpus / "trees").glob(f"{name}.*")).read_text(encoding="utf-8")
        return Screen(source if visibility else re.sub(r' visible="\w+"|"isVisible"\s*:\s*"\d",', "", source))

    return read


@pytest.fixture(params=[True, False], ids=["with visibility", "without"])
def screen_of(request, capture):
    return lambda name: capture(name, request.param)


def finger(screen, target):
    _, found = target.best(screen, screen.shown)
    return aim(screen, found[0]) if found else None


def lines(screen):
    return [line.partition("] ")[2] for line in describe(LiveFrame(screen), listed(screen)).splitlines()[1:]]


@pytest.mark.parametrize(
    ("name", "target", "point"),
    [
        ("settings-root-ios26", Target("General"), (201, 406)),
        ("settings-root-ios26", Target("com.apple.settings.general", "Cell"), (201, 406)),
        ("settings-root-zh-device", Target("DISPLAY", "Cell"), (207, 417)),
        ("settings-about-values-ios26", Target("Name"), (201, 160)),  # not Model Name
        ("settings-about-values-ios26", Target("General"), (38, 84)),  # the back button
        ("settings-keyboards-switches", Target("Keyboards"), (195, 148)),  # the row, not the title
        ("settings-keyboards-switches", Target("Auto-Correction"), (344, 370)),
        ("settings-motion-switches-ios26", Target("Reduce Motion", "Switch"), (336, 160)),
        ("settings-motion-switches-ios26", Target("Reduce Motion"), (336, 160)),  # not its label
        ("settings-root-ios26", Target("Settings"), (82, 140)),  # not a row named com.apple.settings...
        ("calendar-date-time-ja", Target("12:00"), (220, 189)),  # the part below the week's header
        ("app-tab-view-ios26", Target("Week"), (201, 822)),  # not Share week
        ("app-duplicated-labels", Target("Start Now"), (196, 786)),
        ("app-login", Target("1"), (113, 503)),  # not delete 1
        ("app-alert-ios26", Target("Delete"), (275, 487)),
        ("system-alert-face-id-ios26", Target("Cancel"), (201, 515)),
    ],
    ids=str,
)
def test_the_finger_lands_where_a_person_would_put_it(screen_of, name, target, point):
    assert finger(screen_of(name), target) == pytest.approx(point, abs=1)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("settings-root-ios26", "Screen Time"),  # under the floating search bar
        ("settings-root-zh-device", "蓝牙"),  # under the navigation bar
        ("calendar-date-time-ja", "11:00"),  # above its list, where the buttons of the days are
        ("settings-keyboards-switches", "Shortcut"),  # beyond the fold, with a made-up box inside the screen
    ],
)
def test_what_is_covered_or_scrolled_away_is_out_of_reach(screen_of, name, text):
    assert finger(screen_of(name), Target(text)) is None


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("settings-root-ios26", "CollectionView"),  # marked invisible, though it holds every row
        ("settings-root-390x844", "Table"),
        ("settings-keyboards-switches", "Table"),
        ("settings-motion-switches-ios26", "Table"),
        ("health-zh", "Table"),
        ("calendar-date-time-ja", "ScrollView"),
    ],
)
@pytest.mark.parametrize("direction", ["down", "up"])
def test_a_scroll_starts_inside_the_list_and_clear_of_bars_and_switches(screen_of, name, kind, direction):
    screen = screen_of(name)
    start, end = drag_path(screen, direction, 0.6, lists_only=True)
    assert screen.scroller.type == kind
    assert screen.scroller.rect.holds(*start)
    assert not [e for e in screen.of_type("NavigationBar", "TabBar", "Toolbar", "Switch") if e.rect.holds(*start)]
    assert (start[1] - end[1]) * (1 if direction == "down" else -1) > screen.bounds.height / 3


@pytest.mark.parametrize("name", ["app-alert-ios26", "system-alert-face-id-ios26", "app-login", "app-tab-view-ios26"])
def test_an_alert_or_a_page_with_no_list_is_not_scrolled(screen_of, name):
    assert drag_path(screen_of(name), "down", 0.6, lists_only=True) is None


@pytest.mark.parametrize("name", PLAIN)
def test_a_plain_page_needs_no_visibility_to_list_the_same_controls(capture, name):
    quick, full = capture(name, False), capture(name, True)
    assert not is_layered(quick)
    assert [e.number for e in listed(quick) if e.is_control] == [e.number for e in listed(full) if e.is_control]
    assert lines(quick)


@pytest.mark.parametrize("name", LAYERED)
def test_a_page_with_covered_things_is_known_from_the_quick_read(capture, name):
    assert is_layered(capture(name, False))


def test_an_agent_sees_an_alert_and_nothing_behind_it(capture):
    assert lines(capture("app-alert-ios26", True)) == [
        'Text "Delete draft?"',
        'Text "This cannot be undone."',
        'Button "Cancel"',
        'Button "Delete"',
    ]


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("settings-about-values-ios26", 'Cell "iOS Version, 26.4"'),
        ("settings-keyboards-switches", 'Cell "One-Handed Keyboard" = "Off"'),
        ("settings-motion-switches-ios26", 'Switch "Reduce Motion" off'),
        ("settings-root-ios26", 'Button "General"'),
        ("app-tab-view-ios26", 'Button "Week" selected'),
        ("health-zh", 'Button "今天" selected'),
        ("app-duplicated-labels", 'Button "Start Now"'),
    ],
)
def test_an_agent_is_told_each_thing_once_with_its_state(screen_of, name, line):
    text = line.split('"')[1]
    assert [shown for shown in lines(screen_of(name)) if f'"{text}"' in shown] == [line]


def test_a_row_is_not_listed_under_its_identifier(screen_of):
    assert not [line for line in lines(screen_of("settings-motion-switches-ios26")) if "REDUCE_MOTION" in line]


def test_a_tap_on_a_switch_is_logged_under_its_label(screen_of):
    assert under(screen_of("settings-motion-switches-ios26"), (336, 160)).label == "Reduce Motion"


def test_a_layered_page_that_was_still_moving_is_returned_with_visibility(capture):
    moving = iter([capture("app-alert-ios26", False)])
    phone = phone_for(
        Device(name="a", simulated=True),
        locked=lambda _: False,
        source=lambda _, visibility: (next(moving, 0) or capture("app-todo-list", visibility)).source,
    )
    assert not phone.screen().find("All Tasks")
