"""All of the store's file access, so that the store can be a folder or a bucket."""

import copy
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
from pyarrow import fs

from phoneshell_pipeline.base.disk import free_bytes, replacing
from phoneshell_pipeline.errors import InputError

_READS = 5
_NEVER_REPLACED = ("screenshots/", "journal/")


class Files:
    """Files under one root, by relative path. A reader sees a file whole or not at all."""

    def __init__(self, location: str | Path) -> None:
        self.location = str(location)
        self.local = "://" not in self.location
        self._checks: tuple[Callable[[], None], ...] = ()
        if self.local:
            self._fs, self._root = fs.LocalFileSystem(), Path(location).absolute().as_posix()
        else:
            try:
                self._fs, root = fs.FileSystem.from_uri(_with_single_puts(self.location))
            except pa.ArrowInvalid as error:
                raise InputError(f"pipeline.yaml: `store` must be a folder or an s3:// address ({error})") from None
            self._root = root.rstrip("/")

    def fenced(self, check: Callable[[], None]) -> Self:
        """The same files, where `check` is called at the last moment before each change, and may raise to stop it."""
        fenced = copy.copy(self)
        fenced._checks += (check,)
        return fenced

    def _fence(self) -> None:
        for check in self._checks:
            check()

    def open(self, path: str) -> pa.NativeFile:
        """Raises `FileNotFoundError`."""
        return self._fs.open_input_file(f"{self._root}/{path}")

    def read(self, path: str) -> bytes | None:
        try:
            for _ in range(_READS):
                with self.open(path) as file:
                    content = bytes(file.read())
                if self._is_whole(path, content):
                    break
        except FileNotFoundError:
            return None
        return content

    def _is_whole(self, path: str, content: bytes) -> bool:
        """Arrow asks a bucket for the size and then for so many bytes, and a longer object may arrive in between."""
        if self.local or path.startswith(_NEVER_REPLACED) or content.endswith(b"PAR1"):  # as all Parquet files end
            return True
        with self.open(path) as file:
            return bool(file.size() == len(content))

    @contextmanager
    def create(self, path: str) -> Iterator[Any]:
        """A stream that replaces the file, durably, if the block ends without an error."""
        if not self.local:  # closing an upload commits it, even after an error, so hold the bytes back
            yield (buffer := pa.BufferOutputStream())
            self._fence()
            with self._fs.open_output_stream(f"{self._root}/{path}", compression=None) as stream:
                stream.write(buffer.getvalue())
            return
        with replacing(Path(self._root, path)) as file:
            yield file
            self._fence()

    def write(self, path: str, content: bytes) -> None:
        with self.create(path) as stream:
            stream.write(content)

    def stamp(self, path: str) -> tuple[int, int] | None:
        """Size and modification time, which differ once the file is replaced; None if there is no such file."""
        info = self._fs.get_file_info(f"{self._root}/{path}")
        return (info.size, info.mtime_ns) if info.is_file else None

    def names(self, folder: str) -> list[str]:
        """What is directly inside a folder, in order, without unfinished files."""
        if self.local:  # Arrow's listing fails when a file goes while it looks
            try:
                found = os.listdir(f"{self._root}/{folder}")  # noqa: PTH208
            except (FileNotFoundError, NotADirectoryError):
                found = []
        else:
            selector = fs.FileSelector(f"{self._root}/{folder}".rstrip("/"), allow_not_found=True)
            found = [info.base_name for info in self._fs.get_file_info(selector)]
        return sorted(name for name in found if not name.startswith("."))

    def sizes(self, folder: str = "") -> dict[str, int]:
        """Every file below a folder, with its size."""
        top = f"{self._root}/{folder}".rstrip("/")
        if self.local:
            found = self._fs.get_file_info([f"{above}/{name}" for above, _, names in os.walk(top) for name in names])
        else:
            found = self._fs.get_file_info(fs.FileSelector(top, allow_not_found=True, recursive=True))
        return {info.path[len(self._root) + 1 :]: info.size for info in found if info.is_file}

    def touch(self, path: str) -> bool:
        """Whether a file exists. A local one is marked as just used."""
        if self.local:
            with suppress(OSError):
                os.utime(f"{self._root}/{path}")
        try:
            self.open(path).close()  # one request, where asking about a missing object takes two
        except FileNotFoundError:
            return False
        return True

    def delete(self, path: str) -> None:
        self._fence()
        with suppress(FileNotFoundError):
            self._fs.delete_file(f"{self._root}/{path}")

    def free_bytes(self) -> int | None:
        """None where there is no limit to ask for."""
        return free_bytes(Path(self._root)) if self.local else None


def _with_single_puts(address: str) -> str:
    """Unless it is told otherwise, Arrow uploads even a small file to S3 in three requests."""
    if not address.startswith("s3://") or "allow_delayed_open=" in address:
        return address
    return f"{address}{'&' if '?' in address else '?'}allow_delayed_open=true"
