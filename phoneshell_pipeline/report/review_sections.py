"""The parts of a report that rest on reviewers' labels."""

from collections.abc import Callable, Iterator

from phoneshell_pipeline.errors import plural
from phoneshell_pipeline.evidence.device_kind import DeviceKind
from phoneshell_pipeline.report.benchmark import CheckerErrorRate
from phoneshell_pipeline.report.build import Report
from phoneshell_pipeline.report.corrected import Corrected, SampledErrorRate
from phoneshell_pipeline.report.section import Section
from phoneshell_pipeline.report.words import NOTHING, interval, listed, percent

Mark = Callable[[str, DeviceKind, bool], str]
"""Adds the kind of device and `scripted` to a name, where they tell rows apart."""


def corrected(report: Report, mark: Mark) -> Section:
    title = "Corrected for the checker's mistakes"
    if not (sample := report.sample):
        how = f"`phoneshell-pipeline review sample --sweep {report.sweep} --size 100` draws one."
        return Section(title, lines=[f"Unknown: it needs a random sample of labels. {how}"] if report.scored else [])
    rows, reasons = [], dict[str, list[str]]()
    for agent, found in zip(report.agents, report.corrected, strict=True):
        name = mark(agent.agent, agent.device_kind, agent.scripted)
        if isinstance(found, Corrected):
            rates = percent(agent.pass_rate), percent(found.rate), interval(found.low, found.high)
            more = f"{found.labels_to_halve:,}" if found.labels_to_halve else NOTHING
            rows.append([name, *rates, f"{found.labels:,}", more])
        else:
            reasons.setdefault(found, []).append(name)
    lines = [f"Labelled: {sample.labelled:,} of {plural(sample.drawn, 'drawn attempt')}."]
    if sample.out_of_turn:
        lines.append(
            f"Of those, {sample.out_of_turn:,} came after a draw that has no label yet. Until it has, they count only "
            "for themselves."
        )
    lines += [f"No corrected rate for {listed(names)}: {reason}." for reason, names in reasons.items()]
    return Section(
        title,
        ["Agent", "Graded", "Corrected", "95% interval", "Labels", "More to halve it"],
        rows,
        lines=lines,
        method="The rate that labelling every attempt would give: a stratified (Horvitz-Thompson) estimate from the "
        "random sample. The interval covers sampling error, and not the choice of tasks.",
        whole=True,
    )


def checker(report: Report, mark: Mark) -> Section:
    """The sample's estimate where there is one, and else the plain count of the labels."""
    sampled = {(each.outcome, each.device_kind) for each in report.sampled_errors}
    counted = [each for each in report.checker_errors if (each.outcome, each.device_kind) not in sampled]

    def row(each: SampledErrorRate | CheckerErrorRate, source: str, labels: int) -> list[str]:
        figures = f"{labels:,} of {each.graded:,}", percent(each.rate), interval(each.low, each.high)
        return [mark(each.outcome.upper(), each.device_kind, False), source, *figures]

    rows = [row(each, "random sample", each.labels) for each in report.sampled_errors]
    rows += [row(each, f"all labels, {each.wrong:,} wrong", each.labelled) for each in counted]
    lines = [] if rows or not report.scored else ["Unknown: no PASS or FAIL has a label yet."]
    if any(each.labelled < each.graded for each in counted):
        lines.append("The review queue puts likely mistakes first, so a count of all labels overstates this rate.")
    headers = ["Verdict", "From", "Labelled", "Wrong", "95% interval"]
    return Section("How often the checker is wrong", headers, rows, (0, 1), [*lines, *_since(report)])


def _since(report: Report) -> Iterator[str]:
    if report.sampled_errors and report.sample and (flipped := report.sample.flipped):
        yield (
            f"The sample describes the verdicts as they were drawn, and a re-grade has since changed {flipped:,}. "
            "To measure today's checks, sample a later sweep."
        )
    if report.mended:
        yield f"A re-grade has since corrected {plural(report.mended, 'verdict')} that labels disputed."
    if report.diagnoses:
        yield f"Diagnoses: {', '.join(f'{name} {count}' for name, count in report.diagnoses.items())}."
