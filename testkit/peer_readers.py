"""Opens an export with its format's own reader, and prints what that reader understood, as JSON.

It runs in the environment of `make peers`, so it imports nothing of ours: `python peer_readers.py atif|inspect DIR`.
"""

import json
import sys
from pathlib import Path


def read_atif(folder):
    from atif import Trajectory

    paths = sorted(Path(folder).rglob("*.json"))
    return [Trajectory.model_validate_json(path.read_bytes()).model_dump(mode="json") for path in paths]


def read_inspect(folder):
    from inspect_ai.log import (
        list_eval_logs,
        read_eval_log,
        read_eval_log_sample,
        read_eval_log_sample_summaries,
        recompute_metrics,
    )

    logs = []
    for info in list_eval_logs(folder):
        log = read_eval_log(info, resolve_attachments=True)
        summaries = read_eval_log_sample_summaries(info)
        assert len(summaries) == len(log.samples)
        for summary in summaries:
            assert read_eval_log_sample(info, summary.id, summary.epoch).uuid == summary.uuid
        logs.append(log.model_dump(mode="json"))
        recompute_metrics(log)
        logs[-1]["recomputed"] = log.results.model_dump(mode="json")
    return logs


if __name__ == "__main__":
    print(json.dumps({"atif": read_atif, "inspect": read_inspect}[sys.argv[1]](sys.argv[2])))
