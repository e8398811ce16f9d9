"""A cache of what each graded tree shows, so that most re-grades parse no tree at all.

Its file is named by a hash of the code that reads trees, so a change to that code starts it afresh. It can be deleted.
"""

import hashlib
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Annotated

import msgspec

from phoneshell_pipeline import screen as screen_package
from phoneshell_pipeline.evidence import rows as codec
from phoneshell_pipeline.evidence.evidence import Evidence
from phoneshell_pipeline.evidence.records import Frame, Phase
from phoneshell_pipeline.evidence.rows import TableRow
from phoneshell_pipeline.evidence.store import Damaged, Store
from phoneshell_pipeline.screen import Element, Rect, Screen

_PHASES = (Phase.FIRST, Phase.FINAL, Phase.SCROLL)  # a probe needs the whole tree of a snapshot
_GROUP_ROWS = 32
_MAX_NEW_CHARACTERS = 200_000_000  # the next re-grade goes on where this one stopped
_FACTS = "max_depth", "app", "bounds", "problem", "gap", "name", "has_placeholder", "unplaced", "cut"
_facts_decoder = msgspec.json.Decoder(tuple[int, str, Rect, str, str, str, bool, list[Element], list[Element]])
_element_decoder, _encoder = msgspec.json.Decoder(Element), msgspec.json.Encoder()


@dataclass(frozen=True, kw_only=True)
class Outline(TableRow):
    """What a tree shows, in a form that is quick to search."""

    table = "outlines"
    tree_hash: Annotated[str, "Its row in `trees`."]
    facts: Annotated[bytes, "JSON: its depth limit, its app, its bounds, and why it may be incomplete."]
    texts: Annotated[str, "A line for each element on screen: its folded texts."]
    elements: Annotated[bytes, "A line for each element on screen: JSON."]


@cache
def _version() -> str:
    paths = [*sorted(Path(screen_package.__file__).parent.glob("[!.#]*.py")), Path(__file__)]
    return hashlib.sha256(b"".join(map(Path.read_bytes, paths)) + unicodedata.unidata_version.encode()).hexdigest()[:16]


def outline(screen: Screen, sweep: str, tree_hash: str) -> Outline:
    facts = _encoder.encode([getattr(screen, name) for name in _FACTS])
    elements = _encoder.encode_lines(screen.shown)
    return Outline(sweep=sweep, tree_hash=tree_hash, facts=facts, texts=screen.folded, elements=elements)


class OutlinedScreen(Screen):
    """Answers from an outline what it can, and parses the tree for anything else."""

    def __init__(self, facts: bytes, texts: str, elements: bytes, read_source: Callable[[], str | None]) -> None:
        vars(self).update(zip(_FACTS, _facts_decoder.decode(facts), strict=True))
        self.folded, self._elements, self._read_source = texts, elements, read_source

    @cached_property
    def source(self) -> str:  # type: ignore[override]
        if (source := self._read_source()) is None:
            raise Damaged("the table of trees", "it lacks a tree that was graded before")
        return source

    @cached_property
    def elements(self) -> list[Element]:  # type: ignore[override]
        return Screen(self.source, self.max_depth).elements

    @cached_property
    def shown(self) -> list[Element]:
        return _element_decoder.decode_lines(self._elements)

    @cached_property
    def _lines(self) -> list[bytes]:
        return self._elements.split(b"\n")

    def _shown_at(self, number: int) -> Element:
        return _element_decoder.decode(self._lines[number])


class TreeCache:
    """One sweep's outlines. The caller of `save` holds the sweep's write claim."""

    def __init__(self, store: Store, sweep: str, afresh: bool = False) -> None:
        self._store, self._sweep, self._afresh = store, sweep, afresh
        self._path = store.path(Outline, sweep, _version())
        self._stored = store.by_tree_hash(self._path, ["facts", "texts", "elements"])
        self._new: dict[str, Outline] = {}
        self._characters = 0

    def screen(self, evidence: Evidence, frame: Frame) -> Screen | None:
        """The frame's screen, from its outline if it has one. None if the tree is gone."""
        key, row = frame.tree_hash, None
        if frame.phase in _PHASES and not self._afresh:
            try:
                row = self._stored(key)
            except Damaged:
                self._afresh = True
        if row:
            known = OutlinedScreen(row[0], row[1], row[2], partial(evidence.read_tree, key))
            if known.max_depth == frame.max_depth:
                return known
        screen = evidence.parsed(frame)
        if screen and not row and frame.phase in _PHASES and self._characters < _MAX_NEW_CHARACTERS:
            self._new[key] = outline(screen, self._sweep, key)
            self._characters += len(self._new[key].elements)
        return screen

    def save(self) -> None:
        if not self._new:
            return
        store, rows = self._store, list(self._new.values())
        old = () if self._afresh else store.groups(Outline, self._path)
        new = (codec.to_arrow(Outline, rows[at : at + _GROUP_ROWS]) for at in range(0, len(rows), _GROUP_ROWS))
        written = None
        with suppress(Damaged):
            store.write_groups(Outline, self._sweep, chain(old, new), _version())
            written = _version()
        for part in set(store.parts(Outline, self._sweep)) - {written}:
            store.files.delete(store.path(Outline, self._sweep, part))
