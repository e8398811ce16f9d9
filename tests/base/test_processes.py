import sys

from phoneshell_pipeline.base.processes import child
from testkit.lab import wait_until

SLOW_TO_END = """
import os, pathlib, signal, time
if os.fork() == 0:
    signal.signal(signal.SIGTERM, lambda *_: (time.sleep(0.3), pathlib.Path("restored").touch(), os._exit(0)))
    pathlib.Path("ready").touch()
time.sleep(600)
"""


def test_the_grace_is_for_the_whole_group_and_not_only_its_leader(tmp_path):
    with child([sys.executable, "-c", SLOW_TO_END], grace_seconds=20, cwd=tmp_path):
        wait_until((tmp_path / "ready").exists)
    assert (tmp_path / "restored").exists()
