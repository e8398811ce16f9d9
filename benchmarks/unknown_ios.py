"""Verdicts on phones whose screens the probes were not written for, against the simulator's true state.

python -m benchmarks.unknown_ios [--attempts 500] [--seed 0] [--unchanged]
"""

import argparse
import json
import sys
import tempfile

from testkit.unknown_ios import measure

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--attempts", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--first-phone", type=int, default=0, help="start at this phone, to look again at one case")
    parser.add_argument("--unchanged", action="store_true", help="change no screen, as a control")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        result = measure(folder, options.attempts, options.seed, not options.unchanged, options.first_phone)
    print(json.dumps(result, indent=1))
    sys.exit(bool(result["wrong"]))
