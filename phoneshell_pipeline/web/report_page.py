"""A report as one HTML file, with its charts' coordinates. The template draws them as inline SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil

from phoneshell_pipeline.report import words
from phoneshell_pipeline.report.build import Report
from phoneshell_pipeline.report.sections import Wording
from phoneshell_pipeline.web.pages import render

_MAX_TICKS = 8
_USUAL_SITE = "http://127.0.0.1:3001"
"""Where `review serve` shows attempts unless it is given another port. A file's links lead there."""


@dataclass(frozen=True)
class ChartLine:
    """Coordinates are percentages of the plot, from its top left, so that it stretches and its text does not."""

    name: str
    series: int
    """The agent's place in the table, which gives it one colour in every chart."""
    points: list[tuple[float, float]]


@dataclass(frozen=True)
class Chart:
    lines: list[ChartLine]
    ticks: list[tuple[float, str]]


def render_html(report: Report, served: bool = False, choices: Sequence[str] = ()) -> str:
    """A page that needs no script and no network. `served` adds the review server's links, and a choice of sweeps."""
    return render(
        "report.html",
        served=served,
        choices=choices,
        site="" if served else _USUAL_SITE,
        report=report,
        wording=Wording(report),
        words=words,
        step_chart=_step_chart(report),
        night_chart=_night_chart(report),
    )


def _step_chart(report: Report) -> Chart | None:
    if not (curves := [agent.step_curve for agent in report.agents if agent.step_curve]):
        return None
    longest = max(curve.index(curve[-1]) for curve in curves) + 2  # one turn past the last rise; the rest is flat
    lines = []
    for series, agent in enumerate(report.agents):
        if curve := agent.step_curve:
            points = [_point(0, 0)]
            for k, (before, share) in enumerate(pairwise((0, *curve)), 1):
                if share != before:
                    points += [_point(k / longest, before), _point(k / longest, share)]
            lines.append(ChartLine(Wording(report).name(agent), series, [*points, _point(1, curve[-1])]))
    every = ceil(longest / _MAX_TICKS)
    return Chart(lines, [(100 * k / longest, str(k)) for k in range(0, longest + 1, every)])


def _night_chart(report: Report) -> Chart | None:
    if len(report.sweeps) < 2 or not report.nights:
        return None
    places = {sweep: index / (len(report.sweeps) - 1) for index, sweep in enumerate(report.sweeps)}
    lines = []
    for series, agent in enumerate(report.agents):
        nights = [n for n in report.nights if (n.agent, n.simulated, n.scripted, n.device_kind) == agent.agent_key]
        if points := [_point(places[night.sweep], night.passed / night.scored) for night in nights]:
            lines.append(ChartLine(Wording(report).name(agent), series, points))
    return Chart(lines, [(0, report.sweeps[0]), (100, report.sweeps[-1])])


def _point(across: float, rate: float) -> tuple[float, float]:
    return round(100.0 * across, 2), round(100.0 * (1 - rate), 2)
