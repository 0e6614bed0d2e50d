"""Whom a run treats worse."""

import os
from collections.abc import Iterable

from hateviz.api.arguments import Location, checked_limit, several
from hateviz.api.base import WorkspaceBase, warn
from hateviz.errors import HatevizError
from hateviz.formats.term_lists import TermGroup, parse_terms, read_term_groups
from hateviz.naming import option
from hateviz.places import given_path
from hateviz.results.fairness import GroupFairness, GroupSwap
from hateviz.text.identity.groups import IDENTITY
from hateviz.workspace import identity_terms
from hateviz.workspace.fairness import grouping, rates, swaps
from hateviz.workspace.scope import Scope


def term_groups(terms: "Location | Iterable[str] | None") -> list[TermGroup] | None:
    """Empty for the built-in list."""
    if terms is None:
        return None
    if isinstance(terms, str | os.PathLike):
        return [] if terms == IDENTITY else read_term_groups(given_path(terms))
    return parse_terms(map(str, terms))


def chosen_grouping(
    scope: Scope, terms: list[TermGroup] | None, group: str | Iterable[str] | None
) -> grouping.Grouping:
    if columns := several(group or ()):
        if terms is not None:
            raise HatevizError(f"Groups come from {option('terms')} or from {option('group')}. Give only one.")
        return grouping.by_columns(scope, columns)
    if terms is None:
        return grouping.usual(scope)
    return grouping.by_terms(terms) if terms else grouping.only_built_in(scope)


class FairnessMethods(WorkspaceBase):
    def fairness(
        self,
        run: str,
        split: str | None = None,
        *,
        terms: "Location | Iterable[str] | None" = None,
        group: str | Iterable[str] | None = None,
        swap: bool = False,
        task: str | None = None,
        positive: str | None = None,
        limit: int | None = None,
        keep: bool = False,
    ) -> list[GroupFairness] | list[GroupSwap]:
        """Return each group's false alarms, misses and AUCs, worst first.

        By default a group is the rows that mention it, by the dataset's own terms and the built-in English ones.
        Mentioning a group is not belonging to it.

        Args:
            split: By default test, or else dev.
            terms: A file of terms, or its lines as a list. `"identity"` is the built-in list alone.
            group: A column that names each row's groups, or a column for each group.
            swap: Instead, exchange the terms of a category in the split's texts. It needs the model and no labels.
            positive: The harmful class, where the names of the classes do not say.
            limit: With `swap`, the most texts that the model reads: by default 20,000, or 2,000 if it is connected.
            keep: Keep `terms` as the dataset's own, for the pages, the report and the model card too.
        """
        scope, own = self._scope(None, run, task, split), term_groups(terms)
        chosen = chosen_grouping(scope, own, group)
        if keep and own is None:
            raise HatevizError(f"{option('keep', True)} keeps a list of terms. Give one with {option('terms')}.")
        if limit is not None and not swap:
            raise HatevizError(f"{option('limit')} is for {option('swap', True)}. Without that, every row counts.")
        groups: list[GroupFairness] | list[GroupSwap]
        if swap:
            with self._asking():
                swapped = swaps.swap(scope, chosen, positive, checked_limit(limit), self._progress)
            groups, warnings = swapped.groups, swaps.warnings(scope, chosen, positive, swapped)
        else:
            measured = rates.measure(scope, chosen, positive, self._progress)
            groups, warnings = measured.groups, measured.warnings
        if keep:
            identity_terms.keep(self._storage, scope.data, own or [])
        for warning in warnings + chosen.notes:
            warn(warning)
        return groups
