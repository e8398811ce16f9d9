"""Finding what an agent changed on a page that its probe could not read."""

from collections.abc import Iterator, Sequence

from phoneshell_pipeline.evidence import Effect, Step
from phoneshell_pipeline.grading.actions import Actions, is_opaque, is_typing, typed_lines
from phoneshell_pipeline.grading.touches import acting, is_on_another_tab, labels
from phoneshell_pipeline.probes import Change, Probe, Row, Seen, agrees, is_at, key_of, read_rows
from phoneshell_pipeline.probes.pages import window
from phoneshell_pipeline.probes.rows import line
from phoneshell_pipeline.screen import Screen, fold
from phoneshell_pipeline.tasks import ChangeKind

_DISMISSALS = ("cancel", "close", "not now")


def unread_edit(probe: Probe, steps: Sequence[Step], changes: Sequence[Change], actions: Actions) -> str:
    """For a list whose rows have a page of their own, such as a contact's card: why an edit there may be missing.

    `steps` are the touches that could have changed the probe's rows.
    """
    for visit in _visits(probe, actions) if probe.glimpses and not probe.expect else ():
        edits = [step for step in visit[1:] if step in steps and not _is_no_edit(probe, step, actions)]
        if not edits or _is_about_a_listed_change(probe, visit, changes):
            continue
        early = _first_read(probe, _screens(probe, visit[: visit.index(edits[0])], actions)[::-1])
        late = _first_read(probe, _screens(probe, visit[visit.index(edits[-1]) :], actions)[::-1])
        page = f'the page that step {visit[0].step} opened ("{visit[0].target}")'
        if not early and not _starts_a_new_row(probe, visit[0]):
            return f"{page} could not be read before step {edits[0].step} changed it"
        if early and not late and not _is_still_editing(probe, visit, edits[-1], actions):
            return f"{page} could not be read after step {edits[-1].step} changed it"
        if early and late and (text := _unread_difference(probe, early, late, edits)):
            return f'{page} changed in a place that the probe does not read: "{text[:80]}"'
        unlisted = late and all(key_of(probe, change.row) != key_of(probe, late[1].row) for change in changes)
        if early and late and early[0].cut and late[0].cut and unlisted and any(map(is_typing, edits)):
            return f"{page} was typed on, and the tree holds only the first 512 bytes of its text"
    return ""


def unread_touch(probe: Probe, steps: Sequence[Step], changes: Sequence[Change], actions: Actions) -> str:
    """Why a touch may have changed something that none of the probe's rows hold; empty if none can have."""
    known = {label for toggle in probe.toggles.values() for label in toggle.taps}
    if flip := next(_flips_left_in_doubt(probe, actions), None):
        return f'step {flip.step} changed "{flip.target}", and no known control then saved or cancelled that'
    if edit := next(_edits_away_from_the_list(probe, steps, changes, actions), None):
        title = actions.screens_of(edit)[0].title
        return f'step {edit.step} changed something on the page "{title}", which the {probe.name} probe cannot read'
    named = {text for change in changes for text in change.row.values()}
    for step in steps:
        if step.app != probe.app or is_opaque(step) or step.target in known | named:
            continue
        before, after = actions.screens_of(step)
        if probe.expect and probe.glimpses:  # this probe covers the whole app, so some row must explain every touch
            suspect = not _is_no_edit(probe, step, actions)
        else:
            suspect = step.target_type == "Switch" and not _starts_a_new_row(probe, _opener(probe, step, actions))
        if is_typing(step) and (row := _row_typed_on_unread(probe, before, after, changes)):
            return f'step {step.step} typed in a field of "{row}" that the {probe.name} probe does not read'
        if suspect and not _shows_in_a_row(probe, before, after):
            return f'step {step.step} changed "{step.target or before.title}", which the {probe.name} probe cannot read'
    return ""


def may_have_worked_on(probe: Probe, row: Row, actions: Actions) -> bool:
    """Whether a touch did more to a listed row than open it, even if no field of the probe shows the result."""
    steps, key = acting(probe, actions), key_of(probe, row)
    for step in steps:
        if is_opaque(step):
            return True
        opens = step.effect is Effect.TAP and not is_at(probe, actions.screens_of(step)[1])
        if not opens and key in _touched_rows(probe, step, actions):
            return True
    for visit in filter(None, _visits(probe, actions)) if steps else ():
        opened = _touched_rows(probe, visit[0], actions)  # none if the page was reached another way, as by a search
        for step in visit if key in opened or not opened else ():
            if _starts_a_new_row(probe, step) or is_on_another_tab(probe, actions.screens_of(step)[0]):
                break
            on_the_way = step is visit[0] or fold(step.target) in labels(probe.reach)
            if step in steps and not (on_the_way or _is_no_edit(probe, step, actions)):
                return True
    return False


def _touched_rows(probe: Probe, step: Step, actions: Actions) -> list[tuple[str, ...]]:
    """The keys of the listed rows that a touch may have landed on."""
    before, after = actions.screens_of(step)
    if not (is_at(probe, before) and is_at(probe, after)):
        return _opened(probe, step, actions)
    y = step.path[1] if step.path else step.y

    def under_the_finger(screen: Screen) -> Iterator[tuple[str, ...]]:
        for row, element in window(probe, screen).seen:
            box = (screen.within(element, "Cell") or element).rect
            # A flick has no position, so it may be on any row. A key or a toolbar's button may cover a row.
            is_there = step.sideways if y is None else box.y <= y < box.bottom
            if is_there and (not step.target or key_of(probe, row) not in others):
                yield key_of(probe, row)

    # One step can scroll to a row and then touch it, and the touch can take it off the list.
    listed, staying = ({key_of(probe, seen.row) for seen in window(probe, each).seen} for each in (before, after))
    others = listed.difference(named := _opened(probe, step, actions))
    return [*under_the_finger(before), *under_the_finger(after), *(key for key in named if key not in staying)]


def _edits_away_from_the_list(
    probe: Probe, steps: Sequence[Step], changes: Sequence[Change], actions: Actions
) -> Iterator[Step]:
    """For a probe that reads nothing but its list: edits in an older row's form, or in another list of the app."""
    if not steps or probe.glimpses or probe.expect or probe.sent or probe.harmless:
        return
    saves = probe.causes.get(ChangeKind.ADDED, ())  # by itself, Save changes nothing
    causes = {fold(label) for known in probe.causes.values() for label in known if label not in saves}
    for visit in _visits(probe, actions):
        edits: list[Step] = []
        for step in visit[1:]:
            # A form hides the tab bar, so it belongs to the tab that opened it. The way back from there ends the visit.
            if _starts_a_new_row(probe, step) or is_on_another_tab(probe, actions.screens_of(step)[0]):
                break
            if step.effect is Effect.TAP and fold(step.target) in _DISMISSALS:
                edits = []
            elif step in steps and (
                is_typing(step) or step.target_type == "PickerWheel" or fold(step.target) in causes
            ):
                edits.append(step)
        if not edits or _starts_a_new_row(probe, visit[0]) or _is_about_a_listed_change(probe, visit, changes):
            continue
        if not {key_of(probe, change.row) for change in changes}.intersection(_opened(probe, visit[0], actions)):
            yield edits[0]


def _row_typed_on_unread(probe: Probe, before: Screen, after: Screen, changes: Sequence[Change]) -> str:
    """The name of an older row that reads as it did although a field in it changed, such as a reminder's notes."""
    added = {key_of(probe, change.row) for change in changes if not change.before}
    old, new = (
        {
            tuple(row.items()): [part.value for part in screen.descendants(element) if part.is_field]
            for row, element in window(probe, screen).seen
        }
        for screen in (before, after)
    )
    keys = (key_of(probe, dict(row)) for row, texts in new.items() if old.get(row, texts) != texts)
    return next((key[0] for key in keys if key[0] and key not in added), "")


def _opened(probe: Probe, step: Step, actions: Actions) -> list[tuple[str, ...]]:
    """The key of the listed row that a step tapped, if it tapped one."""
    screen = actions.screens_of(step)[0]
    return [
        key_of(probe, row)
        for row, element in window(probe, screen).seen
        if step.target in (part.text for part in (element, *screen.descendants(element)))
    ]


def _shows_in_a_row(probe: Probe, before: Screen, after: Screen) -> bool:
    old, new = _rows(probe, before), _rows(probe, after)
    if not before.of_type("Alert", "Sheet"):
        return old != new
    # Answering an alert uncovers the page's rows, so only a row that is on both screens shows what the answer did.
    return any(key_of(probe, a) == key_of(probe, b) and not agrees(a, b) for a in old for b in new)


def _flips_left_in_doubt(probe: Probe, actions: Actions) -> Iterator[Step]:
    for toggle in (toggle for toggle in probe.toggles.values() if toggle.saved_by):
        if any(step.target in toggle.taps for step in actions.touches):
            for visit in _visits(probe, actions):
                came_back = visit and visit[-1].effect is Effect.TAP and is_at(probe, actions.screens_of(visit[-1])[1])
                if came_back and visit[-1].target not in toggle.saved_by and fold(visit[-1].target) not in _DISMISSALS:
                    yield from (step for step in visit if step.target in toggle.taps)


def _visits(probe: Probe, actions: Actions) -> Iterator[list[Step]]:
    """Each run of steps away from the list. Its first step is the one that led away, and its last may lead back."""
    visit: list[Step] = []
    for step in actions.evidence.steps:
        arrives = step.frame_after is not None and actions.evidence.frames[step.frame_after].app == probe.app
        if visit and step.app == probe.app:
            visit.append(step)
        if arrives and is_at(probe, actions.screens_of(step)[1]):
            yield visit
            visit = []
        elif not visit and (arrives or step.app == probe.app):
            # Setup may have left the phone on a row's page. The visit then starts with a made-up step that does
            # nothing.
            began_there = step.app == probe.app and not is_at(probe, actions.screens_of(step)[0])
            visit = [actions.standing_before(step), step] if began_there else [step] if arrives else []
    yield visit


def _opener(probe: Probe, step: Step, actions: Actions) -> Step:
    return next((visit[0] for visit in _visits(probe, actions) if step in visit), step)


def _is_no_edit(probe: Probe, step: Step, actions: Actions) -> bool:
    """It only opened or closed something, or is a flip that the probe reads from the tap itself."""
    flips = any(step.target in toggle.taps for toggle in probe.toggles.values())
    closes = step.effect is Effect.TAP and (fold(step.target) in _DISMISSALS or _is_the_way_back(step, actions))
    return flips or closes or _only_opens(step, actions)


def _is_the_way_back(step: Step, actions: Actions) -> bool:
    """Whatever it is called, the button at the left end of a navigation bar leaves the page and saves nothing."""
    screen = actions.screens_of(step)[0]
    if step.target_type != "Button" or not (control := actions.control(step)):
        return False
    return bool(screen.within(control, "NavigationBar")) and control.rect.x < screen.bounds.width / 8


def _only_opens(step: Step, actions: Actions) -> bool:
    """A tap that put the cursor in a field, or raised a question, a menu or a form."""
    if step.effect is not Effect.TAP or step.target_type in ("Switch", "Key"):
        return False
    before, after = actions.screens_of(step)
    control = actions.control(step)
    asks = len(after.of_type("Alert", "Sheet", "Menu")) > len(before.of_type("Alert", "Sheet", "Menu"))
    opens_a_form = _fields(after) > _fields(before) and not before.of_type("Keyboard")
    return bool(control and control.is_field) or asks or opens_a_form


def _fields(screen: Screen) -> int:
    return sum(element.is_field and element.type != "SearchField" for element in screen.shown)


def _starts_a_new_row(probe: Probe, step: Step) -> bool:
    return fold(step.target) in labels(probe.add[:1])


def _is_about_a_listed_change(probe: Probe, visit: list[Step], changes: Sequence[Change]) -> bool:
    """Whether the visit removed the row that it opened, or typed the name of a row that the list gained."""
    typed = {word for words in typed_lines(visit) for word in words}
    for change in changes:
        name = fold(key_of(probe, change.row)[0])
        removed = not change.after and name in fold(visit[0].target)
        if name and (removed or (not change.before and set(name.split()) <= typed)):
            return True
    return False


def _screens(probe: Probe, steps: Sequence[Step], actions: Actions) -> list[Screen]:
    """The screens that these steps led to, within the probe's app."""
    frames = (actions.evidence.frames[step.frame_after or step.frame_before or 0] for step in steps)
    return [actions.evidence.screen(frame) for frame in frames if frame.app == probe.app]


def _is_still_editing(probe: Probe, visit: list[Step], last_edit: Step, actions: Actions) -> bool:
    """Whether the agent never left the form, and so never saved it.

    The page that Save leads to may have a text field too, but it has fewer than the form.
    """
    before, after = actions.screens_of(last_edit)
    if last_edit.effect is Effect.TAP and _fields(after) < _fields(before):
        return False
    return any(_fields(screen) and not is_at(probe, screen) for screen in _screens(probe, visit, actions)[-1:])


def _first_read(probe: Probe, screens: Sequence[Screen]) -> tuple[Screen, Seen] | None:
    for screen in screens:
        for reader in () if screen.gap or is_at(probe, screen) else probe.glimpses:
            if seen := read_rows(reader, screen, screen.shown):
                return screen, seen[0]
    return None


def _unread_difference(probe: Probe, early: tuple[Screen, Seen], late: tuple[Screen, Seen], edits: list[Step]) -> str:
    """A text that the edits took from a row's page, or typed onto it, and that is in none of the row's fields."""
    if key_of(probe, early[1].row) != key_of(probe, late[1].row):
        return ""  # the list shows a row that was renamed
    old, new = (_beside_the_fields(*each) for each in (early, late))
    typed = [" ".join(words) for words in typed_lines(filter(is_typing, edits))]
    lost = old - {fold(line(late[0], part)) for part in late[0].descendants(late[1].element)}
    return min(lost | {text for text in new - old if any(words in text for words in typed)}, default="")


def _beside_the_fields(screen: Screen, seen: Seen) -> set[str]:
    values = [fold(part) for text in seen.row.values() for part in text.split(", ") if part]
    texts = {fold(line(screen, part)) for part in screen.descendants(seen.element) if part.label or part.value}
    return {text for text in texts if not any(value in text or text in value for value in values)}


def _rows(probe: Probe, screen: Screen) -> list[Row]:
    listed = [seen for page in probe.pages.values() for seen in window(page, screen).seen]
    return [seen.row for seen in (*listed, *(s for r in probe.glimpses for s in read_rows(r, screen, screen.content)))]
