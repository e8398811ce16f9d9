"""Check kinds that read the accessibility tree. A bad read can hide a thing but cannot invent one."""

from bisect import bisect_right
from itertools import accumulate

from phoneshell_pipeline.grading.kinds import Finding, check_kind
from phoneshell_pipeline.grading.view import View
from phoneshell_pipeline.screen import Element, Match, Screen, compile_pattern, fold, matches, search, tidy
from phoneshell_pipeline.screen.element import FIELDS
from phoneshell_pipeline.tasks import Check

_FILTERS = ("element", "selected", "page", "in_field")
_MATCHING = ("match", *_FILTERS)
_EXISTENCE = ("element_exists", "text_on_screen")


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


def _absent(check: Check, screen: Screen, what: str, gap: str, negatable: bool = True) -> Finding:
    if gap:
        return Finding(None, gap)
    if check.page and fold(check.page) != fold(screen.title):
        return Finding(
            False, f'the page is "{screen.title}"' if screen.title else "the page has no title", negatable=False
        )
    return Finding(False, f"{what} matches", negatable=negatable)


def _exists(check: Check, view: View) -> Finding:
    whole_page = reads_whole_page(check)
    if check.page and not view.screen.problem and fold(check.page) != fold(view.screen.title):
        return _absent(check, view.screen, "", view.screen.gap)
    for frame in (view.frame, *(view.scroll_frames if whole_page else ())):
        screen = view.evidence.screen(frame)
        if found := candidates(check, screen, screen.find(check.text, Match(check.match))):
            return Finding(True, str(found[0]), found[0], frame.frame)
    if whole_page:
        return _absent(check, view.screen, "nothing on the page", view.page_gap)
    return _absent(check, view.screen, "nothing on screen", view.screen.gap)


element_exists = check_kind("element_exists", needs=("text",), takes=_MATCHING)(_exists)
text_on_screen = check_kind("text_on_screen", needs=("text",), takes=_MATCHING)(_exists)
element_exists_anywhere = check_kind("element_exists_anywhere", needs=("text",), takes=_MATCHING)(_exists)


@check_kind("element_value", needs=("text", "value"), takes=_MATCHING)
def element_value(check: Check, view: View) -> Finding:
    screen = view.screen
    found = candidates(check, screen, screen.find(check.text))
    if not found:
        return _absent(check, screen, "no element", screen.gap, negatable=False)
    # A row's caption is not the thing that has the value: the row is, or the control with the same label.
    owners = [(e.type in ("StaticText", "Image") and screen.within(e, "Cell", "Button", "Link")) or e for e in found]
    equals = [owner for owner, e in zip(owners, found, strict=True) if len(e.text) == len(found[0].text)]
    element = next((e for e in equals if e.value and e.value != e.label), equals[0])
    parts = [e.text for e in screen.descendants(element) if e.type == "StaticText"]
    values = [element.value] if element.value else [element.text, *parts]
    holds = any(matches(check.value, value, Match(check.match)) for value in values)
    return Finding(holds, str(element) if element.text else " / ".join(parts), element)


def _switch(check: Check, view: View) -> Finding:
    screen, how = view.screen, Match(check.match)
    switches = candidates(check, screen, screen.of_type("Switch", "Toggle"))
    found = screen.find(check.text, how, switches)
    if not found:  # the switch may have no label, or another than its row
        rows = [e if e.type == "Cell" else screen.within(e, "Cell") for e in screen.find(check.text, how)]
        found = [switch for row in rows if row for switch in switches if screen.within(switch, "Cell") == row]
    if not found:
        return _absent(check, screen, "no switch", screen.gap, negatable=False)
    switch = found[0]
    if switch.is_on is None:
        return Finding(None, f"{switch} does not say whether it is on", switch)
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
        for element in candidates(check, screen, screen.reading_order)
        for text in dict.fromkeys((element.label, element.value))
        if text
    ]
    if lines and (found := search(check.text, "\n".join(text for text, _ in lines))):
        ends = list(accumulate(len(text) + 1 for text, _ in lines))
        element = lines[bisect_right(ends, found.start())][1]
        return Finding(True, f'"{found[0]}" in {element}', element)
    return _absent(check, screen, "nothing on screen", screen.gap)


@check_kind("screen_matches", needs=("value",), takes=())
def screen_matches(check: Check, view: View) -> Finding:
    if not check.value.startswith("fp1-"):
        return Finding(None, "this is phoneshell's fingerprint, not ours; `tasks lint` says how to record a new one")
    if view.screen.gap or not view.frame.app:
        return Finding(None, view.screen.gap or "the app in front was not recorded")
    fingerprint = view.screen.fingerprint(view.frame.app)
    return Finding(fingerprint == check.value, f"the fingerprint is {fingerprint}")
