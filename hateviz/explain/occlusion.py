"""Explaining by deletion, which needs nothing of a model but its predictions."""

import numpy as np

from hateviz.errors import HatevizError, counted
from hateviz.explain.attributions import OCCLUSION, Attribution
from hateviz.explain.instance import Instance
from hateviz.schema import Floats

MOST_DELETED = 12
_MOST_GROUPS, _CANDIDATES = 128, 24
_LONGEST_TO_FLIP = 5000
_TO_TEST = 12
"""The most deletions that testing an explanation's faithfulness takes."""


def most_variants(words: int, to_flip: bool = False) -> int:
    """How many texts a model may have to read to explain one of that many words, or also to find its smallest flip."""
    steps, candidates = min(words, MOST_DELETED), min(words, _CANDIDATES)
    return 1 + min(words, _MOST_GROUPS) + (steps * (candidates + 1) if to_flip else _TO_TEST)


def occlusion(instance: Instance) -> Attribution:
    scores, read = np.zeros(len(instance.words)), instance.words_read
    size = max(1, -(-len(read) // min(_MOST_GROUPS, instance.most_variants)))
    groups = [read[start : start + size] for start in range(0, len(read), size)]
    falls = instance.falls(groups, unanswered=np.nan)
    for group, fall in zip(groups, np.nan_to_num(falls), strict=True):
        scores[group] = fall / len(group)
    note = f"The text is long, so words were deleted {size:,} at a time." if size > 1 else ""
    if unanswered := int(np.isnan(falls).sum()):
        note += f" The model gave no class after {counted(unanswered, 'deletion')}, so those words show as 0."
    return Attribution(OCCLUSION, scores.tolist(), note.strip())


def smallest_flip(instance: Instance) -> list[int] | None:
    """Few words whose deletion makes another class the likeliest. Greedy, so there may be fewer."""
    if len(instance.text) > _LONGEST_TO_FLIP:
        raise HatevizError(f"The search takes texts of up to {_LONGEST_TO_FLIP:,} characters. Shorten this one.")

    def margins(deletions: list[list[int]]) -> Floats:
        probabilities = instance.probabilities_without(deletions)
        leads: Floats = probabilities[:, instance.target] - np.delete(probabilities, instance.target, 1).max(axis=1)
        return np.nan_to_num(leads, nan=np.inf)  # no class is not another class

    scores = occlusion(instance).scores
    candidates = sorted(instance.words_read, key=lambda word: -scores[word])[:_CANDIDATES]
    deleted = list[int]()
    while candidates and len(deleted) < MOST_DELETED:
        leads = margins([[*deleted, word] for word in candidates])
        deleted.append(candidates.pop(int(leads.argmin())))
        if leads.min() < 0:
            for word in deleted[:-1]:
                fewer = [other for other in deleted if other != word]
                deleted = fewer if margins([fewer])[0] < 0 else deleted
            return sorted(deleted)
    return None
