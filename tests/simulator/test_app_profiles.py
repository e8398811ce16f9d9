"""Under an iOS profile, Clock, Settings, Messages, Notes and Calculator are as awkward as the sources say."""

import pytest


def add_alarm(sim):
    sim.launch("mobiletimer")
    sim.tap("Alarms", "Add", kind="Button")


def wheels(sim):
    return [wheel["value"] for wheel in sim.nodes("PickerWheel")]


@pytest.mark.parametrize(("ios", "confirm", "delete"), [(18, "Save", "Delete"), (27, "Done", "trash")])
def test_clocks_buttons_follow_the_version(start, ios, confirm, delete):
    sim = start(ios=ios)
    add_alarm(sim)
    sim.tap(confirm)
    assert len(sim.data.alarms) == 5
    sim.swipe_left("9:41AM, Alarm")
    sim.tap(delete)
    assert len(sim.data.alarms) == 4


@pytest.mark.parametrize(
    ("ios", "sent", "status", "reads"),
    [
        (None, "5", 200, "05 minutes"),
        (26, "5", 400, "41 minutes"),
        (26, "05 minutes", 200, "05 minutes"),
        (18, "05 minutes", 200, "41 minutes"),
    ],
)
def test_what_a_wheel_does_with_text(start, ios, sent, status, reads):
    sim = start(ios=ios)
    add_alarm(sim)
    answer, _ = sim.send("POST", f"{sim.session}/element/{sim.elements('PickerWheel')[1]}/value", {"value": sent})
    assert (answer, wheels(sim)[1]) == (status, reads)


def test_a_24_hour_phone_has_two_wheels_and_shows_no_am_or_pm(start):
    sim = start(ios=26, clock=24)
    add_alarm(sim)
    assert wheels(sim) == ["09 o’clock", "41 minutes"]
    sim.dial("16 o’clock", "25 minutes")
    sim.tap("Save")
    assert (sim.data.alarms[-1].hour, "16:25, Alarm") in [(16, label) for label in sim.shown("Cell")]
    sim.tap("World Clock")
    assert "17:41" in sim.shown()
    sim.launch("mobilenotes")
    assert "09:39" in sim.shown()
    sim.launch("MobileSMS")
    assert "08:41" in sim.shown()
    sim.phone.lock()
    assert [node["label"] for node in sim.nodes("StaticText") if ":" in node["label"]] == ["09:41", "09:41"]


def test_ios_27_moves_light_and_dark_to_a_page_of_their_own(start):
    sim = start(ios=27)
    sim.open_display_settings()
    assert not any("Dark" in label for label in sim.shown("Button") if label)
    sim.restart("Preferences")
    sim.drag(200, 600, 200, 200)
    sim.tap("com.apple.settings.appearance", "9:41, Dark")
    assert sim.data.settings.dark_mode


def test_ios_18_has_the_older_rows_and_one_switch_for_each_setting(start):
    sim = start(ios=18)
    sim.launch("Preferences")
    assert [(node["label"], node["value"]) for node in sim.nodes("Switch")] == [("Airplane Mode", "0")]
    row = sim.find("Bluetooth", "Cell")
    assert row["value"] == "On"
    assert [part["name"] for part in row["children"]] == ["com.apple.settings.bluetooth", "On", "chevron"]


@pytest.mark.parametrize(("ios", "joint"), [(18, ". "), (26, ", ")])
def test_messages_lists_each_row_twice_and_titles_a_conversation_with_a_button(start, ios, joint):
    sim = start(ios=ios)
    sim.launch("MobileSMS")
    label = joint.join(["Priya Nair", "Yes! 7:15 PM at Olive Tree.", "8:41 AM"])
    assert sim.shown("Cell").count(label) == 2
    sim.swipe_left(label)
    sim.tap("trash", "Cancel", label)
    assert sim.find("ConversationTitle", "Button")["label"] == "Priya Nair"
    assert not sim.nodes("StaticText", sim.nodes("NavigationBar")[0])


def test_calculator_has_keys_and_marks_each_part_of_its_display(start):
    sim = start(ios=26)
    sim.launch("calculator")
    sim.tap("Five", "Negate", "Add", "Two", "Zero", "Per cent", "Equals", kind="Key")
    lines = {view["name"]: view["children"][0]["label"] for view in sim.nodes("ScrollView")}
    assert lines == {"StandardResultView": "\u200e(-5)\u200e+\u200e20%", "StandardInputView": "\u200e-6"}


@pytest.mark.parametrize(("ios", "long_list", "control_centre"), [(None, 5.8, 5.8), (26, 24, 20)])
def test_a_read_costs_more_with_a_long_list_and_in_control_centre(start, ios, long_list, control_centre):
    sim = start(ios=ios, extra_alarms=636)

    def cost():
        sim.tree()
        return sim.phone.calls[-1].cost_seconds

    sim.launch("mobiletimer")
    assert cost() < 6
    sim.tap("Alarms")
    assert cost() == pytest.approx(long_list)
    sim.drag(380, 0, 380, 400)
    assert cost() == pytest.approx(control_centre)
