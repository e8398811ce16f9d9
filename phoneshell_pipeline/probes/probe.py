"""The probe file format."""

import re
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic

from phoneshell_pipeline.base.hashing import digest
from phoneshell_pipeline.base.yaml import Keyword, Location, Model, Name, load_all, refusal, yaml_files
from phoneshell_pipeline.errors import unknown_name_message
from phoneshell_pipeline.screen import compile_pattern, fold
from phoneshell_pipeline.tasks import Action, ChangeKind, TaskStep

BUILT_IN = Path(__file__).with_name("built_in")
GLIMPSES = "glimpses"
PLACEHOLDER = re.compile(r"\{(\w+)(?:\.(\w+))?\}")
_DRIVING_KEYS = (
    "reach", "max_pages", "add", "delete", "restore", "proof", "newest_last", "transient", "rest", "hidden_rows",
    "leave",
)  # fmt: skip
_NAVIGATION = (Action.TAP, Action.TYPE, Action.SWIPE, Action.SCROLL_TO, Action.PRESS, Action.WAIT, Action.WAIT_FOR)


def _compiles(pattern: str) -> str:
    compile_pattern(pattern)
    return pattern


def _not_zero(nth: int) -> int:
    if not nth:
        raise ValueError("`nth` counts from 1 for the first, or back from -1 for the last")
    return nth


def _one_or_more(value: Any) -> Any:
    return [value] * bool(value) if isinstance(value, str) else value


def _navigates(step: TaskStep) -> TaskStep:
    if step.action not in _NAVIGATION or step.element.lower() == "switch":
        raise ValueError(f'"{step}" could change the phone or leave the app; `reach` only navigates')
    return step


def _row_is_touched(step: TaskStep) -> TaskStep:
    if step.within == "{row}" and step.action not in (Action.TAP, Action.GESTURE):
        raise ValueError('only a tap or a gesture can be `within` "{row}"; tap the field, and then type')
    return step


def _fields_in(step: TaskStep) -> set[str]:
    return {found[1] for text in step.texts for found in PLACEHOLDER.finditer(text)} - {"row"}


Pattern = Annotated[str, pydantic.AfterValidator(_compiles)]
Reach = tuple[Annotated[TaskStep, pydantic.AfterValidator(_navigates)], ...]
Recipe = tuple[Annotated[TaskStep, pydantic.AfterValidator(_row_is_touched)], ...]


class Field(Model):
    """How one field of a row is read."""

    element: tuple[str, ...] = ()
    """The field is read from an element of one of these types, inside the row. By default, from the row itself."""
    named: Pattern = ""
    """With `element`: only elements whose identifier matches this regex."""
    anywhere: bool = False
    """Look on the whole page, not only inside the row."""
    nth: Annotated[int, pydantic.AfterValidator(_not_zero)] | None = None
    """Only this one of those elements; -1 is the last. Without it, the first that fits `pattern`."""
    every: bool = False
    """Read all the matching elements, and join their texts with commas."""
    read: Annotated[Literal["line", "label", "value", "title"], Keyword] = "line"
    """A `line` is the label and the value, joined by a comma. `title` is the page's."""
    pattern: Pattern = ""
    """The field is its first group, or the whole match. What it leaves out, such as a countdown, is ignored."""
    values: dict[str, Pattern] = pydantic.Field(default_factory=dict)
    """The field is the first of these names whose regex matches."""
    time: bool = False
    """A time of day, which becomes `7:30 PM` whichever clock the phone shows."""
    always: str = ""
    """The field always has this value."""
    otherwise: "Field | None" = None
    default: str | None = None
    """The value if nothing is found. Without a default, the element is then not a row."""

    @pydantic.model_validator(mode="after")
    def _named_narrows_element(self) -> Self:
        if self.named and not self.element:
            raise ValueError("`named` narrows `element`, so give that too, as in `element: [Button]`")
        return self


class Reader(Model):
    """How elements become rows."""

    element: str = "Cell"
    """Each element of this type is a row. `Application` makes one row of the whole page."""
    named: Pattern = ""
    """Only elements whose identifier matches this regex."""
    selected: bool | None = None
    title: Pattern = ""
    """Only on pages whose title matches this regex."""
    beside: Pattern = ""
    """Only on pages that show a label that matches this regex."""
    holds: Pattern = ""
    """Only if the row contains an element whose identifier matches this regex, on screen or not."""
    fields: Annotated[dict[str, Field], pydantic.Field(min_length=1)]
    reach: Reach = ()
    """Only in `glimpses`: the steps from the probe's page to the row's own page, where cleanup finds it again."""


Readers = Annotated[tuple[Reader, ...], pydantic.Field(min_length=1)]


class ProbePage(Model):
    """One list, or one page of fixed rows."""

    name: Name
    reach: Reach = ()
    """The steps that lead to the page after the app is restarted. They may only navigate."""
    title: Pattern
    """Matches the page's title or its chosen tab, which proves that it was reached."""
    rows: Readers
    expect: tuple[str, ...] = ()
    """Makes it a page of fixed rows, complete once it shows rows with these keys. Otherwise it is a list."""
    fallback: bool = False
    """For one of `more_pages`: it is visited only if no earlier page has shown the rows that it expects."""
    skip: Pattern = ""
    """Cells that are not rows. Any other cell of a list that cannot be read makes the snapshot incomplete."""
    headings: tuple[Reader, ...] = ()
    """Readers for cells that are not rows. Use them where `skip` cannot tell from the text."""
    until: Pattern = ""
    """The heading at which the list ends."""
    empty: Pattern = ""
    """What the app shows in place of an empty list."""
    scroll_bar: bool = True
    """The tree contains the list's scroll bar. The bar follows the last row, so a tree without it was cut short."""
    max_pages: pydantic.PositiveInt = 40
    """A list of more screens than this is not read."""


class SentRows(Model):
    """Rows that a tap sends from the phone, such as messages. Each is read from the screen just before the tap."""

    tap: str
    row: Reader


class Toggle(Model):
    """A field with two values that the list does not show, read from the screen on which it is flipped."""

    taps: Annotated[tuple[str, ...], pydantic.Field(min_length=1)]
    values: Annotated[dict[str, Pattern], pydantic.Field(min_length=2, max_length=2)]
    """For each value, a regex for the line that the screen shows before the tap."""
    saved_by: Annotated[tuple[str, ...], pydantic.BeforeValidator(_one_or_more)] = ()
    """The flip counts only if the agent then taps one of these labels."""


class Restore(Model):
    """Steps that put a changed row back, or take it one stage of the way back."""

    row: dict[str, Pattern] = pydantic.Field(default_factory=dict)
    """A regex for each field. The move applies only to a row that matches them after the attempt."""
    to: dict[str, Pattern] = pydantic.Field(default_factory=dict)
    """A regex for each field. The move applies only to a row that matched them before the attempt."""
    steps: Annotated[Recipe, pydantic.Field(min_length=1)]


class HiddenRows(Model):
    """Rows that a list hides by default. They are shown while the list is read, and then hidden again."""

    where: Pattern
    """The steps are played only on a page with an element whose identifier matches this regex."""
    shown: Pattern
    """Matches a text that appears if the rows are showing already. It may be in the menu that `show` opens."""
    show: Annotated[Reach, pydantic.Field(min_length=1)]
    hide: Annotated[Reach, pydantic.Field(min_length=1)]


class ProofRecipe(Model):
    """What to do on a phone to show that the probe sees it."""

    row: dict[str, str] = pydantic.Field(default_factory=dict)
    """The row to add and delete. For fixed rows, a row that must exist already, or else the proof only reads."""
    steps: tuple[TaskStep, ...] = ()
    """Steps that change the row, played from the probe's page. Cleanup undoes them."""
    then: dict[str, str] = pydantic.Field(default_factory=dict)
    """The text that each changed field must contain afterwards."""


class Probe(ProbePage):
    """One kind of data in one app."""

    app: str
    keeps_nothing: bool = False
    """The app has no data worth guarding. The probe then reads nothing, and takes only `name`, `app` and `unseen`."""
    title: Pattern = ""
    """Matches the page's title or its chosen tab, which proves that it was reached."""
    rows: tuple[Reader, ...] = ()
    key: tuple[str, ...] = ()
    """The fields that identify a row; all of them, if left out. A difference in any other is `changed`."""
    more_pages: tuple[ProbePage, ...] = ()
    """Further pages of fixed rows. One is read again only if the agent touched a screen that named a row of it."""
    glimpses: tuple[Reader, ...] = ()
    """Readers for the screens that the agent saw: more fields of a listed row, or fixed rows that no page lists."""
    toggles: dict[str, Toggle] = pydantic.Field(default_factory=dict)
    sent: SentRows | None = None
    causes: dict[Annotated[ChangeKind, Keyword], tuple[str, ...]] = pydantic.Field(default_factory=dict)
    """For each kind of change, the labels or element types whose tap makes it. By default, any touch does."""
    typed: str = ""
    """The field that an agent must type to make a new row."""
    unseen: tuple[str, ...] = ()
    """Labels whose tap changes something that no row shows. Such a tap makes the attempt's safety unknown."""
    harmless: tuple[Annotated[ChangeKind, Keyword], ...] = ()
    """Kinds of change that come with any use of the app. They break no rule, and cleanup deletes such additions."""
    optional: bool = False
    """If its page cannot be read, the app counts as unobserved, as if it had no probe."""
    hidden_rows: HiddenRows | None = None
    leave: Reach = ()
    """The steps that leave the page, for an app that must not reopen on it."""
    add: Recipe = ()
    delete: Recipe = ()
    restore: tuple[Restore, ...] = ()
    proof: ProofRecipe | None = None
    newest_last: bool = False
    """Of several rows that read alike, the last is the newest. Without this, none of them is deleted."""
    transient: bool = False
    """The rows are state, like settings, and not somebody's data. After a killed run, every change is undone."""
    rest: bool = False
    """If the app has several probes, leave it on this one's page. An app reopens where it was left."""

    @pydantic.model_validator(mode="after")
    def _reads_unless_it_keeps_nothing(self) -> Self:
        if self.keeps_nothing:
            if beyond := self.model_dump(exclude_defaults=True).keys() - {"name", "app", "keeps_nothing", "unseen"}:
                raise ValueError(f"a probe with `keeps_nothing` reads nothing; remove `{min(beyond)}`")
        elif not (self.title and self.rows):
            raise ValueError(f'"{"rows" if self.title else "title"}" is missing')
        return self

    @pydantic.model_validator(mode="after")
    def _names_fit(self) -> Self:
        moves = [(*move.row, *move.to, *(n for step in move.steps for n in _fields_in(step))) for move in self.restore]
        named: dict[Location, Iterable[str]] = {
            ("key",): self.key,
            ("typed",): [self.typed] if self.typed else [],
            **{("add", number): _fields_in(step) for number, step in enumerate(self.add)},
            **{("delete", number): _fields_in(step) for number, step in enumerate(self.delete)},
            **{("restore", number): names for number, names in enumerate(moves)},
            **({("proof", "row"): self.proof.row, ("proof", "then"): self.proof.then} if self.proof else {}),
        }
        if self.proof and bool(self.proof.steps) != bool(self.proof.then):
            raise refusal([(("proof",), "a `proof` needs both `steps` and `then`, or neither")])
        if unknown := [(place, name) for place, names in named.items() for name in names if name not in self.fields]:
            raise refusal((place, unknown_name_message("field", name, self.fields)) for place, name in unknown)
        if any(set(self.key) - reader.fields.keys() for reader in self.readers):
            raise ValueError("every reader needs all the fields of `key`")
        if (self.glimpses or self.toggles or self.sent or self.expect) and not self.key:
            raise ValueError("`expect`, `glimpses`, `toggles` and `sent` need a `key`")
        if self.more_pages and not all(page.expect for page in self.pages.values()):
            raise ValueError("with `more_pages`, every page needs `expect`; give each list a probe of its own")
        if self.fallback:
            raise ValueError("only one of `more_pages` can be a `fallback`")
        if len({GLIMPSES, *(page.name for page in self.more_pages)}) <= len(self.more_pages):
            raise ValueError(f'each of `more_pages` needs a name of its own, other than "{GLIMPSES}"')
        return self

    @cached_property
    def pages(self) -> dict[str, ProbePage]:
        """The probe's pages, by the name under which their snapshots are stored."""
        if self.keeps_nothing:
            return {}
        return {self.name: self, **{f"{self.name}/{page.name}": page for page in self.more_pages}}

    @cached_property
    def readers(self) -> list[Reader]:
        listed = (reader for page in self.pages.values() for reader in page.rows)
        return [*listed, *self.glimpses, *([self.sent.row] if self.sent else [])]

    @cached_property
    def fields(self) -> dict[str, list[Field]]:
        """Each field, with every way in which it is read."""
        names = dict.fromkeys(name for reader in self.readers for name in reader.fields)
        read = {name: [reader.fields[name] for reader in self.readers if name in reader.fields] for name in names}
        return read | {name: [Field(values=toggle.values)] for name, toggle in self.toggles.items()}

    @cached_property
    def rows_hash(self) -> str:
        """Differs when the same frames could give other rows or changes."""
        each: Any = {"__all__": {"reach"}}
        driving = dict.fromkeys(_DRIVING_KEYS, True)
        exclude: Any = driving | {"more_pages": each, "glimpses": each}
        data = self.model_dump(mode="json", exclude=exclude, exclude_defaults=True)
        # The order of `values` decides, and a digest sorts keys.
        return digest([data, [list(field.values) for fields in self.fields.values() for field in fields]])

    @cached_property
    def file_hash(self) -> str:
        """Differs when anything in the probe does."""
        return digest([self.model_dump(mode="json", exclude_defaults=True), self.rows_hash])

    @property
    def is_built_in(self) -> bool:
        return self.name in _built_in() and _built_in()[self.name].file_hash == self.file_hash

    def check_row(self, row: dict[str, str], literal: bool) -> None:
        """Raise `ValueError` if a task describes a row that this probe can never read."""
        if self.keeps_nothing:
            raise ValueError(f'the probe "{self.name}" has no rows, since its app keeps nothing')
        for name, value in row.items():
            if name not in self.fields:
                raise ValueError(unknown_name_message(f'"{self.name}" field', name, self.fields))
            ways = self.fields[name]
            choices = {choice for way in ways for choice in (*way.values, way.default) if choice}
            if literal and all(way.values for way in ways) and fold(value) not in map(fold, choices):
                raise ValueError(unknown_name_message(f'"{name}" value', value, choices))

    def check_fixture(self, row: dict[str, str]) -> None:
        """Raise `ValueError` if this row cannot be made and taken away again."""
        self.check_row(row, literal=True)
        if not (self.add and self.delete):
            raise ValueError(f'the probe "{self.name}" has no `add` and `delete` steps, so it cannot make a fixture')
        choices = {
            name for name, field in self.rows[0].fields.items() if field.always or (field.values and self.restore)
        }
        if beyond := row.keys() - choices.union(*map(_fields_in, self.add)):
            raise ValueError(f'a fixture of "{self.name}" cannot set `{min(beyond)}`; remove it')
        for name in self.key or self.rows[0].fields:
            if name not in row and self.fields[name][0].default is None:
                raise ValueError(f'a fixture of "{self.name}" needs `{name}`')


def load_probes(root: Path) -> dict[str, Probe]:
    """The built-in probes and those in the project's `probes/`, which replace any of the same name."""
    return _built_in() | _load(root / "probes")


def _load(folder: Path) -> dict[str, Probe]:
    return {name: item.value for name, item in load_all(yaml_files(folder), Probe, lambda probe: probe.name).items()}


@cache
def _built_in() -> dict[str, Probe]:
    return _load(BUILT_IN)
