"""Explaining by deletion, which needs nothing of a model but its predictions."""

import numpy as np

from hateviz.explain.question import Question
from hateviz.explain.results import OCCLUSION, Salience

_MOST_GROUPS = 128
_MOST_DELETED, _CANDIDATES = 12, 24


def occlusion(question: Question) -> Salience:
    import torch  # the linear recipes are explained without it
    from captum.attr import FeatureAblation

    scores = np.zeros(len(question.words))
    read = np.array(question.read, dtype=np.int64)
    if not len(read):
        return Salience(OCCLUSION, scores.tolist())
    size = -(-len(read) // _MOST_GROUPS)
    groups = np.arange(len(read)) // size

    def probability(kept: torch.Tensor) -> torch.Tensor:
        removals = [read[row[groups] == 0].tolist() for row in kept.numpy()]
        return torch.tensor(question.without(removals)[:, question.label], dtype=torch.float32)

    falls = FeatureAblation(probability).attribute(torch.ones(1, groups[-1] + 1), perturbations_per_eval=_MOST_GROUPS)
    scores[read] = (falls[0].numpy() / np.bincount(groups))[groups]
    return Salience(
        OCCLUSION, scores.tolist(), f"The text is long, so words were deleted {size} at a time." if size > 1 else ""
    )


def smallest_flip(question: Question) -> list[int] | None:
    """Few words whose deletion makes another class the likeliest. Greedy, so there may be fewer."""

    def lead(removals: list[list[int]]) -> list[float]:
        probabilities = question.without(removals)
        leads: list[float] = (
            probabilities[:, question.label] - np.delete(probabilities, question.label, 1).max(axis=1)
        ).tolist()
        return leads

    scores = occlusion(question).scores
    candidates = sorted(question.read, key=lambda word: -scores[word])[:_CANDIDATES]
    gone = list[int]()
    while candidates and len(gone) < _MOST_DELETED:
        leads = lead([[*gone, word] for word in candidates])
        gone.append(candidates.pop(int(np.argmin(leads))))
        if min(leads) < 0:
            for word in gone[:-1]:
                fewer = [other for other in gone if other != word]
                gone = fewer if lead([fewer])[0] < 0 else gone
            return sorted(gone)
    return None
