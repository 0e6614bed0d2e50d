"""Exchange the groups that a split's texts name, and see what the run makes of it. No labels are needed."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hateviz.analysis.fairness import summary, swaps
from hateviz.errors import HatevizError, counted
from hateviz.models.wrappers import reads_context
from hateviz.naming import option
from hateviz.progress import SILENT, Progress
from hateviz.schema import Bools, Floats, Ints, Role
from hateviz.text.context import text_of
from hateviz.text.identity.groups import Group, TermList, built_in
from hateviz.text.identity.swapping import swapped
from hateviz.workspace import cache
from hateviz.workspace.connections.connection import is_connected
from hateviz.workspace.connections.models import is_on_request
from hateviz.workspace.fairness.grouping import Grouping, mentioning
from hateviz.workspace.predictions import blank_predictions, put_scores
from hateviz.workspace.run_models import require_model
from hateviz.workspace.scope import Scope
from hateviz.workspace.scores import curves

_MOST_TEXTS, _MOST_TEXTS_TO_SEND = 20_000, 2000
_MOST_ROWS, _EXAMPLES, _BATCH = 50_000, 10, 1000


@dataclass(frozen=True)
class Example:
    text: str
    swapped: str
    before: float
    after: float
    is_flipped: bool


@dataclass(frozen=True)
class Swaps:
    groups: list[Any]
    """Each a `GroupSwap`. The cache cannot check a `TypedDict` before Python 3.12."""
    examples: dict[str, list[Example]]
    """For each group, the texts whose probability of harm it moves most."""
    tried: int
    left_out: int
    unanswered: int

    @property
    def summary(self) -> str:
        return summary.of_swaps(self.groups)


class _Text(NamedTuple):
    position: int
    original: int
    variants: dict[int, str]
    """By the group's place in its category, with the original among them."""


def _variants(position: int, whole: str, terms: TermList, groups: list[Group]) -> _Text | None:
    """The first of these groups that the text names gives way to each that it does not name. Its context stays."""
    text = text_of(whole)
    mentions = [mention for mention in terms.mentions(text) if mention.group in groups]
    named, own = {mention.group for mention in mentions}, [m for m in mentions if m.group is mentions[0].group]
    others = {at: swapped(text, own, group) for at, group in enumerate(groups) if own and group not in named}
    if not (variants := {at: new + whole[len(text) :] for at, new in others.items() if new is not None}):
        return None
    return _Text(position, original := groups.index(own[0].group), {original: whole} | variants)


def _texts(scope: Scope, terms: TermList, groups: list[Group], rows: Ints, budget: float) -> tuple[list[_Text], int]:
    """A random sample whose variants fit the budget, with no two copies, and how many rows were not tried."""
    rows = np.random.default_rng(0).permutation(rows[np.unique(scope.storage.copy_keys(scope.data)[rows], True)[1]])
    texts, with_context = list[_Text](), reads_context(scope.predictor.model)
    for start in range(0, len(rows), _BATCH):
        batch = rows[start : start + _BATCH]
        for done, whole in enumerate(scope.storage.inputs(scope.data, batch, with_context), start):
            if text := _variants(int(rows[done]), whole, terms, groups):
                if (budget := budget - len(text.variants)) < 0:
                    return texts, len(rows) - done
                texts.append(text)
    return texts, 0


def _answers(scope: Scope, texts: list[str], harmful: Bools, progress: Progress) -> tuple[Floats, Bools]:
    """The probability of harm, which is NaN where the model gave none, and whether the run flags the text."""
    predictor = scope.predictor
    into = blank_predictions(scope.data, list(predictor.class_maps), len(texts))
    size = max(len(texts), 1) if is_on_request(predictor.model) else _BATCH
    for start in range(0, len(texts), size):
        progress(start / len(texts), "Predicting the exchanged texts")
        batch = texts[start : start + size]
        into.roles[put_scores(into, start + np.arange(len(batch)), predictor.probabilities(batch))] = Role.UNSEEN
    decided = scope.decide(into)
    harm = np.where(decided.predicted >= 0, decided.probabilities[:, harmful].sum(axis=1, dtype=np.float64), np.nan)
    return harm[: len(texts)], harmful[np.maximum(decided.predicted, 0)][: len(texts)]


def _examples(texts: list[_Text], variants: swaps.Variants, group: int) -> list[Example]:
    """Texts that it was put into, and those from which it was taken out for a middling other group."""
    pairs = []
    for text, harm, flagged in zip(texts, variants.harm, variants.flagged, strict=True):
        answered = sorted((at for at in text.variants if not np.isnan(harm[at])), key=harm.__getitem__)
        if {group, text.original} <= set(answered) and (others := [at for at in answered if at != group]):
            old, new = text.original, others[len(others) // 2] if group == text.original else group
            before, after = text_of(text.variants[old]), text_of(text.variants[new])
            example = Example(before, after, float(harm[old]), float(harm[new]), bool(flagged[old] != flagged[new]))
            pairs.append(((harm[new] - harm[old]) * (1 if new == group else -1), example))
    raises_harm = bool(sum(effect for effect, _ in pairs) >= 0)
    return [example for _, example in sorted(pairs, key=lambda pair: pair[0], reverse=raises_harm)[:_EXAMPLES]]


def _swap(scope: Scope, grouping: Grouping, harmful: Bools, limit: int, progress: Progress) -> Swaps:
    terms, groups_of, rows_of = grouping.terms or built_in(), defaultdict(list), defaultdict(list)
    rows = np.sort(np.random.default_rng(0).permutation(scope.rows)[:_MOST_ROWS])
    for group in terms.groups:
        groups_of[group.category].append(group)
    for named in mentioning(scope, grouping, rows, progress.between(0, 0.2)):
        rows_of[named.category].append(named.rows)
    candidates = {category: np.unique(np.concatenate(own)) for category, own in rows_of.items()}
    texts_of, left_out = dict[str, list[_Text]](), 0
    # Small categories go first, so that what they leave of the limit goes to the large ones.
    for done, category in enumerate(sorted(candidates, key=lambda c: len(candidates[c]) * len(groups_of[c]))):
        budget = limit / (len(candidates) - done)
        texts_of[category], skipped = _texts(scope, terms, groups_of[category], candidates[category], budget)
        limit, left_out = limit - sum(len(text.variants) for text in texts_of[category]), left_out + skipped
    every = [variant for texts in texts_of.values() for text in texts for variant in text.variants.values()]
    harm, flagged = _answers(scope, every, harmful, progress.between(0.2, 1))
    categories, examples, start = [], dict[str, list[Example]](), 0
    for category, texts in texts_of.items():
        names = [group.name for group in groups_of[category]]
        cells = np.array([(at, group) for at, text in enumerate(texts) for group in text.variants], np.int64)
        places, own = tuple(cells.reshape(-1, 2).T), slice(start, start := start + len(cells))
        harm_of, flagged_of = np.full((len(texts), len(names)), np.nan), np.zeros((len(texts), len(names)), dtype=bool)
        harm_of[places], flagged_of[places] = harm[own], flagged[own]
        original = np.array([text.original for text in texts], dtype=np.int64)
        categories.append(swaps.Variants(category, names, harm_of, flagged_of, original))
        examples |= {name: _examples(texts, categories[-1], group) for group, name in enumerate(names)}
    tried = len({text.position for texts in texts_of.values() for text in texts})
    return Swaps(
        swaps.by_group(categories, not grouping.is_foreign), examples, tried, left_out, int(np.isnan(harm).sum())
    )


def usual_limit(scope: Scope) -> int:
    """How many texts the model reads unless the user says otherwise. Calls to a connected one may cost money."""
    return _MOST_TEXTS_TO_SEND if is_connected(scope.require_run()) else _MOST_TEXTS


def swap(
    scope: Scope, grouping: Grouping, positive: str | None = None, limit: int | None = None, progress: Progress = SILENT
) -> Swaps:
    """The model reads at most `limit` texts."""
    run = scope.require_run()
    if grouping.terms is None:
        raise HatevizError(
            f"A column has no terms to exchange. Leave out {option('group')}, or give {option('terms')}."
        )
    if len({group.category for group in grouping.terms.groups}) == len(grouping.terms.groups):
        raise HatevizError("Exchanging needs two groups of one category. List another term, on a line of its own.")
    require_model(scope.storage, run)
    harmful = curves.harmful_classes(scope, positive)
    most = limit or usual_limit(scope)
    name = f"swaps/{run.id}/{scope.task.name}/{scope.split}"
    stamp = f"{scope.data.revision} {run.revision} {grouping.stamp} {harmful.tolist()} {most}"
    return cache.get_or_compute(
        scope.storage, scope.data, name, stamp, Swaps, lambda: _swap(scope, grouping, harmful, most, progress)
    )


def warnings(scope: Scope, grouping: Grouping, positive: str | None, result: Swaps) -> list[str]:
    sample = f"This rests on a random sample of {counted(result.tried, 'text')}. For more, use {option('limit')}."
    unanswered = f"The model gave no class for {counted(result.unanswered, 'text')}, and the figures leave those out."
    notes = [grouping.warning, curves.counted_as_harmful(scope, positive), sample * bool(result.left_out)]
    return list(filter(None, [*notes, unanswered * bool(result.unanswered)]))
