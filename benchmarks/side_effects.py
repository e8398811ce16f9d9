"""Side-effect precision and recall against the simulator's true state, over attempts with random extra actions.

python -m benchmarks.side_effects [--attempts 500] [--seed 0]
"""

import argparse
import json
import tempfile

from testkit.side_effects import measure

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--attempts", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(measure(folder, **vars(parser.parse_args())), indent=2))
