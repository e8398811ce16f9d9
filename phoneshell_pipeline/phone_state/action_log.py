"""The current attempt's steps, kept on the host's disk, so that after a kill cleanup knows which rows it added."""

import time
from contextlib import suppress
from pathlib import Path

import orjson

from phoneshell_pipeline.device.recorder import Recorder
from phoneshell_pipeline.evidence import Attempt, Evidence, Frame, Step
from phoneshell_pipeline.evidence import rows as codec

_SOON_SECONDS = 600


class ActionLog:
    """A line is appended whenever the last step changes. If the end of the log is lost, fewer rows are deleted."""

    def __init__(self, folder: Path) -> None:
        self._path, self._frames_written = folder / "actions.jsonl", 0

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)
        self._frames_written = 0

    def add_last_step(self, recorder: Recorder) -> None:
        evidence = recorder.evidence
        frames = evidence.frames[self._frames_written :]
        line = {
            "attempt": None if self._frames_written else vars(evidence.attempt),
            "frames": list(map(vars, frames)),
            "trees": {frame.tree_hash: evidence.read_tree(frame.tree_hash) for frame in frames},
            "number": len(evidence.steps),
            "step": vars(evidence.steps[-1]),
        }
        self._frames_written = len(evidence.frames)
        with suppress(OSError), self._path.open("ab") as file:  # a full disk is no fault of the agent's
            file.write(orjson.dumps(codec.storable(line), option=orjson.OPT_APPEND_NEWLINE))

    def read(self) -> Evidence | None:
        """What a killed attempt did, as far as the log is whole."""
        attempt, frames, trees, steps = None, list[Frame](), dict[str, str](), dict[int, Step]()
        with suppress(OSError, ValueError, LookupError, TypeError):
            for line in map(orjson.loads, self._path.read_bytes().splitlines()):
                attempt = attempt or codec.from_json(Attempt, line["attempt"])
                frames += [codec.from_json(Frame, frame) for frame in line["frames"]]
                if any(frame.frame != number for number, frame in enumerate(frames)):  # a line was not written
                    break
                trees |= line["trees"]
                steps[line["number"]] = codec.from_json(Step, line["step"])
        if not attempt:
            return None
        # A step with no outcome may never have reached the phone, and by now its owner may have made such a row.
        is_recent = time.time() - self._path.stat().st_mtime < _SOON_SECONDS
        known = [step for step in steps.values() if is_recent or step.ok is not None]
        return Evidence(attempt, frames, known, read_tree=trees.get)
