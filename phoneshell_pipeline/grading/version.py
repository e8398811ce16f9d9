"""The checker's version: a hash of the code that decides a grade. Grades stored under another version are stale."""

from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

from phoneshell_pipeline.base.disk import replacing
from phoneshell_pipeline.base.hashing import code_digest

_DECIDES = (
    "screen/**/*.py", "probes/**/*.py", "grading/**/*.py", "tasks/checks.py", "tasks/effects.py", "tasks/steps.py",
    "tasks/task.py", "tasks/expressions.py", "tasks/params.py", "tasks/template.py", "tasks/values.py",
    "evidence/evidence.py", "evidence/old_steps.py", "evidence/records.py", "evidence/tree_cache.py",
    "evidence/device_kind.py", "regrading/entries.py",
)  # fmt: skip


def deciding_files(package: Path) -> list[Path]:
    """The source files whose code decides a grade.

    A test fails if one of them imports a module that is not listed here and could affect a grade.
    """
    return sorted(path for pattern in _DECIDES for path in package.glob(pattern) if path.name[0] not in ".#")


@cache
def checker_version(package: Path = Path(__file__).parents[1]) -> str:
    """Parsing the code takes most of a second, so the result is kept beside Python's own cache."""
    sources = [path.read_bytes() for path in deciding_files(package)]
    whole = sha256(b"\0".join([*sources, (package / "base" / "hashing.py").read_bytes()])).hexdigest()
    kept = package / "__pycache__" / f"checker-{whole[:32]}"
    with suppress(OSError):
        return kept.read_text(encoding="utf-8")
    version = code_digest(sources)
    with suppress(OSError), replacing(kept) as file:  # an installation may be read-only
        file.write(version.encode())
    return version
