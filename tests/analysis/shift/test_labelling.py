"""Another guideline, noise and other class shares all move the labels, and each must be told from the others."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from hateviz.analysis.shift.diagnosis import diagnose
from hateviz.analysis.shift.summary import causes_of, summarise
from hateviz.schema import Task
from tests.analysis.corpora import WORDS, side, tagged

TASK = Task("t", ("fine", "rude"))
RUDENESS = np.random.default_rng(0).normal(size=150)


def graded(rows, seed, line=0.5):
    """A text is as rude as its words, and is labelled so from `line` on. Half of all texts mention a user."""
    random = np.random.default_rng(seed)
    words = random.integers(len(RUDENESS), size=(rows, 9))
    rudeness = (RUDENESS[words] - RUDENESS.mean()).sum(axis=1) / 3
    labels = (rudeness + random.normal(0, 0.3, rows) > line).astype(int)
    frame = pd.DataFrame({"text": map(" ".join, WORDS[words]), "label": labels, "predicted": (rudeness > 0.5) * 1})
    return tagged(frame, "@user", random.random(rows) < 0.5)


def diagnosed(target):
    found = diagnose(side(graded(3000, 0), "train"), side(target, "test"), TASK, side(graded(1500, 1), "dev"))
    return found, causes_of(summarise(found)), {cost.cause: cost.macro_f1 for cost in found.fall.costs}


def score(rows):
    return f1_score(rows.label, rows.predicted, average="macro")


@pytest.mark.parametrize("line", [-0.3, 1.2])
def test_a_moved_line_is_a_guideline_and_no_word_is_blamed_for_it(line):
    as_before, target = graded(2000, 2), graded(2000, 2, line)
    found, causes, costs = diagnosed(target)
    assert (causes, found.flips) == (["guideline"], [])
    assert found.labelling.moved == pytest.approx(target.label.mean() - as_before.label.mean(), abs=0.04)
    assert costs["guideline"] == pytest.approx(score(as_before) - score(target), abs=0.05)


def test_labels_that_are_drawn_again_are_noise():
    clean, random = graded(2000, 2), np.random.default_rng(3)
    noisy = clean.assign(label=clean.label.where(random.random(2000) > 0.4, random.permutation(clean.label)))
    found, causes, costs = diagnosed(noisy)
    assert (causes, found.flips) == (["noise"], [])
    assert found.labelling.ranking_lost_ci[0] < 0.4 < found.labelling.ranking_lost_ci[1]
    assert costs["noise"] == pytest.approx(score(clean) - score(noisy), abs=0.04)


def test_more_rude_texts_are_no_new_guideline():
    rows = graded(4000, 2)
    _, causes, _ = diagnosed(rows[(rows.label == 1) | (rows.index % 3 == 0)])
    assert causes[0] == "shares"
    assert not {"guideline", "noise"} & set(causes)


def test_a_changed_term_stands_out_beside_a_new_guideline():
    target = graded(2500, 2, -0.3)
    rudest = WORDS[RUDENESS.argmax()]
    found, causes, _ = diagnosed(target.assign(label=target.label * ~target.text.str.contains(rudest)))
    assert set(causes) == {"guideline", "meanings"}
    assert [flip.term for flip in found.flips] == [rudest]


@pytest.mark.parametrize("seed", range(2, 6))
def test_nothing_is_named_where_nothing_changed(seed):
    assert diagnosed(graded(1500, seed))[1] == []


def test_a_term_that_moved_to_a_topic_of_its_own_has_changed():
    source, target = graded(3000, 0), graded(1500, 2)
    source, campaign = tagged(source, "#Tag", (source.label == 1) & (source.index % 3 == 0)), target.index % 4 == 0
    target = tagged(target, "#Tag high tide at the flood gates", campaign)
    found = diagnose(side(source), side(target.assign(label=target.label * ~campaign)), TASK)
    assert [flip.term for flip in found.flips] == ["#Tag"]
