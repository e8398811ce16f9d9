"""How many reads it takes to see that a screen stands still, and which of them pay for visibility."""

import pytest

from phoneshell_pipeline.device import Target, health, verbs
from phoneshell_pipeline.device.apps import SETTINGS
from phoneshell_pipeline.errors import RigFault
from testkit.phones import phone_for


@pytest.fixture
def rig(lab):
    """The simulated phone, a `Phone` for it, and whether each read of the tree had visibility."""
    simulated, reads = lab.phone(), []

    def source(real, visibility):
        reads.append(visibility)
        return real(visibility)

    return simulated, phone_for(lab.project.devices["phone-1"], source=source), reads


def test_only_the_rigs_routine_trusts_one_read_and_only_of_a_screen_that_it_has_seen_still(rig):
    _, phone, reads = rig
    phone.launch(SETTINGS)

    def reads_to_open(row):
        phone.screen()
        reads.clear()
        verbs.tap(phone, Target(row, "Cell"))
        counts = [len(reads)]
        phone.require_two_reads()
        assert phone.screen().title == row
        counts.append(len(reads))
        verbs.press(phone, "back")
        return counts

    with phone.routine():
        assert reads_to_open("Wi-Fi") == [2, 2]
        assert reads_to_open("Wi-Fi") == [1, 2]
    assert reads_to_open("Wi-Fi") == [2, 2]


def test_proving_input_needs_no_visibility_but_aiming_at_the_home_screen_does(rig):
    simulated, phone, reads = rig
    health.prove_input(phone)
    phone.glance()
    assert reads and not any(reads)
    phone.screen()
    assert reads[-1]
    simulated.inject("dead_input")
    with pytest.raises(RigFault, match="dead_input"):
        health.prove_input(phone)


def test_only_a_touch_that_leads_somewhere_shows_that_input_is_alive(rig):
    simulated, phone, _ = rig
    phone.launch(SETTINGS)
    verbs.tap(phone, Target("Wi-Fi", "Cell"))
    assert phone.touch_worked
    simulated.inject("dead_input")
    verbs.press(phone, "back")
    assert not phone.touch_worked
