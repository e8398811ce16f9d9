import re
import socket

import pytest

from phoneshell_pipeline.backends import discover
from phoneshell_pipeline.errors import RigFault
from phoneshell_pipeline.farm.status import open_phone
from testkit.lab import free_port

FIRST, SECOND = "00008140-000A11111111111E", "00008140-000A22222222222E"


def enrol(lab, **options):
    project = lab.project
    folders = (project.root / "device_pool", project.farm.folder(""))
    return discover.enrol(discover.find_devices()[0], project.devices, *folders, **options)


def fault(**options):
    with pytest.raises(RigFault) as raised:
        discover.attached(**options)
    return raised.value


def test_each_new_phone_gets_a_file_that_loads_with_a_port_of_its_own(lab, tool):
    tool.lists(FIRST, SECOND, FIRST)
    enrol(lab)
    devices = lab.project.devices
    assert {name: (d.udid, d.forward) for name, d in devices.items()} == {
        "iphone-01": (FIRST, True),
        "iphone-02": (SECOND, True),
    }
    assert len({device.url for device in devices.values()}) == 2
    assert [arguments[:2] for _, arguments in tool.runs] == [["usbmux", "list"], ["apps", "list"], ["apps", "list"]]


def test_a_known_phone_is_not_doubled_however_its_udid_is_spelt(lab, tool):
    mine = lab.write(
        "device_pool/a.yaml", f"name: rack\nurl: http://127.0.0.1:1\nudid: {FIRST.replace('-', '').lower()}"
    )
    tool.lists(FIRST)
    assert [(phone.name, phone.new) for phone in enrol(lab)] == [("rack", False)]
    assert list(mine.parent.iterdir()) == [mine]


def test_no_name_file_or_memory_of_another_phone_is_taken_over(lab, tool):
    files = [
        lab.write("device_pool/other.yaml", {"name": "iphone-01", "simulated": True}),
        lab.write("device_pool/iPhone-02.yaml", {"name": "mine", "simulated": True}),
        lab.write("var/devices/iphone-03/identity", "a phone that has left"),
    ]
    before = [path.read_bytes() for path in files]
    tool.lists(FIRST)
    assert [phone.name for phone in enrol(lab)] == ["iphone-04"]
    assert [path.read_bytes() for path in files] == before


def test_a_port_in_use_or_in_another_file_is_passed_over(lab, tool, monkeypatch):
    tool.lists(FIRST)
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        monkeypatch.setattr(discover, "FIRST_PORT", port)
        lab.write("device_pool/a.yaml", {"name": "a", "url": f"http://localhost:{port + 1}"})
        assert int(enrol(lab)[0].url.rpartition(":")[2]) > port + 1


def test_a_phones_own_name_stays_a_comment(lab, tool):
    tool.lists("12345678", DeviceName="Zoë’s\nrestart: [false]\u2028tags: [x]", ProductVersion=None)
    enrol(lab)
    [device] = lab.project.devices.values()
    assert (device.udid, device.restart, device.tags) == ("12345678", (), ())


def test_a_dry_run_writes_nothing(lab, tool):
    tool.lists(FIRST)
    assert enrol(lab, write=False)[0].new
    assert not lab.project.devices


def test_one_phone_that_fails_the_full_list_does_not_hide_the_others(tool):
    tool.answer("list", err="ERROR Connection was terminated abruptly", status=1)
    tool.answer("simple", f'["{FIRST}", "{SECOND}"]')
    assert [phone.udid for phone in discover.attached()] == [FIRST, SECOND]


@pytest.mark.parametrize("output", ["", "Usage: pymobiledevice3", "{}", "null", "[1]", '[{"UDID": "A"}]', '["--help"]'])
def test_output_that_is_not_a_list_of_phones_is_never_taken_for_no_phones(tool, output):
    tool.answer("list", output)
    assert fault().reason == "unreadable_list"


@pytest.mark.parametrize("status", [0, 1])
def test_a_tool_that_fails_is_quoted(tool, status):
    log = "09:00 host cli[7] ERROR Failed to connect to usbmuxd socket\n09:00 host cli[7] INFO Run again with -v\n"
    for command in ("list", "simple"):
        tool.answer(command, err=log, status=status)
    assert "failed (Failed to connect to usbmuxd socket); check that usbmuxd is running" in fault().detail


def test_a_tool_that_hangs_is_ended(tool):
    for command in ("list", "simple"):
        tool.answer(command, seconds=600)
    assert "gave no answer" in fault(timeout_seconds=0.05).detail


def reach(lab, name):
    farm = lab.project.farm
    with open_phone(farm, farm.devices[name], as_owner=True) as (phone, _):
        return phone.info().name


def behind(lab, tool, udid):
    lab.phone(udid)
    (lab.root / f"device_pool/{udid}.yaml").unlink()
    tool.plug_in(udid, lab.urls[udid])


@pytest.fixture
def spare_ports(monkeypatch):
    monkeypatch.setattr(discover, "FIRST_PORT", free_port())


@pytest.mark.slow
def test_the_runner_of_a_new_phone_mounts_ends_the_old_wda_and_starts_the_one_that_is_installed(lab, tool, spare_ports):
    tool.lists(FIRST)
    tool.has_wda("com.me.WebDriverAgentRunner.xctrunner")
    tool.answer("auto-mount", err="ERROR DeveloperDiskImage already mounted", status=1)
    behind(lab, tool, FIRST)
    assert enrol(lab)[0].note == ""
    assert reach(lab, "iphone-01") == FIRST
    app = "com.me.WebDriverAgentRunner.xctrunner"
    assert [" ".join(arguments) for _, arguments in tool.runs[-3:]] == [
        f"mounter auto-mount --udid {FIRST}",
        f"developer dvt pkill --bundle {app} --udid {FIRST}",
        f"developer dvt xcuitest {app} --env USE_PORT=8100 --env USE_IP=127.0.0.1 --udid {FIRST}",
    ]


@pytest.mark.parametrize(
    ("apps", "why"),
    [((), "not installed"), (("a b",), "not installed"), (("a.xctrunner", "b.xctrunner"), "a.xctrunner, b.xctrunner")],
)
def test_a_runner_is_never_guessed(lab, tool, apps, why):
    tool.lists(FIRST)
    tool.has_wda(*apps)
    assert why in enrol(lab)[0].note
    assert lab.project.devices["iphone-01"].runner == ()


@pytest.mark.slow
def test_booted_simulators_are_found_without_the_usb_tool_and_never_share_a_port(lab, tool, spare_ports):
    tool.install_xcrun()
    for udids in (["A1"], ["A1", "B2", "C3"]):
        tool.boots(*udids)
        found = enrol(lab)
    assert [(each.name, each.new, each.device_kind) for each in found] == [
        (f"xcode-0{number}", number > 1, "xcode_simulator") for number in (1, 2, 3)
    ]
    assert found[0].description == "iPhone 17, Xcode Simulator, iOS 26.3"
    devices = lab.project.devices.values()
    assert len({port for device in devices for port in re.findall(r"PORT=(\d+)", device.runner[-1])}) == 6
    behind(lab, tool, "B2")
    assert reach(lab, "xcode-02") == "B2"


@pytest.mark.parametrize(
    ("reply", "why"),
    [({"err": 'xcrun: error: unable to find utility "simctl"', "status": 72}, "unable to find"), ({}, "no list")],
)
def test_an_xcrun_that_fails_is_never_taken_for_no_simulators(tool, reply, why):
    tool.install_xcrun()
    tool.answer("list", **reply)
    found, (_, failure) = discover.find_devices()
    assert not found and why in failure.detail
