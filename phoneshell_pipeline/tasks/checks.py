"""A check as a task file states it. What each kind means is in `grading`."""

from collections.abc import Mapping
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Any, Literal, Protocol, Self

import pydantic

from phoneshell_pipeline.base.yaml import FreeForm, Keyword, Model, keyword
from phoneshell_pipeline.errors import unknown_name_message
from phoneshell_pipeline.screen import compile_pattern


class ChangeKind(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"


class KnownProbe(Protocol):
    """What loading needs to know about a probe. Each method raises `ValueError` for a row that it cannot have."""

    def check_row(self, row: dict[str, str], literal: bool) -> None: ...
    def check_fixture(self, row: dict[str, str]) -> None: ...


def known_probe(name: str, info: pydantic.ValidationInfo) -> KnownProbe | None:
    """The probe of this name. None if the caller supplied no probes, as for a stored task."""
    probes: Mapping[str, KnownProbe] | None = (info.context or {}).get("probes")
    if probes is not None and name and name not in probes:
        raise ValueError(unknown_name_message("probe", name, probes))
    return probes.get(name) if probes else None


def _names_a_probe(name: str, info: pydantic.ValidationInfo) -> str:
    known_probe(name, info)
    return name


def _describes_its_rows(row: dict[str, str], info: pydantic.ValidationInfo) -> dict[str, str]:
    literal = info.data.get("match") != "regex"
    for pattern in () if literal else row.values():
        compile_pattern(pattern)
    if probe := known_probe(info.data.get("probe", ""), info):
        probe.check_row(row, literal)
    return row


def _names_a_field(name: str, info: pydantic.ValidationInfo) -> str:
    if name and (probe := known_probe(info.data.get("probe", ""), info)):
        probe.check_row({name: ""}, literal=False)
    return name


FieldName = Annotated[str, pydantic.AfterValidator(_names_a_field)]
ProbeName = Annotated[str, pydantic.AfterValidator(_names_a_probe)]
WantedRow = Annotated[dict[str, str], pydantic.AfterValidator(_describes_its_rows)]
"""A field of this type must come after `probe` and `match` in its model, since its validator reads them."""


def _one_on_each_line(value: Any, info: pydantic.ValidationInfo) -> Any:
    """`answer_is` takes a list for a value, and keeps it as lines of text."""
    if info.data.get("kind") != "answer_is":
        return value
    if isinstance(value, list | tuple) and all(isinstance(item, str | int | float) for item in value):
        return "".join(f"{item}\n" for item in value) or "none"
    return str(value) if isinstance(value, int | float) else value


def _as_several(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


ItemType = Literal["number", "time", "date", "duration", "phone", "text"]
WantedValue = Annotated[str, pydantic.BeforeValidator(_one_on_each_line, json_schema_input_type=str | list[str])]
Alternatives = Annotated[
    tuple[WantedValue, ...], pydantic.BeforeValidator(_as_several, json_schema_input_type=str | list[str | list[str]])
]


def value_in_words(value: Any) -> str:
    """A value as a person would write it. A row becomes `title "Rent" and completed "no"`."""
    match value:
        case str():
            return '"' + ", ".join(value.splitlines()) + '"'
        case dict() if value:
            parts = [f"{name} {_nested_in_words(item)}" for name, item in value.items()]
            return " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))
        case list() if value:
            return ", ".join(map(_nested_in_words, value))
        case dict() | list() | None:
            return "none"
    return str(value).lower()


def _nested_in_words(value: Any) -> str:
    return f"({value_in_words(value)})" if value and isinstance(value, dict | list) else value_in_words(value)


class Check(Model):
    """One assertion about an attempt."""

    kind: Annotated[str, Keyword]
    text: str = ""
    value: WantedValue = ""
    app: str = ""
    negate: bool = False
    """Swaps true and false. An unknown check stays unknown."""
    note: str = ""
    weight: pydantic.PositiveFloat = 1.0
    """The check's share of `score`, the partial credit."""
    match: Annotated[Literal["contains", "word", "exact", "regex", "number"], Keyword] = "contains"
    """How `text` (for `element_value`: `value`) is compared."""
    element: str = ""
    """Only elements of this type, such as `Button`."""
    selected: bool | None = None
    """Only elements that are, or are not, selected."""
    page: str = ""
    """Only on the page with this title."""
    in_field: bool | None = None
    """Only text that is, or is not, inside a text field."""
    probe: ProbeName = ""
    """For `state_changed` and `answer_is`: the probe whose rows are read."""
    change: Annotated[ChangeKind, Keyword] | None = None
    row: WantedRow = pydantic.Field(default_factory=dict)
    """With `probe`: the fields that a row must have."""
    count: pydantic.NonNegativeInt | None = None
    """For `state_changed` and `tapped`: exactly how many changes or taps there must be."""
    type: Annotated[Literal[ItemType, "list"], Keyword] = "text"
    """For `answer_is`: what sort of value the answer is."""
    tolerance: Annotated[str, pydantic.Field(coerce_numbers_to_str=True)] = ""
    """How far off the answer may be: `0.01` or `2%` for a number, and otherwise `5 min` or `1 day`."""
    unit: str = ""
    """What a number or a duration counts, such as `MB`. The agent is told, and other units are converted."""
    accept: Alternatives = ()
    """Other values that are right too."""
    of: Annotated[ItemType, Keyword] = "text"
    """The type of a list's items."""
    ordered: bool = False
    """A list must be in the order of `value`."""
    field: FieldName = ""
    """For `answer_is` with a `probe`: the answer is this field of the rows that fit. Without it, their count."""
    sum_of: FieldName = ""
    """For `answer_is` with a `probe`: the answer is the sum of this field."""
    options: FreeForm = pydantic.Field(default_factory=dict)
    """Anything else that a custom kind needs."""

    @pydantic.model_validator(mode="before")
    @classmethod
    def _read_spelling(cls, data: Any, info: pydantic.ValidationInfo) -> Any:
        if not isinstance(data, dict):
            raise ValueError('a check is a mapping, such as "- element_exists: General"')
        keys = {keyword(key): key for key in data}
        if "check" in keys and "kind" not in keys:
            return {"kind" if key == keys["check"] else key: value for key, value in data.items()}
        if "kind" in keys or keys.keys() <= cls.model_fields.keys():
            return data
        name = next(name for name in keys if name not in cls.model_fields)
        if len(data) > 1 or not isinstance(given := data[keys[name]], str):
            raise ValueError(f'the short form takes one text and nothing else; write "kind: {name}" and "text: ..."')
        key = "value" if name in ("screen_matches", "answer_is") else "text"
        if name == "answer_is" and info.context:  # the project may have a kind of its own by that name
            key = info.context["kinds"][name].short_form_key
        return {"kind": name, key: given}

    @pydantic.field_validator("kind")
    @classmethod
    def _known_kind(cls, kind: str, info: pydantic.ValidationInfo) -> str:
        if info.context and kind not in info.context["kinds"]:
            raise ValueError(unknown_name_message("check kind", kind, info.context["kinds"]))
        return kind

    @pydantic.model_validator(mode="after")
    def _fits_its_kind(self, info: pydantic.ValidationInfo) -> Self:
        if info.context:
            info.context["kinds"][self.kind].validate(self)
        return self

    def __str__(self) -> str:
        return self.in_words

    @cached_property
    def in_words(self) -> str:
        """The check as people read it in output, and as `check_results.expected` stores it."""
        shown = self.model_dump(mode="json", exclude_defaults=True, exclude={"kind", "negate", "note", "weight"})
        text = f' "{shown.pop("text")}"' if self.text else ""
        if self.kind == "answer_is" and self.value:
            text = f" {value_in_words(shown.pop('value'))}"
        shown = {key: shown[key] for key in ("probe", "change", "row") if key in shown} | shown
        rest = "".join(f", {key}: {v if isinstance(v, str) else value_in_words(v)}" for key, v in shown.items())
        return f"{'not ' if self.negate else ''}{self.kind}{text}{rest}"
