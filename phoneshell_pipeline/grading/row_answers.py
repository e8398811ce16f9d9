"""The answer that a check expects, worked out from a probe's rows as they were before the agent started."""

from decimal import Decimal

from phoneshell_pipeline.evidence import Phase
from phoneshell_pipeline.grading.answers.expected import Expected, type_of
from phoneshell_pipeline.grading.answers.numbers import NumberType
from phoneshell_pipeline.grading.answers.units import unit_named
from phoneshell_pipeline.grading.view import View
from phoneshell_pipeline.probes import Probe, Row, fits, read_page
from phoneshell_pipeline.screen import Match
from phoneshell_pipeline.tasks import Check

KEYS = ("probe", "row", "match", "field", "sum_of")


class NotKnown(Exception):
    """The rows do not settle what the right answer is."""


def validate(check: Check) -> None:
    """Raise `ValueError` unless the check has a value of its type, or says how to get one from rows."""
    if not check.probe:
        if given := sorted(check.model_dump(include=set(KEYS), exclude_defaults=True)):
            raise ValueError(f"`{given[0]}` describes a probe's rows; add `probe` or remove it")
        Expected.of(check)
    elif check.value or check.accept:
        raise ValueError("the answer comes from the rows of `probe`, so remove `value` and `accept`")
    elif check.field and check.sum_of:
        raise ValueError("give `field` or `sum_of`, not both")
    elif not check.field and check.type != "number":
        raise ValueError("a count or a sum of rows needs `type: number`; for what the rows say, name a `field`")
    type_of(check)


def with_value(check: Check, view: View) -> Check:
    """The check as if the task had stated the value. Raises `NotKnown`."""
    if not (probe := view.state.probes.get(check.probe)):
        raise NotKnown(f'this sweep had no probe "{check.probe}"')
    fitting = [(row, fits(probe, row, check.row, Match(check.match))) for row in _rows_before(probe, view)]
    rows, name = [row for row, fit in fitting if fit], check.field or check.sum_of
    if any(fit is None for _, fit in fitting) or (name and any(name not in row for row in rows)):
        raise NotKnown(f"the list of {probe.name} does not show a field that the check names")
    try:
        value = _value(check, [row.get(name, "") for row in rows])
        stated = Check.model_validate(check.model_dump(exclude_defaults=True, exclude=set(KEYS)) | {"value": value})
        Expected.of(stated)
    except ValueError as error:
        raise NotKnown(f"in {probe.name}, {error}") from None
    return stated


def _value(check: Check, texts: list[str]) -> str | list[str]:
    if check.sum_of:
        numbers = [NumberType().expected(text) for text in texts]
        if len({number.unit for number in numbers} - {None} | ({unit_named(check.unit)} if check.unit else set())) > 1:
            raise ValueError(f'the values of "{check.sum_of}" and the check are not all in one unit')
        return f"{sum((number.number for number in numbers), Decimal()):f}"
    if not check.field:
        return str(len(texts))
    if check.type == "list":
        return texts
    if len(set(texts)) != 1:
        raise ValueError(f'the rows that fit have {len(set(texts))} values of "{check.field}", and the check needs one')
    return texts[0]


def _rows_before(probe: Probe, view: View) -> list[Row]:
    if why := view.state.unproven.get(probe.name):
        raise NotKnown(why)
    evidence, rows = view.evidence, []
    taken = {snapshot.probe: snapshot for snapshot in evidence.snapshots if snapshot.phase is Phase.BEFORE}
    for name, page in probe.pages.items():
        if not (snapshot := taken.get(name)):
            raise NotKnown(f"no snapshot of {name} was taken")
        if not (problem := snapshot.problem):
            reading = read_page(probe, page, [evidence.screen(evidence.frames[n]) for n in snapshot.frames])
            problem = reading.problem
            rows += reading.rows
        if problem:
            raise NotKnown(f"the {name} snapshot is incomplete: {problem}")
    return rows
