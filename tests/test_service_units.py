"""The service units that the manual gives, read by the programs' own parsers."""

import plistlib
import re
import shutil
import subprocess

import pytest

from testkit.lab import CHECKOUT


def unit(language):
    page = (CHECKOUT / "docs" / "service.md").read_text(encoding="utf-8")
    return re.search(rf"^```{language}\n(.*?)^```", page, re.M | re.S)[1]


def test_the_launchd_unit_keeps_ui_alive_and_lets_it_give_the_phones_back():
    plist = plistlib.loads(unit("xml").encode())
    assert (plist["ProgramArguments"][1:], plist["KeepAlive"], plist["ExitTimeOut"]) == (["ui"], True, 300)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_its_unit(tmp_path):
    path = tmp_path / "phoneshell.service"
    path.write_text(re.sub(r"(?<=ExecStart=)\S+", shutil.which("true"), unit("ini")), encoding="utf-8")
    verified = subprocess.run(["systemd-analyze", "verify", path], capture_output=True, text=True)
    assert verified.returncode == 0 and path.name not in verified.stderr, verified.stderr
