"""A person borrowing a phone. A sweep finishes its current attempt, gives the phone back and leaves it alone."""

from pathlib import Path

from phoneshell_pipeline.base.disk import replacing


def held_by(folder: Path) -> str:
    """Who has borrowed the phone with this folder, and why; empty if nobody."""
    try:
        return (folder / "hold").read_text(encoding="utf-8", errors="replace")
    except FileNotFoundError:
        return ""


def hold(folder: Path, who: str) -> None:
    with replacing(folder / "hold") as file:
        file.write(who.encode())


def release(folder: Path) -> None:
    (folder / "hold").unlink(missing_ok=True)
