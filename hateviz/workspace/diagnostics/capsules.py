"""What a run's capsules do over a split."""

from collections import Counter

import numpy as np

from hateviz.errors import HatevizError, counted, quoted
from hateviz.explain.capsule_profiles import CapsuleProfile, CapsuleProfiles, CapsuleTerm, profile_capsules
from hateviz.features.state import digest
from hateviz.progress import SILENT, Progress
from hateviz.results.explanations import CapsulesResult, CapsuleWord
from hateviz.schema import UNLABELLED
from hateviz.workspace import cache
from hateviz.workspace.diagnostics import explanations
from hateviz.workspace.scope import Scope

_RECIPES = ("capsule", "ensemble", "emoji-capsule")
_MOST_ROWS = 500


def has_capsules(scope: Scope) -> bool:
    """Known without opening the model."""
    return explanations.can_explain(scope) and scope.require_run().provenance.recipe in _RECIPES


def profiles(scope: Scope, progress: Progress = SILENT) -> CapsuleProfiles:
    run, task = scope.require_run(), scope.task.name
    if not has_capsules(scope):
        raise HatevizError(f"{quoted(run.name)} has no capsules. These recipes do: {', '.join(_RECIPES)}.")
    applies = scope.included & (scope.data.current[task] >= UNLABELLED)
    if not len(rows := np.random.default_rng(0).permutation(np.flatnonzero(applies))[:_MOST_ROWS]):
        raise HatevizError("The task applies to no row of this split. Choose another.")

    def make() -> CapsuleProfiles:
        return profile_capsules(scope.predictor, task, rows, scope.storage.texts(scope.data, rows), progress)

    stamp = f"{scope.data.revision}/{digest([rows.tobytes().hex()])}"
    return cache.get_or_compute(
        scope.storage, scope.data, f"capsules/{run.id}/{task}/{scope.split}", stamp, CapsuleProfiles, make
    )


def _served(scope: Scope, capsule: CapsuleProfile) -> str:
    names = [quoted(scope.task.title(label)) for label in sorted(served.label for served in capsule.serves)]
    return ("both " if len(names) > 1 else "") + " and ".join(names) or "no class"


def summary(scope: Scope, found: CapsuleProfiles) -> str:
    groups = Counter(_served(scope, capsule) for capsule in found.capsules)
    (first, *counts), (name, *others) = groups.values(), groups
    parts = [f"{first} {'serves' if first == 1 else 'serve'} {name}", *map("{} {}".format, counts, others)]
    whose = f" in the first of {found.networks} capsule networks" if found.networks > 1 else ""
    return (
        f"Of {counted(len(found.capsules), 'capsule')}{whose}, {', '.join(parts)}. "
        f"Routing changes the class of {len(found.changed):,} of {counted(found.n, 'row')}, and moves the "
        f"probability by {found.mean_shift:.2f} on average."
    )


def _words(terms: list[CapsuleTerm]) -> list[CapsuleWord]:
    return [{"term": term.term, "value": term.value, "n": len(term.rows)} for term in terms]


def describe(scope: Scope, progress: Progress = SILENT) -> CapsulesResult:
    found, classes = profiles(scope, progress), scope.task.classes
    return {
        "summary": summary(scope, found),
        "n": found.n,
        "networks": found.networks,
        "changed_by_routing": len(found.changed),
        "mean_shift": found.mean_shift,
        "capsules": [
            {
                "capsule": capsule.number,
                "serves": [classes[served.label] for served in capsule.serves],
                "effects": dict(zip(classes, capsule.effects, strict=True)),
                "share": capsule.share,
                "takes": _words(capsule.takes),
                "evidence": {classes[served.label]: _words(served.terms) for served in capsule.serves},
            }
            for capsule in found.capsules
        ],
    }
