"""A sweep through seeded faults and `kill -9`s, against the same sweep on sound phones.

python -m benchmarks.chaos [--attempts 1000] [--phones 8] [--kills 5]
"""

import argparse
import json
import tempfile
from pathlib import Path

from testkit.chaos import chaos

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for option, default in (("attempts", 1000), ("phones", 8), ("kills", 5), ("rate", 0.015), ("tasks", "tag:smoke")):
        parser.add_argument(f"--{option}", type=type(default), default=default)
    parser.add_argument("--keep", type=Path, help="a new folder to keep both projects in")
    options = vars(parser.parse_args())
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(chaos(options.pop("keep") or Path(folder), **options), indent=1))
