import subprocess
import sys

import pytest

SCRIPT = """
import sys, pyarrow as pa
from phoneshell_pipeline.evidence.arrow_start import start_arrow_without_pandas
start_arrow_without_pandas()
table = pa.table({"a": pa.array([1, 2])})
assert "pandas" not in sys.modules
assert table.to_pandas()["a"].sum() == 3
"""


@pytest.mark.slow
def test_pandas_is_loaded_only_for_whoever_asks_for_it():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
