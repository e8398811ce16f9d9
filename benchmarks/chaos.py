"""A night under `ui`, through seeded faults of the phones and faults of the host, against sound phones.

python -m benchmarks.chaos [--attempts 1000] [--phones 8] [--kills 4]

The host's faults come in turn: a power cut, a full disk, `kill -9` for the web server and the daemon, and `kill -9` for
`ui`. Nobody resumes the night but the service. The disk is a tmpfs in a private mount namespace, so this needs Linux.
"""

import argparse
import json
import tempfile
from pathlib import Path

from testkit.chaos import chaos

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for option, default in (("attempts", 1000), ("phones", 8), ("kills", 4), ("rate", 0.015), ("tasks", "tag:smoke")):
        parser.add_argument(f"--{option}", type=type(default), default=default)
    parser.add_argument("--keep", type=Path, help="a new folder to keep both projects in")
    options = vars(parser.parse_args())
    with tempfile.TemporaryDirectory() as folder:
        kept = options.pop("keep")
        print(json.dumps(chaos(kept or Path(folder), **options, keep=bool(kept)), indent=1))
