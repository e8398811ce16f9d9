"""The command line. Commands are thin. Only those that use Dagster import it, since that takes seconds."""

import gc
import io
import os
import signal
import sys

from phoneshell_pipeline.base.disk import DISK_FULL, is_disk_full
from phoneshell_pipeline.base.processes import allow_many_files
from phoneshell_pipeline.cli.app import app
from phoneshell_pipeline.errors import InputError, RigFault

GC_THRESHOLD = 50_000
"""Grading and ranking make millions of objects with few reference cycles, so frequent collection only costs time."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label in another script must not end a command under LANG=C
        sys.stdout.reconfigure(errors="backslashreplace")
    os.environ.pop("DAGSTER_HOME", None)  # it would replace the project's dagster.yaml, and turn telemetry on
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"  # otherwise Dagster would upload what other projects have logged
    allow_many_files()
    gc.set_threshold(GC_THRESHOLD)
    # Both signals must raise KeyboardInterrupt, so that phones are given back. SIGINT is set too, because a shell
    # starts a background job with it ignored.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        app(prog_name="phoneshell-pipeline")
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except RigFault as fault:  # in a cluster, a claim can expire while this command is suspended
        print(f"{fault}; nothing more was written, so run the command again", file=sys.stderr)
        sys.exit(1)
    except OSError as error:
        cause = DISK_FULL if is_disk_full(error) else error.strerror if error.filename else error
        print(f"{error.filename}: {cause}" if error.filename else cause, file=sys.stderr)
        sys.exit(1)
    finally:
        gc.freeze()  # otherwise Python spends half a second collecting Dagster's modules at exit
