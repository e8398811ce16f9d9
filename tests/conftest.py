import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.lab import Lab


@pytest.fixture
def corpus():
    """Third-party captures and task files, which are not ours to commit."""
    if not (folder := os.environ.get("PHONESHELL_CORPUS")):
        pytest.skip("PHONESHELL_CORPUS is not set")
    return Path(folder)


@pytest.fixture
def lab(tmp_path):
    with ExitStack() as stack:
        yield Lab(tmp_path / "lab", stack)
