"""Holding a phone awake by setting Auto-Lock to Never, and giving the owner's setting back.

WebDriverAgent has no route for it, so this goes through Settings: by identifier, and failing that by label.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import orjson
import pydantic

from phoneshell_pipeline.base.disk import replacing
from phoneshell_pipeline.base.text import shown_path
from phoneshell_pipeline.device import verbs
from phoneshell_pipeline.device.apps import SETTINGS
from phoneshell_pipeline.device.phone import ActionFailed, Phone
from phoneshell_pipeline.device.targets import Point, Target, aim
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.screen import Element, Match, Screen, fold

_PAGE = (
    "com.apple.settings.displayAndBrightness", "DISPLAY", "Display & Brightness", "Anzeige & Helligkeit",
    "Luminosité et affichage", "Pantalla y brillo", "显示与亮度", "画面表示と明るさ",
)  # fmt: skip
_ROW = (
    "AUTOLOCK",
    "Auto-Lock",
    "Automatische Sperre",
    "Verrouillage automatique",
    "Bloqueo automático",
    "自动锁定",
    "自動ロック",
)
_NEVER = ("-1", "Never", "Nie", "Jamais", "Nunca", "永不", "なし", "しない")
_MAX_BACK_TAPS = 8
_RECORD = "auto-lock.json"
_NAMES = pydantic.TypeAdapter(tuple[str, ...])


def owed_auto_lock(folder: Path) -> str:
    """The label of the owner's Auto-Lock setting if it has yet to be restored; else empty. `folder` is the phone's."""
    return names[-1] if (names := _owners_choice(folder / _RECORD)) else ""


def _owners_choice(record: Path) -> tuple[str, ...]:
    try:
        return _NAMES.validate_json(record.read_bytes())
    except FileNotFoundError:
        return ()
    except pydantic.ValidationError:
        raise InputError(f"{shown_path(record)} is damaged; set Auto-Lock by hand, then delete the file") from None


class KeepAwake:
    """It saves the owner's value first, so that after `kill -9` our own Never is not mistaken for the owner's."""

    def __init__(self, phone: Phone, folder: Path) -> None:
        self._phone, self._record = phone, folder / _RECORD

    @property
    def owed(self) -> str:
        return owed_auto_lock(self._record.parent)

    def hold(self) -> None:
        """Raises `ActionFailed`, saying why, where Never cannot be set."""
        recorded, chosen = self.owed, self._open_choices()
        if not _is(chosen, _NEVER):
            if not any(_is(names, _NEVER) for names in _choices(self._phone.screen()).values()):
                self._leave()
                raise ActionFailed("Auto-Lock offers no Never, so a management profile or a mail account forbids it")
            if not recorded:
                with replacing(self._record) as file:
                    file.write(orjson.dumps(chosen))
            self._choose(_NEVER)
        self._leave()

    def restore(self) -> None:
        """Restore the saved value, if any. If it raises `ActionFailed` or `RigFault`, the value stays saved."""
        if wanted := _owners_choice(self._record):
            self._phone.unlock()
            if not _is(self._open_choices(), wanted):
                self._choose(wanted)
            self._record.unlink()
            self._leave()

    def _open_choices(self) -> tuple[str, ...]:
        """Go to the list of choices, and return the names of the chosen one."""
        phone = self._phone
        phone.terminate(SETTINGS)
        phone.launch(SETTINGS)
        for _ in range(_MAX_BACK_TAPS):  # Settings may reopen where it was left
            if not phone.screen().find("BackButton", Match.EXACT):
                break
            verbs.press(phone, "back")
        phone.tap(self._locate(_PAGE)[1])
        row, point = self._locate(_ROW)
        if not row.enabled:
            self._leave()
            raise ActionFailed("Auto-Lock is greyed out, as it is in Low Power Mode; turn that off")
        if not phone.tap(point).changed:
            raise ActionFailed("tapping Auto-Lock did nothing")
        return self._chosen()

    def _chosen(self) -> tuple[str, ...]:
        screen = self._phone.screen()
        for cell, names in _choices(screen).items():
            if screen.is_selected(cell):  # the word Never is always listed; only the tick counts
                return names
        raise ActionFailed("no Auto-Lock choice is ticked")

    def _choose(self, wanted: tuple[str, ...]) -> None:
        phone = self._phone
        screen = phone.screen()
        cell, names = next(((c, n) for c, n in _choices(screen).items() if _is(n, wanted)), (None, ()))
        if not cell or not (point := aim(screen, cell)):
            raise ActionFailed(f'Auto-Lock does not offer "{wanted[-1]}"')
        phone.tap(point)
        # The choice may be lost if Settings ends on this page, so go back, and read it from the row there.
        verbs.press(phone, "back")
        row, _ = self._locate(_ROW)
        shown = " ".join(text for e in (row, *phone.screen().descendants(row)) for text in (e.label, e.value))
        if fold(names[-1]) not in fold(shown):
            raise ActionFailed(f'Auto-Lock did not change to "{names[-1]}"')

    def _locate(self, names: tuple[str, ...]) -> tuple[Element, Point]:
        screen = self._phone.screen()
        # If one name is in the tree, even off screen, there is no need to scroll the page for each of the others.
        for name in [name for name in names if screen.find(name, Match.WORD, screen.content)] or names:
            with suppress(ActionFailed):
                how = Match.EXACT if name.isupper() else Match.WORD
                return verbs.locate(self._phone, Target(name, "Cell", match=how))
        raise ActionFailed(f"Settings has no row called {next(name for name in names if ' ' in name or '-' in name)}")

    def _leave(self) -> None:
        self._phone.terminate(SETTINGS)
        self._phone.home()


def says_never(texts: Iterable[str]) -> bool:
    """Whether these are the texts of the Auto-Lock row, set to Never, in any language that we know."""
    return _is(shown := tuple(texts), _ROW) and _is(shown, _NEVER)


def _choices(screen: Screen) -> dict[Element, tuple[str, ...]]:
    """Each row's identifier, then its label."""
    return {
        cell: (cell.name, cell.label or next((e.text for e in screen.descendants(cell) if e.type == "StaticText"), ""))
        for cell in screen.of_type("Cell")
    }


def _is(names: tuple[str, ...], wanted: tuple[str, ...]) -> bool:
    return bool({fold(name) for name in names if name} & {fold(name) for name in wanted})
