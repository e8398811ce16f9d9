"""Clock: World Clock, Alarms, Stopwatch and Timers."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial

from phoneshell_pipeline.simulator import rows
from phoneshell_pipeline.simulator.app import App, matches, moment, time_of_day
from phoneshell_pipeline.simulator.controls import Button, Wheel, switch, text
from phoneshell_pipeline.simulator.data import Alarm, Stopwatch, Timer, discard
from phoneshell_pipeline.simulator.node import Action, Area, Input, Node, Ref
from phoneshell_pipeline.simulator.page import Page
from phoneshell_pipeline.simulator.rows import Row

DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
HOURS_AHEAD = {
    "Amsterdam": 9,
    "Berlin": 9,
    "Cairo": 10,
    "Chicago": 2,
    "Cupertino": 0,
    "Dubai": 11,
    "Honolulu": -3,
    "Lisbon": 8,
    "London": 8,
    "Nairobi": 10,
    "New York": 3,
    "Paris": 9,
    "San Jose": 0,
    "San Juan": 3,
    "Seoul": 16,
    "Singapore": 15,
    "Sydney": 18,
    "Tokyo": 16,
    "Toronto": 3,
}
ALARM_HOURS = [f"{hour or 12} o’clock" for hour in range(12)]
ALARM_HOURS_24 = [f"{hour:02} o’clock" for hour in range(24)]
ALARM_MINUTES = [f"{minute:02} minutes" for minute in range(60)]
TIMER_WHEELS = {
    "timer_hours": [f"{hour} hour{'s' * (hour != 1)}" for hour in range(24)],
    "timer_minutes": [f"{minute} min" for minute in range(60)],
    "timer_seconds": [f"{second} sec" for second in range(60)],
}


def _repeats(days: tuple[int, ...]) -> str:
    named = {(): "Never", (0, 1, 2, 3, 4): "Weekdays", (5, 6): "Weekends", tuple(range(7)): "Every day"}
    if len(days) == 1:
        return f"Every {DAYS[days[0]]}"
    return named.get(days) or " ".join(DAYS[day][:3] for day in days)


def _countdown(seconds: float) -> str:
    minutes, second = divmod(math.ceil(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes:02}:{second:02}"


def _lap_time(seconds: float) -> str:
    return f"{_countdown(int(seconds))}.{int(seconds * 100) % 100:02}"


def _go(label: str, tap: Action | None) -> Button:
    return Button(label, tap, colour="green", fill="0b2e16")


@dataclass
class _AlarmDraft:
    """An alarm on its sheet, as the wheels hold it."""

    alarm: Alarm
    hour: int
    afternoon: int
    hours: int
    """12, or 24 on a sheet that has no wheel for AM and PM."""


class Clock(App):
    bundle_id = "com.apple.mobiletimer"
    name = "Clock"
    colour = "1c1c1e"
    always_dark = True

    def ticks(self) -> Hashable:
        tab, now = self.data.remembered.clock_tab, self.system.now()
        if tab == "Stopwatch" and self.data.stopwatch.started_at is not None:
            return now
        return tuple(math.ceil(self._left(timer)) for timer in self.data.timers) if tab == "Timers" else None

    def first_page(self) -> Page:
        tabs = {
            "World Clock": self._world,
            "Alarms": self._alarms,
            "Stopwatch": self._stopwatch,
            "Timers": self._timers,
        }
        chosen = self.data.remembered.clock_tab
        page = tabs[chosen]()
        page.tabs, page.grouped = [(tab, tab == chosen, partial(self._show, tab)) for tab in tabs], False
        return page

    def _show(self, tab: str) -> None:
        self.data.remembered.clock_tab, self.view.scroll = tab, 0

    def _world(self) -> Page:
        def city(name: str) -> Row:
            ahead, now = HOURS_AHEAD.get(name, 0), self.system.now()
            there = moment(now + 3600 * ahead)
            day = {-1: "Yesterday", 0: "Today", 1: "Tomorrow"}[(there.date() - moment(now).date()).days]
            row = rows.cell(name, time_of_day(there, self.hours), subtitle=f"{day}, {ahead:+}HRS")
            return row.deletable(name, partial(self.data.cities.remove, name), self.profile.clock_delete)

        add = Button(
            "Add", partial(self.push, self._cities, sheet=True, left=partial(setattr, self, "query", "")), "plus"
        )
        return Page("World Clock", [city(name) for name in self.data.cities], right=[add], large=True)

    def _cities(self) -> Page:
        def add(name: str) -> None:
            if name not in self.data.cities:
                self.data.cities.append(name)
            self.pop()

        found = [rows.cell(c, tap=partial(add, c), checked=False) for c in HOURS_AHEAD if matches(self.query, c)]
        cancel = Button("Cancel", self.pop, "close")
        return Page("Choose a City", found, cancel, bottom=self.search_bar()[:1], grouped=False)

    def _alarms(self) -> Page:
        alarms, word = self.data.alarms, self.profile.clock_delete
        listed = [
            Row(92, partial(self._alarm_cell, alarm)).deletable(alarm, partial(discard, alarms, alarm), word)
            for alarm in sorted(alarms, key=lambda alarm: (alarm.hour, alarm.minute))
        ]
        empty = [rows.paragraph("No Alarms", 22, "faint", centre=True)]
        return Page("Alarms", listed or empty, right=[Button("Add", partial(self._edit, None), "plus")], large=True)

    def _alarm_cell(self, alarm: Alarm, rect: Area) -> Node:
        time = time_of_day(moment(0).replace(hour=alarm.hour, minute=alarm.minute), self.hours).replace(" ", "")
        detail = f"{alarm.label}, {_repeats(alarm.repeat)}" if alarm.repeat else alarm.label
        colour, label = "text" if alarm.enabled else "faint", f"{time}, {detail}"
        parts = [
            text(time, rect.x + 16, rect.y + 6, 44, colour),
            text(detail, rect.x + 16, rect.y + 62, 15, colour, room=290),
            switch(Ref(alarm, "enabled"), rect._replace(y=rect.y - self.profile.alarm_switch_rise), label),
        ]
        return Node("Cell", rect, label, children=parts, traits="Button", tap=partial(self._edit, alarm))

    def _edit(self, original: Alarm | None) -> None:
        now = moment(self.system.now())
        alarm = replace(original) if original else Alarm(now.hour, now.minute)
        alarm.label = "" if alarm.label == "Alarm" else alarm.label
        afternoon, hour = divmod(alarm.hour, self.hours)
        self.push(partial(self._sheet, _AlarmDraft(alarm, hour, afternoon, self.hours), original), sheet=True)

    def _sheet(self, draft: _AlarmDraft, original: Alarm | None) -> Page:
        alarm = draft.alarm

        def save() -> None:
            hour, label = draft.hour + 12 * draft.afternoon, alarm.label.strip() or "Alarm"
            saved = replace(alarm, hour=hour, label=label, enabled=True)
            if original:
                vars(original).update(vars(saved))
            else:
                self.data.alarms.append(saved)
            self.pop()

        def delete() -> None:
            assert original
            discard(self.data.alarms, original)
            self.pop()

        wheel, twelve = partial(Wheel, takes=self.profile.wheels_take), draft.hours == 12
        name = Input(Ref(alarm, "label"), "Alarm", self.profile.alarm_label_field, return_key="done")
        listed = [
            rows.picker(
                wheel(Ref(draft, "hour"), ALARM_HOURS if twelve else ALARM_HOURS_24, wraps=True),
                wheel(Ref(alarm, "minute"), ALARM_MINUTES, wraps=True),
                *([wheel(Ref(draft, "afternoon"), ("AM", "PM"))] if twelve else []),
            ),
            rows.cell("Repeat", _repeats(alarm.repeat), partial(self.push, partial(self._days, alarm))),
            rows.entry(name, "Label"),
            rows.cell("Sound", "Radial"),
            rows.toggle("Snooze", Ref(alarm, "snooze")),
        ]
        if original:
            listed += [rows.gap(), rows.cell("Delete Alarm", tap=delete, colour="red")]
        title = "Edit Alarm" if original else "Add Alarm"
        return Page(
            title, listed, Button("Cancel", self.pop), [Button(self.profile.alarm_confirm, save, colour="tint")]
        )

    def _days(self, alarm: Alarm) -> Page:
        def flip(day: int) -> None:
            alarm.repeat = tuple(sorted(set(alarm.repeat) ^ {day}))

        days = [rows.cell(f"Every {DAYS[d]}", tap=partial(flip, d), checked=d in alarm.repeat) for d in (6, *range(6))]
        return Page("Repeat", [rows.gap(), *days])

    def _stopwatch(self) -> Page:
        watch, now = self.data.stopwatch, self.system.now

        def elapsed() -> float:
            return watch.banked_seconds + (0 if watch.started_at is None else now() - watch.started_at)

        def stop() -> None:
            watch.banked_seconds, watch.started_at = elapsed(), None

        if watch.started_at is None:
            reset = Button("Reset", partial(setattr, self.data, "stopwatch", Stopwatch()))
            left = reset if watch.banked_seconds else Button("Lap", None)
            right = _go("Start", lambda: setattr(watch, "started_at", now()))
        else:
            left = Button("Lap", lambda: watch.laps.append(elapsed() - sum(watch.laps)))
            right = Button("Stop", stop, colour="red", fill="3a0f0c")
        laps = [rows.cell(f"Lap {number}", _lap_time(lap)) for number, lap in enumerate(watch.laps, 1)]
        face = rows.paragraph(_lap_time(elapsed()), 60, centre=True)
        return Page("", [rows.gap(90), face, rows.gap(60), rows.button_pair(left, right), *reversed(laps)])

    def _left(self, timer: Timer) -> float:
        return max(0, timer.ends_at - (self.system.now() if timer.paused_at is None else timer.paused_at))

    def _timers(self) -> Page:
        running = [row for timer in self.data.timers for row in self._running(timer)]
        return Page("Timers", running or self._dial(), large=True)

    def _dial(self) -> list[Row]:
        dial = self.data.remembered
        seconds = 3600 * dial.timer_hours + 60 * dial.timer_minutes + dial.timer_seconds

        def start() -> None:
            self.data.timers.append(Timer(seconds, self.system.now() + seconds))

        wheel = partial(Wheel, shows_unit=True, takes=self.profile.wheels_take)
        return [
            rows.picker(*(wheel(Ref(dial, name), values) for name, values in TIMER_WHEELS.items())),
            rows.button_pair(Button("Cancel", None), _go("Start", start if seconds else None)),
            rows.cell("When Timer Ends", "Radial"),
        ]

    def _running(self, timer: Timer) -> list[Row]:
        def pause() -> None:
            timer.paused_at = self.system.now()

        def resume() -> None:
            timer.ends_at, timer.paused_at = self.system.now() + self._left(timer), None

        parts = ((timer.seconds // 3600, "hr"), (timer.seconds // 60 % 60, "min"), (timer.seconds % 60, "sec"))
        length = ", ".join(f"{count} {unit}" for count, unit in parts if count)
        shown = _countdown(self._left(timer))

        def face(rect: Area) -> Node:
            lines = [
                text(shown, rect.centre[0], rect.y + 50, 72, align=0.5),
                text(length, rect.centre[0], rect.y + 146, 19, "faint", align=0.5),
            ]
            return Node("Cell", rect, f"{shown}, {length}", children=lines)

        right = Button("Pause", pause, colour="orange") if timer.paused_at is None else _go("Resume", resume)
        cancel = Button("Cancel", partial(discard, self.data.timers, timer))
        return [Row(216, face, card=False), rows.button_pair(cancel, right)]
