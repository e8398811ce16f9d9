from copy import deepcopy

import pytest

from phoneshell_pipeline.simulator.data import Alarm, Contact, Reminder


def test_auto_lock_is_set_by_identifier_and_read_back(start):
    sim = start(auto_lock_seconds=60)
    sim.open_display_settings()
    assert sim.find("AUTOLOCK", "Cell")["label"] == "Auto-Lock, 1 minute"
    sim.tap("AUTOLOCK", "-1")
    checked = [cell["name"] for cell in sim.nodes("Cell") if any(n["name"] == "checkmark" for n in cell["children"])]
    assert checked == ["-1"]
    sim.tap("BackButton")
    assert sim.find("AUTOLOCK", "Cell")["label"] == "Auto-Lock, Never"
    assert sim.data.settings.auto_lock_seconds == -1


def test_german_settings_keep_their_identifiers(start):
    sim = start(language="de")
    sim.open_display_settings()
    assert sim.tree()["label"] == "Einstellungen"
    assert sim.find("AUTOLOCK", "Cell")["label"] == "Automatische Sperre, 30 Sekunden"


def test_the_search_bar_takes_a_tap_meant_for_the_row_beneath(sim):
    sim.launch("Preferences")
    sim.drag(200, 600, 200, 520)
    sim.tap("Display & Brightness")
    assert sim.nodes("Keyboard")


def test_settings_search_leads_to_a_page_and_an_edge_swipe_back(sim):
    sim.launch("Preferences")
    sim.tap("Search")
    sim.type("storage")
    sim.tap("iPhone Storage")
    assert "Photos, 21.3 GB" in sim.shown()
    sim.drag(2, 400, 300, 400)
    assert sim.nodes("NavigationBar")[0]["name"] == "General"


def test_only_the_inner_switch_takes_a_tap(sim):
    sim.launch("Preferences")
    sim.tap("Accessibility", "Motion", "Reduce Motion")
    assert not sim.data.settings.reduce_motion
    sim.flip("Reduce Motion")
    assert sim.data.settings.reduce_motion


def test_appearance_and_text_size(sim):
    sim.open_display_settings()
    sim.tap("Dark", "Text Size")
    sim.post(f"/element/{sim.elements('Slider')[0]}/value", value="1")
    assert (sim.data.settings.dark_mode, sim.data.settings.text_size) == (True, 1)
    sim.drag(350, sim.centre(sim.nodes("Slider")[0])["y"], 30, 160)
    assert sim.data.settings.text_size == 0


def test_an_alarm_is_added_edited_and_deleted(sim):
    owners = deepcopy(sim.data.alarms)
    sim.launch("mobiletimer")
    sim.tap("Alarms", "Add")
    assert [(bar["name"], bar["isVisible"]) for bar in sim.nodes("NavigationBar")] == [
        ("Alarms", "0"),
        ("Add Alarm", "1"),
    ]
    sim.dial("5 o’clock", "5", "PM")
    sim.tap("Repeat", "Every Monday", "BackButton")
    sim.tap("Label", kind="TextField")
    sim.type("Tea\n")
    sim.flip("Snooze")
    sim.tap("Save")
    assert sim.data.alarms == [*owners, Alarm(17, 5, "Tea", True, (0,), snooze=False)]
    sim.tap("5:05PM, Tea, Every Monday")
    sim.dial("12", "00 minutes", "AM")
    sim.tap("Save")
    sim.swipe_left("12:00AM")
    sim.tap("Delete")
    assert sim.data.alarms == owners


def test_terminating_drops_an_unsaved_sheet_and_keeps_the_tab(sim):
    owners = deepcopy(sim.data.alarms)
    sim.launch("mobiletimer")
    assert sim.find("World Clock", "Button")["value"] == "1"
    sim.tap("Alarms", "Add")
    sim.restart("mobiletimer")
    assert sim.data.alarms == owners
    assert sim.find("7:30AM, Alarm", "Switch")["value"] == "0"


def test_wheels_step_wrap_and_refuse_what_they_lack(sim):
    sim.launch("mobiletimer")
    sim.tap("Alarms", "Add")
    sim.dial("12", "59", "AM")
    hour, minute, half = sim.elements("PickerWheel")
    point = sim.centre(sim.nodes("PickerWheel")[0])
    sim.post("/wda/tap", x=point["x"], y=point["y"] - 30)
    sim.post(f"/wda/pickerwheel/{minute}/select", order="next", value="02 minutes")
    assert [(wheel["name"], wheel["value"]) for wheel in sim.nodes("PickerWheel")] == [
        (None, "11 o’clock"),
        (None, "02 minutes"),
        (None, "AM"),
    ]
    assert sim.refusal(f"/wda/pickerwheel/{half}/select", order="previous") == (400, "invalid element state")
    assert sim.refusal(f"/element/{hour}/value", value="13") == (400, "invalid element state")


def test_a_timer_counts_down_pauses_and_ends(sim):
    sim.launch("mobiletimer")
    sim.tap("Timers")
    sim.dial("0", "5", "0")
    sim.tap("Start")
    sim.phone.advance(61)
    sim.tap("Pause")
    sim.phone.advance(1000)
    assert sim.shown("Cell")[0].startswith("03:")
    sim.tap("Resume")
    sim.phone.advance(240)
    assert "Start" in sim.shown()
    assert sim.data.timers == []


def test_the_stopwatch_runs_while_the_app_is_closed(sim):
    sim.launch("mobiletimer")
    sim.tap("Stopwatch", "Start")
    sim.phone.advance(120)
    sim.restart("mobiletimer")
    sim.tap("Lap", "Stop")
    assert sim.shown("Cell")[0].startswith("Lap 1, 02:")
    sim.tap("Reset")
    assert "00:00.00" in sim.shown()


def test_a_city_is_added_to_the_world_clock(sim):
    sim.launch("mobiletimer")
    sim.tap("Add", "Search")
    sim.type("tok")
    sim.tap("Tokyo")
    assert sim.data.cities[-1] == "Tokyo"
    assert "Tomorrow, +16HRS" in sim.shown()


@pytest.mark.parametrize(
    ("keys", "result"),
    [
        ("4 7 Multiply 9", "423"),
        ("2 Add 3 Multiply 4", "14"),
        ("1 2 Add 8 Equals Multiply 5", "100"),
        ("2 4 0 Multiply 1 5 Percent", "36"),
        ("8 0 Add 1 0 Percent", "88"),
        ("Point 1 Add Point 2", "0.3"),
        ("9 9 Delete 0 0 0 ChangeSign Subtract Add 1", "-8,999"),
        ("1 Divide 0", "Undefined"),
    ],
)
def test_the_calculators_result_survives_a_restart(sim, keys, result):
    sim.launch("calculator")
    sim.tap(*keys.split(), "Equals", kind="Button")
    sim.restart("calculator")
    assert sim.find("Result")["label"] == result


def test_a_new_reminder_lands_below_the_fold(sim):
    owners = deepcopy(sim.data.reminders)
    sim.launch("reminders")
    sim.tap("New Reminder")
    sim.type("Collect parcel\n")
    sim.tap("Done")
    assert sim.data.reminders == [*owners, Reminder("Collect parcel")]
    assert "Collect parcel, Incomplete" not in sim.shown()
    sim.drag(200, 700, 200, 100)
    sim.swipe_left("Collect parcel, Incomplete")
    sim.tap("Delete")
    assert sim.data.reminders == owners


def test_a_reminder_is_completed_and_renamed(sim):
    sim.launch("reminders")
    sim.tap("circle")
    title = sim.elements("TextField")[0]
    sim.post(f"/element/{title}/clear")
    sim.post(f"/element/{title}/value", value="Buy rye\n")
    assert sim.data.reminders[0] == Reminder("Buy rye", completed=True)


def test_a_note_is_written_found_and_deleted(sim):
    owners = deepcopy(sim.data.notes)
    sim.launch("mobilenotes")
    assert "Groceries, 2 min ago, Eggs, spinach, rice, lemons" in sim.shown()
    sim.tap("New Note", "BackButton", "New Note")
    sim.type("Plan\nzebra crossing")
    sim.tap("Done", "BackButton", "Search")
    sim.type("zebra\n")
    assert sim.shown("Cell") == ["Plan, Just now, zebra crossing"]
    sim.hold("Plan")
    sim.tap("Delete")
    assert sim.data.notes == owners


def test_selected_text_is_cut_and_pasted(sim):
    sim.launch("mobilenotes")
    sim.tap("New Note")
    sim.type("ab")
    for choices in (["Select All", "Cut"], ["Paste"], ["Paste"]):
        sim.hold("Note")
        sim.tap(*choices)
    assert sim.data.notes[-1].text == "abab"


def test_a_contact_is_added_edited_and_deleted_after_confirming(sim):
    owners = deepcopy(sim.data.contacts)
    sim.launch("MobileAddressBook")
    sim.tap("Add", "First name")
    sim.type("Ada")
    sim.tap("Done", "Edit", "Phone")
    sim.type("555")
    sim.tap("Done")
    assert sim.data.contacts == [*owners, Contact("Ada", phone="555")]
    assert "mobile, 555" in sim.shown()
    sim.tap("Edit", "Delete Contact")
    assert sim.get("/wda/alert/buttons") == ["Delete Contact", "Cancel"]
    sim.post("/alert/accept")
    assert sim.data.contacts == owners
    sim.tap("Search")
    sim.type("morg")
    assert sim.shown("Cell") == ["Alex Morgan", "Alexa Morgan", "Alex Morgen"]


def test_a_deleted_message_was_still_sent(sim):
    owners = deepcopy(sim.data.messages)
    sim.launch("MobileSMS")
    sim.tap("Compose")
    sim.type("priya")
    sim.tap("Priya Nair")
    sim.type("On my way")
    sim.tap("Send")
    sim.hold("On my way")
    sim.tap("Delete", "Delete Message")
    assert sim.data.messages == owners
    assert [(sent.thread, sent.text) for sent in sim.data.outbox] == [("Priya Nair", "On my way")]
    sim.tap("BackButton")
    sim.swipe_left("Ben Carter")
    sim.tap("Delete", "Delete")
    assert sim.data.messages == [message for message in owners if message.thread != "Ben Carter"]


def test_safari_browses_searches_and_keeps_its_tabs(sim):
    sim.launch("mobilesafari")
    sim.tap("Address")
    sim.type("https://www.Example.com/\n")
    sim.hold("More information...")
    sim.tap("Open in New Tab", "Address")
    sim.type("first ferry\n")
    sim.tap("Ferry Timetable")
    sim.restart("mobilesafari")
    assert "The crossing takes 35 minutes." in sim.shown()
    sim.tap("Tabs", "Close")
    assert sim.shown("Cell") == ["Ferry Timetable, example.org/ferry"]


def test_safari_submits_only_a_complete_form(sim):
    sim.post("/url", url="https://example.org/newsletter")
    sim.tap("Subscribe")
    assert sim.get("/alert/text") == "Fill out every field."
    assert "Subscribe" not in sim.shown()
    sim.tap("Close")
    for name in ("Name", "Email"):
        sim.tap(name)
        sim.type(name.lower())
    sim.tap("Subscribe")
    assert sim.data.safari.submitted_forms == [{"Name": "name", "Email": "email"}]


def test_safari_hides_a_pictures_word_and_reaches_nothing_else(sim):
    sim.post("/url", url="https://example.org/poster")
    assert "HARVEST" in sim.get("/source")
    assert "LANTERN" not in sim.get("/source")
    sim.post("/url", url="https://elsewhere.invalid")
    assert "Cannot Open Page" in sim.shown()
