"""The command line: flags in, `Workspace` called, JSON or a table out."""

import sys

from hateviz.cli import datasets, diagnostics, labels, runs, workspace  # noqa: F401 - each registers its commands
from hateviz.cli.common import app, run_command


def main() -> None:
    sys.exit(run_command(app, sys.argv[1:]))
