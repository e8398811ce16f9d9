import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from phoneshell_pipeline.backends.forward import forwarded, is_free, last_words, on_spare_port
from phoneshell_pipeline.device import Device
from phoneshell_pipeline.errors import RigFault
from testkit.fake_usb_tool import free_port
from testkit.lab import wait_until
from testkit.phones import phone_for


def by_udid(udid="AAAA", **keys):
    return Device(name=udid.lower(), url=f"http://127.0.0.1:{free_port()}", udid=udid, forward=True, **keys)


def plugged_in(lab, tool, udid, **keys):
    lab.phone(udid)
    tool.plug_in(udid, lab.urls[udid])
    return by_udid(udid, **keys)


def answers(device):
    with suppress(RigFault):
        return phone_for(device).info().name
    return None


def refusal(device):
    with pytest.raises(RigFault) as raised, forwarded(device):
        pass
    return raised.value.detail


def test_the_forward_reaches_the_phone_with_that_udid_and_ends_with_the_block(lab, tool):
    device = plugged_in(lab, tool, "AAAA")
    port = urlsplit(device.url).port
    with forwarded(device) as url:
        assert (url, answers(device)) == (device.url, "AAAA")
    [(pid, arguments)] = tool.runs
    assert arguments == ["usbmux", "forward", str(port), "8100", "--udid", "AAAA"]
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_a_phone_that_asks_for_no_forward_starts_nothing(tool):
    device = by_udid().model_copy(update={"forward": False})
    with forwarded(device) as url:
        assert url == device.url
    assert tool.runs == []
    assert on_spare_port(device) == device


def test_a_forward_that_dies_is_started_again_and_the_other_phones_is_left_alone(lab, tool):
    first, second = plugged_in(lab, tool, "AAAA"), plugged_in(lab, tool, "BBBB")
    with forwarded(first), forwarded(second):
        os.kill(tool.runs[0][0], signal.SIGKILL)
        wait_until(lambda: len(tool.runs) == 3 and answers(first) == "AAAA")
        assert answers(second) == "BBBB"
    assert [arguments[-1] for _, arguments in tool.runs] == ["AAAA", "BBBB", "AAAA"]
    assert is_free(urlsplit(first.url).port)


def test_a_restart_that_fails_is_tried_again(lab, tool):
    device = plugged_in(lab, tool, "AAAA", recovery={"pause_seconds": 0.01})
    with forwarded(device):
        tool.answer("forward", status=1)
        os.kill(tool.runs[0][0], signal.SIGKILL)
        wait_until(lambda: len(tool.runs) > 1)
        tool.forget("forward")
        wait_until(lambda: answers(device))


def test_an_onlooker_gets_a_forward_of_its_own_beside_the_owners(lab, tool):
    device = plugged_in(lab, tool, "AAAA")
    with forwarded(device):
        with forwarded(spare := on_spare_port(device)):
            assert answers(spare) == "AAAA"
        assert answers(device) == "AAAA"


def test_a_missing_tool_says_how_to_install_it(tool):
    tool.program.unlink()
    assert "pipx install pymobiledevice3" in refusal(by_udid())


def test_a_port_that_something_else_has_is_refused_and_left_alone(tool):
    device = by_udid(timeouts={"effect_seconds": 0.01})
    port = urlsplit(device.url).port
    with socket.create_server(("127.0.0.1", port)):
        assert f"port {port} is taken by something else" in refusal(device)
    assert tool.runs == []


def test_a_forward_that_ends_at_once_is_quoted(tool):
    tool.answer("forward", err="Error: No such option: --udid\n", status=2)
    assert "ended with status 2 (Error: No such option: --udid); try `pymobiledevice3 usbmux" in refusal(by_udid())


def test_a_forward_that_never_listens_is_given_up(tool):
    tool.answer("forward", seconds=600)
    assert "did not listen in 0.1 s" in refusal(by_udid(timeouts={"action_seconds": 0.1}))


def test_the_forward_does_not_outlive_a_killed_owner(tool):
    device = by_udid()
    script = (
        "import sys; from phoneshell_pipeline.device import Device; from phoneshell_pipeline.backends import forward\n"
        "with forward.forwarded(Device.model_validate_json(sys.argv[1])): print(flush=True); sys.stdin.read()"
    )
    command = [sys.executable, "-c", script, device.model_dump_json(exclude_unset=True)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        owner.stdout.readline()
        assert not is_free(urlsplit(device.url).port)
        owner.kill()
    with forwarded(device):  # at once, as a resumed sweep would
        assert len(tool.runs) == 2


@pytest.mark.parametrize(
    ("output", "words"),
    [
        (b"throw new Error(x);\nError: no driver\n    at run (a.js:1)\n\nNode.js v20.20.2\n", "Error: no driver"),
        (b"xcodebuild: error: no scheme\n\n** TEST FAILED **\n", "xcodebuild: error: no scheme"),
        (b"\x1b[38;5;103m[Appium]\x1b[0m Port in use\n", "[Appium] Port in use"),
    ],
)
def test_the_line_that_says_what_went_wrong_is_quoted(output, words):
    assert last_words(output) == words
