"""Check kinds that read the accessibility tree.

A faulty tree can lack an element, but never has an extra one. So a match is trusted, and an absence needs a complete
tree.
"""

from bisect import bisect_right
from itertools import accumulate

from phoneshell_pipeline.grading.doubts import frame_doubt, unknown, was_typed, without_placeholder
from phoneshell_pipeline.grading.kinds import Finding, check_kind
from phoneshell_pipeline.grading.view import View
from phoneshell_pipeline.screen import Element, Match, Screen, compile_pattern, fold, matches, search, tidy
from phoneshell_pipeline.screen.apps import is_bundle_id
from phoneshell_pipeline.screen.element import FIELDS
from phoneshell_pipeline.tasks import Check

_FILTERS = ("element", "selected", "page", "in_field")
_MATCHING = ("match", *_FILTERS)
_EXISTENCE = ("element_exists", "text_on_screen")
_SWITCHES = ("Switch", "Toggle")


def reads_whole_page(check: Check) -> bool:
    """Whether a check reads the scroll pass."""
    return check.kind == "element_exists_anywhere" or (check.negate and check.kind in _EXISTENCE)


def candidates(check: Check, screen: Screen, among: list[Element]) -> list[Element]:
    """The elements that pass the check's optional filters."""
    if check.page and fold(check.page) != fold(screen.title):
        return []
    if check.element:
        among = [e for e in among if e.type.lower() == check.element.lower()]
    if check.selected is not None:
        among = [e for e in among if screen.is_selected(e) == check.selected]
    if check.in_field is not None:
        among = [e for e in among if (e.is_field or screen.within(e, *FIELDS) is not None) == check.in_field]
    return among


def _written(check: Check, screen: Screen, among: list[Element]) -> list[Element]:
    return [without_placeholder(screen, element, bool(check.in_field)) for element in among]


def _no_place(element: Element) -> str:
    return f"{element} has no usable box, so it may or may not be on screen"


def _cut_short(element: Element) -> str:
    return f"the tree holds only the first 512 bytes of the value of a {element.type}"


def _may_hide(check: Check, view: View, screen: Screen, how: Match) -> str:
    """Why the check's text may be on a screen where it was not found; empty if it cannot."""
    if unplaced := candidates(check, screen, screen.find(check.text, how, _written(check, screen, screen.unplaced))):
        return _no_place(unplaced[0])
    if cut := candidates(check, screen, screen.cut):
        return _cut_short(cut[0])
    empty = candidates(check, screen, screen.find(check.text, how)) if screen.has_placeholder else []
    return next((f"{e} is empty, or holds the words of its placeholder" for e in empty if was_typed(view, e)), "")


def _absent(check: Check, view: View, what: str, gap: str, doubt: str = "", negatable: bool = True) -> Finding:
    screen = view.screen
    if gap:
        return Finding(None, gap)
    if doubt := frame_doubt(view) or doubt:
        return unknown(view, doubt)
    if check.page and fold(check.page) != fold(screen.title):
        return Finding(
            False, f'the page is "{screen.title}"' if screen.title else "the page has no title", negatable=False
        )
    return Finding(False, f"{what} matches", negatable=negatable)


def _exists(check: Check, view: View) -> Finding:
    whole_page = reads_whole_page(check)
    if check.page and not view.screen.problem and fold(check.page) != fold(view.screen.title):
        return _absent(check, view, "", view.screen.gap)
    how, doubt = Match(check.match), ""
    for frame in (view.frame, *(view.scroll_frames if whole_page else ())):
        screen = view.evidence.screen(frame)
        matched = screen.find(check.text, how, _written(check, screen, screen.find(check.text, how)))
        # A value that was cut may contain the text, but cannot be shown to equal it.
        if found := [e for e in candidates(check, screen, matched) if how is not Match.EXACT or not e.is_cut]:
            return Finding(True, str(found[0]), found[0], frame.frame)
        doubt = doubt or _may_hide(check, view, screen, how)
    if whole_page:
        return _absent(check, view, "nothing on the page", view.page_gap, doubt)
    return _absent(check, view, "nothing on screen", view.screen.gap, doubt)


element_exists = check_kind("element_exists", needs=("text",), takes=_MATCHING)(_exists)
text_on_screen = check_kind("text_on_screen", needs=("text",), takes=_MATCHING)(_exists)
element_exists_anywhere = check_kind("element_exists_anywhere", needs=("text",), takes=_MATCHING)(_exists)


@check_kind("element_value", needs=("text", "value"), takes=_MATCHING)
def element_value(check: Check, view: View) -> Finding:
    screen = view.screen
    found = candidates(check, screen, screen.find(check.text))
    for lost in candidates(check, screen, screen.find(check.text, among=screen.unplaced)):
        if not found or len(lost.text) <= len(found[0].text):
            return unknown(view, _no_place(lost))
    if not found:
        doubt = _may_hide(check, view, screen, Match.CONTAINS)
        return _absent(check, view, "no element", screen.gap, doubt, negatable=False)
    # A row's caption is not the thing that has the value: the row is, or the control with the same label.
    owners = [(e.type in ("StaticText", "Image") and screen.within(e, "Cell", "Button", "Link")) or e for e in found]
    equals = [owner for owner, e in zip(owners, found, strict=True) if len(e.text) == len(found[0].text)]
    element = next((e for e in equals if e.value and e.value != e.label), equals[0])
    parts = [e.text for e in screen.descendants(element) if e.type == "StaticText"]
    if was_typed(view, element):
        return unknown(view, f"{element} is empty, or holds the words of its placeholder", element)
    if element.shows_placeholder:
        return Finding(False, f'{element.type} "{element.text}" is empty', element)
    # A field's label is not its value, even where it has none.
    values = [element.value] if element.value else parts if element.is_field else [element.text, *parts]
    holds = any(matches(check.value, value, Match(check.match)) for value in values)
    if element.is_cut and not (holds and check.match in (Match.CONTAINS, Match.WORD)):
        return unknown(view, _cut_short(element), element)
    return Finding(holds, str(element) if element.text else " / ".join(parts), element)


def _named_or_in_its_row(check: Check, screen: Screen, among: list[Element]) -> list[Element]:
    how, among = Match(check.match), candidates(check, screen, among)
    if (found := screen.find(check.text, how, among)) or not among:
        return found
    # A switch may have no label, or another than its row.
    rows = [e if e.type == "Cell" else screen.within(e, "Cell") for e in screen.find(check.text, how)]
    return [switch for row in rows if row for switch in among if screen.within(switch, "Cell") == row]


def _switch(check: Check, view: View) -> Finding:
    screen = view.screen
    switches = [e for e in screen.shown if e.type in _SWITCHES or ("ToggleButton" in e.traits and e.is_on is not None)]
    found = _named_or_in_its_row(check, screen, switches)
    # On an element that is not a switch, the value 1 could be a badge, a quantity or a selected tab.
    others = [e for e in screen.shown if e.value in ("0", "1") and e.type != "StaticText" and e not in switches]
    for rival in _named_or_in_its_row(check, screen, [*others, *(e for e in screen.unplaced if e.is_on is not None)]):
        if not found or 0 < len(rival.label) < len(found[0].label):
            why = _no_place(rival) if rival in screen.unplaced else f"{rival} may be a switch, but does not say so"
            return unknown(view, why, rival)
    if not found:
        return _absent(check, view, "no switch", screen.gap, negatable=False)
    switch = found[0]
    if switch.is_on is None:
        return unknown(view, f"{switch} does not say whether it is on", switch)
    state = "on" if switch.is_on else "off"
    return Finding(check.kind == f"switch_{state}", f'Switch "{switch.label or check.text}" is {state}', switch)


switch_on = check_kind("switch_on", needs=("text",), takes=("match", "page"))(_switch)
switch_off = check_kind("switch_off", needs=("text",), takes=("match", "page"))(_switch)


def _compiles(check: Check) -> None:
    compile_pattern(check.text)


@check_kind("regex_on_screen", needs=("text",), takes=_FILTERS, lint=_compiles)
def regex_on_screen(check: Check, view: View) -> Finding:
    """Each label and value is a line, so a match spans elements only where the pattern asks for a line break."""
    screen = view.screen
    lines = [
        (tidy(text), element)
        for element in _written(check, screen, candidates(check, screen, screen.reading_order))
        for text in dict.fromkeys((element.label, element.value))
        if text
    ]
    if lines and (found := search(check.text, "\n".join(text for text, _ in lines))):
        ends = list(accumulate(len(text) + 1 for text, _ in lines))
        element = lines[bisect_right(ends, found.start())][1]
        return Finding(True, f'"{found[0]}" in {element}', element)
    return _absent(check, view, "nothing on screen", screen.gap, _may_hide(check, view, screen, Match.REGEX))


@check_kind("screen_matches", needs=("value",), takes=())
def screen_matches(check: Check, view: View) -> Finding:
    if not check.value.startswith("fp1-"):
        return Finding(None, "this is phoneshell's fingerprint, not ours; `tasks lint` says how to record a new one")
    if view.screen.gap or not is_bundle_id(view.frame.app):
        return Finding(None, view.screen.gap or "the app in front was not recorded")
    fingerprint = view.screen.fingerprint(view.frame.app)
    lost = [_no_place(element) for element in view.screen.unplaced if element.is_control]
    if fingerprint != check.value and (doubt := frame_doubt(view) or next(iter(lost), "")):
        return unknown(view, doubt)
    return Finding(fingerprint == check.value, f"the fingerprint is {fingerprint}")
