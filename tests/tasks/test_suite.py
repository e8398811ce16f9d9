"""The shipped tasks under many seeds, with no phone."""

from dataclasses import replace

import pytest

from phoneshell_pipeline.authoring.lint import lint
from phoneshell_pipeline.grading import load_checker
from phoneshell_pipeline.probes import fits, key_of
from phoneshell_pipeline.screen import Match
from phoneshell_pipeline.simulator.owner import owners_data
from phoneshell_pipeline.simulator.spec import SimulatorSpec
from phoneshell_pipeline.tasks import Action, ChangeKind, load_catalog
from phoneshell_pipeline.tasks.values import TimeOfDay
from testkit.lab import CHECKOUT

CHECKER = load_checker(CHECKOUT)
CATALOG = load_catalog(CHECKOUT, CHECKER.kinds, CHECKER.probes).whole()
SEEDED = [task for task in CATALOG.tasks.values() if task.params]
SEEDS = range(40)
CARELESS_TURNS = 7
OWNER = owners_data(SimulatorSpec(ios=26))  # it has more rows than the plain phone
OWNERS_ROWS = {
    "alarms": [
        {"time": str(TimeOfDay(alarm.hour * 60 + alarm.minute)), "label": alarm.label} for alarm in OWNER.alarms
    ],
    "contacts": [{"name": f"{contact.first} {contact.last}"} for contact in OWNER.contacts],
    "notes": [{"title": note.text.partition("\n")[0]} for note in OWNER.notes],
    "reminders": [{"title": reminder.title} for reminder in OWNER.reminders],
    "world_clock": [{"city": city} for city in OWNER.cities],
}


def test_every_parameter_has_a_default_so_that_saved_screens_keep_their_verdicts():
    unstated = [(t.id, name) for t in SEEDED for name, p in t.params.items() if p.drawn and p.default is None]
    assert unstated == []


@pytest.mark.parametrize("template", SEEDED, ids=lambda task: task.id)
def test_every_draw_is_a_sound_task(template):
    draws = {CATALOG.draw(template.id, seed, 1) for seed in SEEDS}
    assert len(draws) >= 4
    for task in map(template.bind, draws):
        assert lint(replace(CATALOG, tasks={task.id: task})) == []
        turns = sum(3 if step.action is Action.SET_TIME else 1 for step in task.solution)
        assert turns + CARELESS_TURNS <= task.max_steps, task.drawn

        rows = {name: list(OWNERS_ROWS.get(name, ())) for name in CHECKER.probes}
        for fixture in task.fixtures:
            probe, there = CHECKER.probes[fixture.probe], rows[fixture.probe]
            assert key_of(probe, fixture.row) not in [key_of(probe, row) for row in there], task.drawn
            there.append(fixture.row)
        for check in (check for check in task.checks if check.kind == "state_changed" and not check.negate):
            probe = CHECKER.probes[check.probe]
            key = {name: text for name, text in check.row.items() if name in (probe.key or check.row)}
            named = [row for row in rows[check.probe] if key and fits(probe, row, key, Match(check.match))]
            if check.change is ChangeKind.ADDED:
                assert named == [], task.drawn
            elif key:  # what it changes or removes is one fixture, and never the owner's
                assert len(named) == 1 and named[0] not in OWNERS_ROWS.get(check.probe, ()), task.drawn
