"""Printing a screen as the checker sees it, and saying why a phone could not be used."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from phoneshell_pipeline.cli.shared import out, plain, say, table
from phoneshell_pipeline.device.targets import on_keyboard
from phoneshell_pipeline.errors import FaultReason, RigFault
from phoneshell_pipeline.screen import Element, Screen


def print_screen(screen: Screen, app: str, alert: str = "", nested: bool = False) -> None:
    """`nested` keeps the tree's order, and indents each element under its parent. Letter keys share one line."""
    elements = _with_their_ancestors(screen) if nested else screen.reading_order
    depths: dict[int, int] = {}
    rows = []
    letters = [e for e in elements if e.type == "Key" and len(e.label) == 1 and on_keyboard(screen, e)]
    for e in (e for e in elements if e not in letters):
        depths[e.number] = next((depths[a.number] + 1 for a in screen.ancestors(e) if a.number in depths), 0)
        rows.append(
            (
                "· " * depths[e.number] * nested + e.type,
                e.label,
                "" if e.name == e.label else e.name,
                "" if e.value == e.label else e.value,
                " ".join(["selected"] * screen.is_selected(e) + ["disabled"] * (not e.enabled)),
                "{:g},{:g} {:g}x{:g}".format(*e.rect),
            )
        )
    out.print(table(("type", "label", "identifier", "value", "", "box"), rows))
    facts = {"keyboard": " ".join(key.label for key in letters)}
    facts |= {"app": app, "title": screen.title, "fingerprint": screen.fingerprint(app), "alert": alert}
    for key, value in (facts | {"gap": screen.gap}).items():
        if value:
            out.print(plain(f"{key}: {value}"), soft_wrap=True)


def _with_their_ancestors(screen: Screen) -> list[Element]:
    """Ancestors of the type `Other` that have no text are left out, because no probe or step could name them."""
    ancestors = {a for e in screen.reading_order for a in screen.ancestors(e) if a.depth and a.type != "Other"}
    return sorted({*screen.reading_order, *ancestors})


@contextmanager
def faults_of(device: str) -> Iterator[None]:
    """If the phone has a fault, end the command with the cause and what to do next."""
    try:
        yield
    except RigFault as fault:
        step = "unlock it" if fault.reason is FaultReason.SCREEN_LOCKED else fault.reason.policy.advice
        say(f"{device}: {fault.detail}" + (f". Next: {step}" if step else ""))
        raise typer.Exit(1) from None
