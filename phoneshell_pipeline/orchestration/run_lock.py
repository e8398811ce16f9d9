"""The file lock that a run's process takes for as long as it lives. A free lock shows that the process has gone."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from phoneshell_pipeline.claims import FileClaims, Key


def _local_claims(root: Path) -> FileClaims:
    return FileClaims(root / "var" / "claims")


@contextmanager
def locking_run(root: Path, run_id: str) -> Iterator[None]:
    """Take the run's lock for the length of a block. The block also runs if the lock cannot be taken."""
    with ExitStack() as stack:
        with suppress(OSError):
            is_here = (root / "pipeline.yaml").is_file()  # a cluster's worker is given the controller's folder
            if is_here and (claim := _local_claims(root).take(Key.LAUNCH.of(run_id), "run")):
                stack.callback(claim.release)
        yield


def began_here(root: Path, run_id: str) -> bool:
    return _local_claims(root).was_taken(Key.LAUNCH.of(run_id))


def is_running(root: Path, run_id: str) -> bool:
    """Whether a process on this host is working on the run."""
    return bool(_local_claims(root).holder(Key.LAUNCH.of(run_id)))
