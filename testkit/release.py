"""The first release, taken from this repository's history, for benchmarks that run it beside today's code."""

import io
import os
import subprocess
import tarfile

from testkit.lab import CHECKOUT

COMMIT = "b2f2e6e5072a6527ae0e6481abb9fb1f9a6b1d14"


def unpack_release(folder):
    """Write the release's whole tree into a folder, and return the folder."""
    archive = subprocess.run(["git", "archive", COMMIT], cwd=CHECKOUT, capture_output=True)
    if archive.returncode:
        raise SystemExit(f"this needs commit {COMMIT[:7]}, which a shallow clone lacks: {archive.stderr.decode()}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tree:
        tree.extractall(folder, filter="data")
    return folder


def importing_from(tree):
    """The environment of a process that takes `phoneshell_pipeline` from this tree, whatever folder it runs in."""
    return {**os.environ, "PYTHONPATH": str(tree), "PYTHONSAFEPATH": "1"}
