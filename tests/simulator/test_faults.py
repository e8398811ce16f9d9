from concurrent.futures import ThreadPoolExecutor

import pytest

PATIENCE = 0.05


@pytest.fixture
def icon(sim):
    return sim.centre(sim.find("Notes"))


def in_notes(sim):
    return sim.get("/wda/activeAppInfo")["bundleId"] == "com.apple.mobilenotes"


def test_dead_input_answers_200_until_a_restart(sim, icon):
    sim.phone.inject("dead_input")
    sim.post("/wda/tap", **icon)
    assert not in_notes(sim)
    sim.phone.restart_wda()
    assert sim.refusal("/wda/tap", **icon) == (404, "invalid session id")
    sim.connect()
    sim.post("/wda/tap", **icon)
    assert in_notes(sim)


def test_a_late_action_lands_after_the_client_gave_up(sim, icon):
    sim.phone.inject("late_action", delay_seconds=0.4)
    with pytest.raises(TimeoutError):
        sim.post("/wda/tap", timeout=0.2, **icon)
    assert in_notes(sim)  # this read waits behind the tap


def test_status_and_screenshots_answer_over_a_stuck_queue(sim):
    sim.phone.inject("stuck_queue")
    with pytest.raises(TimeoutError):
        sim.ok("GET", "/wda/activeAppInfo", timeout=PATIENCE)
    assert sim.ok("GET", "/status")["ready"]
    assert sim.get("/screenshot")
    sim.ok("DELETE", sim.session)


def test_a_restart_drops_the_requests_that_were_stuck(sim, icon):
    sim.phone.inject("stuck_queue")
    with ThreadPoolExecutor() as pool:
        tap = pool.submit(sim.post, "/wda/tap", **icon)
        while sim.phone.calls[-1].route != "/wda/tap":
            assert not tap.done()
        sim.phone.restart_wda()
        assert isinstance(tap.exception(), ConnectionError)
    assert sim.phone.foreground == "com.apple.springboard"


def test_a_frozen_phone_answers_nothing_until_its_time_is_up(sim):
    sim.phone.inject("frozen", seconds=0.5)
    with pytest.raises(TimeoutError):
        sim.ok("GET", "/status", timeout=PATIENCE)
    assert sim.ok("GET", "/status")["ready"]


def test_a_slow_source_slows_only_the_source(sim):
    sim.phone.inject("slow_source", delay_seconds=600)
    assert sim.get("/window/size")
    with pytest.raises(TimeoutError):
        sim.ok("GET", "/source", timeout=PATIENCE)


def test_a_dropped_reply_follows_an_action_that_landed(sim, icon):
    sim.phone.inject("dropped_reply")
    with pytest.raises(ConnectionError):
        sim.post("/wda/tap", **icon)
    assert in_notes(sim)
    sim.post("/wda/tap", x=1, y=1)


@pytest.mark.parametrize("kind", ["outage", "crash"])
def test_the_session_is_gone_after_being_down(sim, kind):
    sim.phone.inject(kind)
    with pytest.raises(ConnectionError):
        sim.ok("GET", "/status")
    sim.phone.restart_wda() if kind == "crash" else sim.phone.clear(kind)
    assert sim.refusal("/wda/tap", x=1, y=1) == (404, "invalid session id")


def test_a_session_is_lost_after_the_nth_action(start):
    sim = start(faults=[{"kind": "lost_session", "after_actions": 2}])
    for _ in range(2):
        sim.tree()
        sim.post("/wda/tap", x=1, y=1)
    assert sim.refusal("/wda/tap", x=1, y=1) == (404, "invalid session id")


def test_a_rate_strikes_at_the_same_actions_for_the_same_seed(start):
    def locks(seed):
        sim = start(seed=seed, auto_lock_seconds=-1, faults=[{"kind": "lock", "rate": 0.3}])
        return [sim.post("/wda/unlock") or sim.phone.locked for _ in range(20)]

    assert locks(1) == locks(1) != locks(2)


def test_a_passcode_outlasts_a_restart(sim):
    sim.phone.inject("passcode")
    sim.phone.inject("lock")
    sim.phone.restart_wda()
    assert sim.send("POST", "/wda/unlock")[0] == 500
    assert sim.phone.locked


def test_low_power_mode_forces_30_seconds_until_it_is_switched_off(start):
    sim = start(auto_lock_seconds=-1, faults=[{"kind": "low_power_mode"}])
    sim.open_display_settings()
    row = sim.find("AUTOLOCK", "Cell")
    assert (row["label"], row["isEnabled"]) == ("Auto-Lock, 30 seconds", "0")
    sim.tap("AUTOLOCK")
    assert "Never" not in sim.shown()
    sim.phone.advance(31)
    assert sim.phone.locked
    sim.post("/wda/unlock")
    sim.restart("Preferences")
    sim.tap("com.apple.settings.battery", "POWER_MODE_SPECIFIER_IDENTIFIER")
    sim.flip("LOW_POWER_MODE_IDENTIFIER_SWITCH")
    sim.phone.advance(1000)
    assert not sim.phone.locked


def test_a_policy_takes_never_away(sim):
    sim.phone.inject("no_never")
    sim.open_display_settings()
    sim.tap("AUTOLOCK")
    assert [cell["name"] for cell in sim.nodes("Cell")] == ["30", "60", "120", "180", "240", "300"]
    assert sim.data.settings.auto_lock_seconds == 300


def test_a_system_prompt_takes_the_screen_until_it_is_answered(sim):
    sim.launch("mobilenotes")
    sim.phone.inject("system_prompt", text="Low Battery\n10% remaining", buttons=["Close"])
    assert sim.nodes("Alert")[0]["value"] == "Low Battery#10% remaining"
    assert not in_notes(sim)
    sim.tap("Close")
    assert in_notes(sim)


def test_a_hidden_prompt_swallows_taps_and_shows_only_on_the_alert_routes(sim, icon):
    sim.phone.inject("system_prompt", text="Sign In", hidden=True)
    sim.post("/wda/tap", **icon)
    assert (in_notes(sim), sim.nodes("Alert"), sim.get("/alert/text")) == (False, [], "Sign In")
    assert sim.refusal("/alert/accept", name="Nope") == (400, "invalid element state")
    sim.post("/alert/dismiss", name="Later")
    sim.post("/wda/tap", **icon)
    assert in_notes(sim)


def test_an_offloaded_app_keeps_its_icon_and_does_not_open(sim):
    sim.phone.inject("offloaded_app", app="com.apple.mobilenotes")
    assert sim.refusal("/wda/apps/launch", bundleId="com.apple.mobilenotes") == (400, "invalid argument")
    sim.tap("Notes")
    assert sim.get("/alert/text").startswith("Unable to Install")


def test_bad_captures_spoil_the_tree_and_not_the_phone(sim):
    sim.launch("reminders")
    whole = sim.nodes("Cell")
    sim.phone.inject("truncated_tree")
    assert sim.nodes("Cell") == whole[: len(whole) // 2]
    sim.phone.clear("truncated_tree")
    sim.phone.inject("broken_rects")
    widths = {cell["rect"]["width"] for cell in sim.nodes("Cell")}
    assert {0, 402} < widths
    assert max(widths) > 1e9
    sim.phone.inject("failed_capture")
    assert {node["type"] for node in sim.nodes()} == {"Any"}
    sim.phone.restart_wda()
    assert sim.nodes("Cell") == whole
