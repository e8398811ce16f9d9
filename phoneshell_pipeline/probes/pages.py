"""From the frames of one snapshot to its rows, and whether they are all there."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from phoneshell_pipeline.probes.changes import key_of
from phoneshell_pipeline.probes.probe import Probe, ProbePage
from phoneshell_pipeline.probes.rows import Row, Seen, line, read_rows, shows
from phoneshell_pipeline.screen import Element, Screen, search, tidy

_NEAR_THE_END = 0.95


class Reading(NamedTuple):
    rows: list[Row]
    problem: str = ""
    """Why some rows may be missing; empty if the reading is complete."""


class Window(NamedTuple):
    """The part of a page that one tree holds, on screen or not."""

    seen: list[Seen]
    problem: str = ""
    whole: bool = False
    """This tree contains the rest of the list, so there is no need to scroll."""
    screens: int = 0
    """The list's length by its scroll bar; 0 if it does not say."""


def is_at(page: ProbePage, screen: Screen) -> bool:
    tabs = (e.label for e in screen.of_type("Button", "Tab") if e.selected and screen.within(e, "TabBar"))
    return any(search(page.title, tidy(text)) for text in (screen.title, *tabs))


def window(page: ProbePage, screen: Screen) -> Window:
    if screen.gap:
        return Window([], screen.gap)
    if not is_at(page, screen) or screen.of_type("Alert", "Sheet"):
        showing = f'"{screen.title}"' if screen.title else "a page with no title"
        return Window([], f"the page was not reached; {showing} was showing")
    if page.expect:
        # A greyed row shows what another setting forces, as Auto-Lock does in Low Power Mode.
        live = [element for element in screen.content if element.enabled]
        return Window([seen for reader in page.rows for seen in read_rows(reader, screen, live)])
    inside = list(screen.descendants(screen.scroller)) if screen.scroller else []
    listed = list(takewhile(lambda e: not (page.until and search(page.until, tidy(e.label))), inside))
    if long := next((element for element in listed if element.is_cut), None):
        return Window([], f'the tree holds only the first 512 bytes of "{tidy(long.value)[:40]}"')
    if page.skip:
        listed = [e for e in listed if e.type != "Cell" or not search(page.skip, line(screen, e))]
    headings = {seen.element.number for reader in page.headings for seen in read_rows(reader, screen, listed)}
    listed = [element for element in listed if element.number not in headings]
    by_place = {s.element.number: s for reader in reversed(page.rows) for s in read_rows(reader, screen, listed)}
    seen = [each for _, each in sorted(by_place.items()) if not _repeats_its_holder(screen, each, by_place)]
    seen = seen[:1] + [each for above, each in pairwise(seen) if not _is_copy(each, above)]
    cells = [e for e in listed if e.type == "Cell"]
    if any(reader.element == "Cell" for reader in page.rows):
        for cell in cells:
            if cell.number not in by_place and not screen.within(cell, "Cell"):
                return Window(seen, f'the row "{line(screen, cell)[:80]}" cannot be read')
    if (not seen and page.empty and shows(screen, page.empty)) or _meets_its_end(page, inside):
        return Window(seen, whole=True)
    if not screen.scroller:
        return Window(seen, "the page shows no list")
    if screen.overhang:
        return Window(seen, whole=not any(screen.overhang))
    if not (bar := screen.scroll_bar):
        cut = "the tree lacks the scroll bar that ends the list, so it may be cut short"
        return Window(seen, cut if page.scroll_bar else "")
    screens = int(number[0]) if (number := re.search(r"\d+", bar.label)) else 0
    whole = screens == 1 and all(cell.rect.bottom <= bar.rect.bottom for cell in cells)
    return Window(seen, whole=whole, screens=screens)


def read_page(probe: Probe, page: ProbePage, screens: Sequence[Screen]) -> Reading:
    """The rows of a page, from its frames in order from the top."""
    try:
        windows = [window(page, screen) for screen in screens]
    except TimeoutError:
        return Reading([], "a regex of the probe took too long; simplify it")
    if problem := next((each.problem for each in windows if each.problem), "" if windows else "it has no frames"):
        return Reading([], problem)
    if page.expect:
        rows = {key_of(probe, seen.row): seen.row for each in windows for seen in each.seen}
        missing = [name for name in page.expect if not any(name in key for key in rows)]
        return Reading([], f'the page has no row "{missing[0]}"') if missing else Reading(list(rows.values()))
    first, last = screens[0].scrolled_share, screens[-1].scrolled_share
    overhang = screens[-1].overhang
    ends = not overhang[1] if overhang else last is None or last >= _NEAR_THE_END
    if first or not (windows[-1].whole or ends):
        return Reading([], "the list was not read from its top to its end")
    listed = [seen.row for seen in windows[0].seen]
    for above, below, screen in zip(windows, windows[1:], screens, strict=False):
        if (shared := overlap(above.seen, below.seen, screen.bounds.height)) is None:
            return Reading([], "two screens of the list do not join in exactly one way")
        listed += [seen.row for seen in below.seen[shared:]]
    return Reading(listed)


def overlap(above: list[Seen], below: list[Seen], reach: float) -> int | None:
    """How many rows two windows share; None if that is uncertain.

    Identical rows can line up in several ways. Only a way in which the list moved by at most `reach` points counts.
    """
    upper, lower = [seen.row for seen in above], [seen.row for seen in below]
    counts = [n for n in range(1, min(len(upper), len(lower)) + 1) if upper[-n:] == lower[:n]]

    def within_reach(count: int) -> bool:
        pairs = zip(above[-count:], below, strict=False)
        moves = [a.element.rect.y - b.element.rect.y for a, b in pairs if a.element.rect.area and b.element.rect.area]
        return not moves or 0 <= moves[0] <= reach

    if len(counts) > 1:
        counts = list(filter(within_reach, counts))
    return counts[0] if len(counts) == 1 else None if upper or lower else 0


def _meets_its_end(page: ProbePage, inside: list[Element]) -> bool:
    return bool(page.until) and any(search(page.until, tidy(element.label)) for element in inside)


def _is_copy(seen: Seen, of: Seen) -> bool:
    """Messages has each row in its tree twice. Two cells that read alike are two rows only if they stand apart."""
    box = seen.element.rect
    return seen.element.type == "Cell" and seen.row == of.row and box == of.element.rect and box.area > 0


def _repeats_its_holder(screen: Screen, seen: Seen, by_place: dict[int, Seen]) -> bool:
    """A cell and an element inside it that reads the same are one row."""
    holders = (by_place.get(element.number) for element in screen.ancestors(seen.element))
    return any(holder and holder.row == seen.row for holder in holders)
