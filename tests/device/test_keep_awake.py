import re

import pytest

from phoneshell_pipeline.device import ActionFailed, KeepAwake
from phoneshell_pipeline.evidence import DeviceNote
from testkit.phones import phone_for


def keep_awake(lab):
    return KeepAwake(phone_for(lab.project.devices["phone-1"]), lab.project.farm.folder("phone-1"))


@pytest.mark.parametrize("language", ["en", "de"])
def test_never_is_set_and_the_owners_value_comes_back(lab, language):
    phone = lab.phone(auto_lock_seconds=120, language=language)
    keep_awake(lab).hold()
    assert phone.data.settings.auto_lock_seconds == -1
    keep_awake(lab).restore()
    assert phone.data.settings.auto_lock_seconds == 120
    assert not keep_awake(lab).owed


def test_labels_serve_where_identifiers_differ(lab):
    def renamed(source, visibility):
        return re.sub(r'"(com\.apple\.settings\.displayAndBrightness|AUTOLOCK|-1)"', '"other"', source(visibility))

    simulated = lab.phone(language="de")
    phone = phone_for(lab.project.devices["phone-1"], source=renamed)
    KeepAwake(phone, lab.project.farm.folder("phone-1")).hold()
    assert simulated.data.settings.auto_lock_seconds == -1


def test_after_a_kill_never_is_not_mistaken_for_the_owners_value(lab):
    phone = lab.phone(auto_lock_seconds=60)
    keep_awake(lab).hold()
    keep_awake(lab).hold()
    keep_awake(lab).restore()
    assert phone.data.settings.auto_lock_seconds == 60


def test_an_owner_who_chose_never_keeps_it(lab):
    phone = lab.phone(auto_lock_seconds=-1)
    keep_awake(lab).hold()
    assert not keep_awake(lab).owed
    assert phone.data.settings.auto_lock_seconds == -1


@pytest.mark.parametrize(("fault", "why"), [("low_power_mode", "Low Power Mode"), ("no_never", "offers no Never")])
@pytest.mark.slow
def test_where_it_cannot_be_applied_the_sweep_says_why_and_carries_on(lab, fault, why):
    phone = lab.phone(faults=[{"kind": fault}])
    lab.task()
    with pytest.raises(ActionFailed, match=why):
        keep_awake(lab).hold()
    assert [grade.outcome for grade in lab.sweep()] == ["pass"]
    assert why in lab.store.read(DeviceNote, "test")[0].needs[0]
    assert phone.data.settings.auto_lock_seconds == 30


@pytest.mark.parametrize(("held_awake", "expected"), [(True, ("pass", "")), (False, ("error", "screen_locked"))])
@pytest.mark.slow
def test_an_agent_that_thinks_for_90_seconds_on_a_phone_that_locks_after_30(lab, on_turn, held_awake, expected):
    phone = lab.phone(device={"keep_awake": held_awake})
    lab.task()
    on_turn(2, lambda: phone.advance(90), every_try=True)
    (grade,) = lab.sweep(tries=2)
    assert (grade.outcome, grade.reason) == expected
    assert phone.data.settings.auto_lock_seconds == 30


def test_auto_lock_comes_back_after_an_exception_of_our_own(lab, monkeypatch):
    phone = lab.phone()
    lab.task()

    def broken(*_):
        assert phone.data.settings.auto_lock_seconds == -1
        raise ZeroDivisionError

    monkeypatch.setattr("phoneshell_pipeline.evidence.journal.Journal.commit", broken)
    lab.sweep()
    assert "ZeroDivisionError" in lab.store.read(DeviceNote, "test")[0].needs[0]
    assert phone.data.settings.auto_lock_seconds == 30
