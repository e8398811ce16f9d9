from dataclasses import replace

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.cluster.stall import StallWatch
from phoneshell_pipeline.evidence import DeviceNote, DeviceStatus

BUSY = DeviceNote(sweep="night", device="a", noted_at=now(), status=DeviceStatus.WORKING, doing="about with idle")


def after_the_limit(before, after, idle_steps=()):
    watch = StallWatch(0)
    assert not watch.stuck(before, idle_steps)
    return watch.stuck(after, idle_steps)


def test_a_phone_that_stays_at_one_thing_is_stuck_and_one_that_moves_on_is_not():
    assert after_the_limit([BUSY], [BUSY]) == 'a has been at "about with idle" for over 0 s'
    assert not after_the_limit([BUSY], [replace(BUSY, noted_at=now())])


def test_waiting_for_others_has_no_limit():
    notes = [replace(BUSY, doing="waiting for work"), replace(BUSY, status=DeviceStatus.QUARANTINED)]
    assert not after_the_limit(notes, notes)


def test_a_step_that_never_reaches_its_phones_is_stuck():
    assert after_the_limit([], [], ["step"]).startswith("a step has neither begun nor ended")
