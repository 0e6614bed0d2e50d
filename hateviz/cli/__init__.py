"""The command line: flags in, `Workspace` called, JSON or a table out."""

import sys

# Importing a module registers its commands.
from hateviz.cli import (  # noqa: F401
    classes,
    connections,
    datasets,
    diagnostics,
    explanations,
    fairness,
    labels,
    runs,
    scores,
    shortcuts,
    splits,
    workspace,
)
from hateviz.cli.common import app, run_command


def main() -> None:
    sys.exit(run_command(app, sys.argv[1:]))
