"""`make test-phone`: the driver suite's harmless tests, on the phone of a device file, reported in plain words."""

from contextlib import contextmanager
from pathlib import Path

import pytest

from phoneshell_pipeline.backends.connection import DeviceFile
from phoneshell_pipeline.base.yaml import load
from phoneshell_pipeline.claims import Key
from phoneshell_pipeline.device import health
from phoneshell_pipeline.device.holds import held_by
from phoneshell_pipeline.errors import InputError, RigFault
from phoneshell_pipeline.farm.status import open_phone
from phoneshell_pipeline.project import Project


def pytest_addoption(parser):
    parser.addoption("--phone", type=Path, help="a device file; run only the tests marked `harmless`, on its phone")


def pytest_configure(config):
    config.addinivalue_line("markers", "harmless: changes nothing on a phone, so `make test-phone` runs it on any")
    if config.getoption("phone"):
        config.pluginmanager.register(_PlainReport(), "plain report")


@contextmanager
def _claimed(path):
    """The phone, claimed and verified as for a sweep. The file's project gives `.env` and the claims."""
    path = path.expanduser()  # zsh leaves the ~ in DEVICE=~/lab as it is
    device, folder = load(path, DeviceFile).value, path.resolve().parent
    root = folder.parent if folder.name == "device_pool" else folder
    if not (root / "pipeline.yaml").exists():
        raise InputError(f"{path} is in no project; move it to a project's device_pool/")
    farm = Project.open(root).farm
    key = Key.DEVICE.of(device.name)
    if (borrower := held_by(farm.folder(device.name))) or not (claim := farm.claims.take(key, "make test-phone")):
        raise InputError(f"{borrower or farm.claims.holder(key)} has {device.name}; try again when it is free")
    try:
        with open_phone(farm, device, as_owner=True) as (phone, records):
            info = phone.info()
            health.identify(device, info, records)
            try:
                phone.unlock()
                health.require_no_prompt(phone)
                yield phone, info
            finally:
                phone.close_session()
    finally:
        claim.release()


@pytest.fixture(scope="session")
def named_phone(request):
    report = request.config.pluginmanager.get_plugin("plain report")
    try:
        with _claimed(request.config.getoption("phone")) as (phone, info):
            report.heading = [
                f"{info.kind}, iOS {info.ios_version}, locale {info.locale or 'unknown'}, scale {info.scale:g}, "
                f"through {phone.device.backend} ({info.wda_version})",
                *filter(None, [info.unavailable]),
            ]
            yield phone
    except (InputError, RigFault) as problem:
        advice = problem.reason.policy.advice if isinstance(problem, RigFault) else ""
        report.heading = [str(problem), *[f"Next: {advice}"] * bool(advice)]
        pytest.exit("nothing was tried", 2)


class _PlainReport:
    def __init__(self):
        self.heading, self._results = [], {}

    def pytest_collection_modifyitems(self, items):
        items[:] = [item for item in items if item.get_closest_marker("harmless")]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item, call):
        report = yield
        statement = item.originalname.removeprefix("test_").replace("_", " ")
        if call.excinfo and not self._results.get(statement, ("", ""))[1]:
            verdict = "not tried" if report.skipped else "NOT TRUE"
            why = str(call.excinfo.value).partition("\n")[0][:300] or call.excinfo.typename
            self._results[statement] = verdict, why
        elif call.when == "call":
            self._results[statement] = "true", ""
        return report

    def pytest_terminal_summary(self, terminalreporter):
        for line in ["", *self.heading, ""] if self.heading else []:
            terminalreporter.line(line)
        for statement, (verdict, why) in self._results.items():
            terminalreporter.line(f"{verdict:<11}{statement}" + (f"\n{'':<13}{why}" if why else ""))
