"""Driving a phone from a test, and changing what its driver does."""

from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from phoneshell_pipeline.backends.wda import WdaDriver
from phoneshell_pipeline.device import Phone
from phoneshell_pipeline.evidence import Grade
from phoneshell_pipeline.sweep.run import run_in_process


def with_driver(farm, **verbs):
    """A farm whose drivers have these verbs replaced. Each is called with the real verb, then its arguments."""

    @contextmanager
    def connect(device):
        with farm.connect(device) as driver:
            yield _Wrapped(driver, verbs)

    return replace(farm, connect=connect)


def sweep_with_driver(lab, **verbs):
    """As `lab.sweep()`, through `with_driver`."""
    project = lab.project
    context = replace(project.sweeping, farm=with_driver(project.farm, **verbs))
    run_in_process(context, project.freeze_plan("test", project.config.sweep), project.catalog.tasks)
    return project.store.read(Grade, "test")


class _Wrapped:
    def __init__(self, driver, verbs):
        self._driver, self._verbs = driver, verbs

    def __getattr__(self, name):
        real = getattr(self._driver, name)
        return partial(self._verbs[name], real) if name in self._verbs else real


def phone_for(device, **verbs):
    """The phone that answers at the device's `url`, with these verbs replaced as in `with_driver`."""
    driver = WdaDriver(device, device.url)
    return Phone(device, _Wrapped(driver, verbs) if verbs else driver)
