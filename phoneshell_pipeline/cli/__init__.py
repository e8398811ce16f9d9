"""The command line. Commands are thin, and import what they need when they run, so that `--help` is quick."""

import sys

from phoneshell_pipeline.errors import InputError


def main() -> None:
    from phoneshell_pipeline.cli.app import app

    try:
        app(prog_name="phoneshell-pipeline")
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"{error.filename}: {error.strerror}" if error.filename else error, file=sys.stderr)
        sys.exit(1)
