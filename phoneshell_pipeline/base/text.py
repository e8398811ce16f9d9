"""Reading users' text files, and preparing paths and text to be shown or stored."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from io import StringIO
from pathlib import Path

from dotenv import dotenv_values

from phoneshell_pipeline.errors import InputError


def shown_path(path: Path) -> Path:
    """The path as a user in the current folder would type it."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def encoding_of(content: bytes) -> str:
    """UTF-8, or UTF-16 if a byte-order mark says so. These codecs keep the mark, so a rewritten file still has it."""
    return {BOM_UTF16_LE: "utf-16-le", BOM_UTF16_BE: "utf-16-be"}.get(content[:2], "utf-8")


def decode(content: bytes) -> str:
    return content.decode(encoding_of(content)).removeprefix("\ufeff")


def encodable(text: str) -> str:
    """Replace each lone surrogate with `?`. A model or a file can produce one, and JSON and Parquet refuse it."""
    return text.encode(errors="replace").decode()


def read_text(path: Path) -> str:
    """Read a user's text file. Raises `InputError` if it cannot be opened or decoded."""
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise InputError(f"{shown_path(path)}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError(f"{shown_path(path)}:{line}: this is not UTF-8; save the file as UTF-8") from None


def read_env(folder: Path) -> dict[str, str]:
    """The variables that a folder's `.env` sets, if it has one."""
    text = read_text(folder / ".env") if (folder / ".env").is_file() else ""
    return {name: value for name, value in dotenv_values(stream=StringIO(text)).items() if value is not None}


def printable(text: str) -> str:
    """Replace line breaks and control characters with spaces, since a YAML comment or XML text cannot hold them."""
    return "".join(character if character.isprintable() else " " for character in text)
