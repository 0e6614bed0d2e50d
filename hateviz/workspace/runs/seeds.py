"""The runs of one training with several seeds, which tables and comparisons take as one."""

from collections.abc import Sequence

import numpy as np

from hateviz.errors import quoted
from hateviz.schema import Bools, Ints
from hateviz.store.runs import Run
from hateviz.workspace.scope import Scope

GROUP = "seed_group"
"""The note that those runs share."""


def group_of(run: Run) -> str | None:
    """A run that was made from one of them inherits its notes, and is still no seed."""
    return None if run.provenance.parent else run.provenance.notes.get(GROUP)


def with_other_seeds(scope: Scope) -> list[Scope]:
    """The scope's own run first."""
    run = scope.require_run()
    if (group := group_of(run)) is None:
        return [scope]
    others = [other for other in scope.runs_of_task() if other.id != run.id and group_of(other) == group]
    return [scope, *map(scope.by, others)]


def answers(seeds: Sequence[Scope], rows: Bools) -> list[Ints]:
    return [each.predictions.predicted[rows] for each in seeds]


def caveat(seeds: Sequence[Scope], rows: Bools) -> str:
    """What would make their spread mislead."""
    provenances, (first, *others) = [each.require_run().provenance for each in seeds], answers(seeds, rows)
    name = quoted(seeds[0].require_run().name)
    if len({provenance.label_version for provenance in provenances}) > 1:
        return f"Labels were edited while the seeds of {name} were trained, which may add to their spread."
    if others and all(np.array_equal(first, other) for other in others):
        return f"Every seed of {name} gives the same answers."
    return ""
