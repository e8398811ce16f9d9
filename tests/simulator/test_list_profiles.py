"""Under an iOS profile, lists, Contacts, Reminders and Safari have the shapes that captures show."""

import pydantic
import pytest

from phoneshell_pipeline.simulator import SimulatorSpec


def labels(nodes):
    return [node["label"] for node in nodes]


@pytest.mark.parametrize(("ios", "version"), [(None, "26.4"), (18, "18.3.2"), (27, "27.0.1")])
def test_it_reports_its_version(start, ios, version):
    assert start(ios=ios).ok("GET", "/status")["os"]["version"] == version


@pytest.mark.parametrize(("keys", "message"), [({"ios": 19}, "18, 26, 27"), ({"clock": 13}, "12 or 24")])
def test_a_version_or_clock_that_it_lacks_is_refused(keys, message):
    with pytest.raises(pydantic.ValidationError, match=message):
        SimulatorSpec(**keys)


def test_contacts_has_a_section_index_and_no_vertical_bar(start):
    sim = start(ios=26)
    sim.launch("MobileAddressBook")
    parts = labels(sim.nodes("CollectionView")[0]["children"])
    assert parts[:3] == ["c", "Section index", "Ben Carter"]
    assert parts[-3:] == [None, *["Horizontal scroll bar, 1 page"] * 2]
    assert "Tomas Young" not in sim.shown()
    sim.post("/wda/tap", x=395, y=780)
    assert "Tomas Young" in sim.shown()


def test_add_phone_gives_a_card_a_second_number(start):
    sim = start(ios=26)
    sim.launch("MobileAddressBook")
    sim.tap("Ben Carter", "Edit", "add phone")
    sim.type("555-0100")
    sim.tap("Done")

    def named(name):
        return labels(node for node in sim.nodes() if node["name"] == name)

    assert named("ContactCardHeaderView") == ["CARTER PLUMBING", "Ben Carter"]
    assert named("ContactCardDetailsView")[:3] == ["mobile, (202) 555-0114", "home, 555-0100", "home, ben@example.com"]


def test_a_ticked_reminder_leaves_until_completed_ones_are_shown(start):
    sim = start(ios=26)
    sim.launch("reminders")
    sim.tap("Reminders", kind="StaticText")
    sim.restart("reminders")  # it reopens in the list
    sim.tap("circle")
    assert not [label for label in labels(sim.nodes("Cell")) if "oat milk" in label]
    sim.tap("More", "Show Completed")
    assert {"3 Completed", "Buy oat milk, Completed", "circle.inset.filled"} <= set(labels(sim.nodes()))


def test_the_button_of_a_swiped_row_follows_the_scroll_bars(start):
    sim = start(ios=26)
    sim.launch("reminders")
    sim.tap("Reminders", kind="StaticText")
    sim.swipe_left("Renew passport, Incomplete")
    assert labels(sim.nodes("CollectionView")[0]["children"])[-2:] == ["Vertical scroll bar, 2 pages", "Delete"]
    sim.tap("Delete")
    assert "Renew passport" not in [item.title for item in sim.data.reminders]


def test_a_web_page_is_three_web_views_and_its_address_is_renamed_while_edited(start):
    sim = start(ios=26)
    sim.launch("mobilesafari")
    has_bar = ["Vertical scroll bar, 1 page" in labels(view["children"]) for view in sim.nodes("WebView")]
    assert has_bar == [False, True, False]
    sim.tap("TabBarItemTitle")
    assert sim.find("Address")["name"] == "URL"
