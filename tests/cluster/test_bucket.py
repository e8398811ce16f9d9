"""The store's files in a real S3 server."""

import subprocess
import sys

import pytest

from phoneshell_pipeline.claims import Key
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Store
from phoneshell_pipeline.evidence.files import Files
from testkit.captured_nights import png
from testkit.cluster_farm import Cable

pytestmark = pytest.mark.cluster


@pytest.fixture(autouse=True)
def keys(s3, monkeypatch):
    for name, value in s3.environment.items():
        monkeypatch.setenv(name, value)


def test_a_file_that_is_replaced_by_a_longer_one_while_it_is_read_comes_whole(s3, lab):
    cable, longer = Cable(lab.stack, s3.port), "a longer content"
    address = s3.new_store(cable.port)
    direct, path = address.replace(f":{cable.port}&", f":{s3.port}&"), "control/night/parked/a"
    for content in (b"one", longer.encode(), b"short"):  # a server that has just started is slow to replace a file
        Files(direct).write(path, content)
    script = f"""
from phoneshell_pipeline.evidence.files import Files
files = Files({direct!r})
print(flush=True), input(), files.write({path!r}, b{longer!r})
"""
    writer = subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    lab.stack.enter_context(writer).stdout.readline()

    def replace_before_the_first_get(request):
        if request.startswith(b"GET "):
            cable.before_sending = lambda _: None
            writer.communicate(b"\n")

    cable.before_sending = replace_before_the_first_get
    assert Files(address).read(path) == longer.encode()


def test_a_new_screenshot_takes_two_requests_and_a_known_one_takes_one(s3, lab):
    cable, methods = Cable(lab.stack, s3.port), []
    store = Store(s3.new_store(cable.port))
    assert store.files.names("") == []
    cable.before_sending = lambda data: b" HTTP/1.1\r\n" in data and methods.append(data.split()[0])
    store.put_screenshot(png("home"))
    store.put_screenshot(png("home"))
    assert methods == [b"HEAD", b"PUT", b"HEAD"]


def test_a_bucket_is_not_pruned_during_a_sweep(s3, lab, command):
    lab.configure(store=s3.new_store())
    lab.phone()
    claim = lab.project.claims.take(Key.DEVICE.of("phone-1"), "sweep night")
    with pytest.raises(InputError, match="a bucket cannot be pruned during sweep night"):
        command(lab, "store", "prune", "--yes")
    claim.release()
    assert command(lab, "store", "prune", "--yes")["screenshots"] == 0
