"""What a model could lean on in the training rows, and should not."""

from collections.abc import Iterable

from hateviz.api.arguments import checked_limit, several
from hateviz.api.base import WorkspaceBase, warn
from hateviz.results.shortcuts import ShortcutResult, TermMarks
from hateviz.workspace import term_marks


class ShortcutMethods(WorkspaceBase):
    def shortcuts(
        self,
        dataset: str,
        *,
        run: str | None = None,
        task: str | None = None,
        split: str | None = None,
        limit: int | None = None,
    ) -> list[ShortcutResult]:
        """Return what predicts a class in train and may have nothing to do with it, the riskiest first.

        It looks at hashtags, names, identity terms, links, emoji, words, length and the dataset's other columns.
        Terms that are marked fair come last.

        Args:
            run: Also measure how much this run relies on each term, by adding it to texts of other classes.
            split: Look in this split, and not in train.
            limit: How many to return, up to 60. By default 20.
        """
        from hateviz.workspace.diagnostics import shortcuts  # brings scikit-learn

        scope = self._scope(dataset, run, task, split)
        scope = scope if split else shortcuts.training_scope(scope)
        with self._asking():
            results = shortcuts.results(scope, checked_limit(limit) or shortcuts.USUAL_LIMIT, self._progress)
        warn(" ".join(shortcuts.caveats(scope)))
        return results

    def mark(
        self,
        dataset: str,
        *,
        shortcut: str | Iterable[str] = (),
        fair: str | Iterable[str] = (),
        clear: str | Iterable[str] = (),
    ) -> TermMarks:
        """Mark terms as shortcuts or as fair evidence of a class, and return all of the dataset's marks.

        Args:
            shortcut: Terms that `train` and `retrain` then leave out, given `ignore="marked"`.
            fair: Terms that `shortcuts` then lists last.
            clear: Terms whose mark is taken back.
        """
        storage, data = self._storage, self._storage.dataset(dataset)
        given = {term_marks.SHORTCUT: several(shortcut), term_marks.FAIR: several(fair), "": several(clear)}
        term_marks.put(storage, data, [(term, mark) for mark, terms in given.items() for term in terms])
        return {
            "shortcut": term_marks.marked(storage, data, term_marks.SHORTCUT),
            "fair": term_marks.marked(storage, data, term_marks.FAIR),
        }
