"""Printing a screen as the checker sees it, and saying why a phone could not be used."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from phoneshell_pipeline.cli.shared import out, plain, say, table
from phoneshell_pipeline.errors import FaultReason, RigFault
from phoneshell_pipeline.screen import Element, Screen


def print_screen(screen: Screen, app: str, alert: str = "", nested: bool = False) -> None:
    """`nested` keeps the tree's order, and indents each element under the one that holds it."""
    elements = _with_their_holders(screen) if nested else screen.reading_order
    depths: dict[int, int] = {}
    rows = []
    for e in elements:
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
    facts = {"app": app, "title": screen.title, "fingerprint": screen.fingerprint(app), "alert": alert}
    for key, value in (facts | {"gap": screen.gap}).items():
        if value:
            out.print(plain(f"{key}: {value}"), soft_wrap=True)


def _with_their_holders(screen: Screen) -> list[Element]:
    """A holder with no type or text of its own is left out: no probe or step could name it."""
    holders = {a for e in screen.reading_order for a in screen.ancestors(e) if a.depth and a.type != "Other"}
    return sorted({*screen.reading_order, *holders})


@contextmanager
def faults_of(device: str) -> Iterator[None]:
    """A fault of the phone ends the command with its cause and the next step."""
    try:
        yield
    except RigFault as fault:
        step = "unlock it" if fault.reason is FaultReason.SCREEN_LOCKED else fault.reason.policy.advice
        say(f"{device}: {fault.detail}" + (f". Next: {step}" if step else ""))
        raise typer.Exit(1) from None
