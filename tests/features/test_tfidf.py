from itertools import pairwise
from zlib import crc32

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from hateviz.features import tfidf
from hateviz.features.tfidf import Features
from hateviz.text.steps import tokenize
from tests.text.test_token_rows import messy_texts

STEPS = ("mask_addresses", "lower")


def spelt_out(text, kind):
    """Each feature's bucket and the words that make it, as released checkpoints define them."""
    tokens = tokenize(text, STEPS)
    placed = list(zip(tokens.texts, tokens.owners, strict=True))
    features = [(token, [word]) for token, word in placed]
    if kind == "pairs":
        features += [(f"{first} {second}", [one, other]) for (first, one), (second, other) in pairwise(placed)]
    if kind == "characters":
        padded = [(f" {token[:60]} ", word) for token, word in placed]
        features = [(p[i : i + n], [word]) for p, word in padded for n in range(2, 6) for i in range(len(p) - n + 1)]
    return [(crc32(feature.encode(errors="replace")) % (1 << 22), words) for feature, words in features]


@pytest.mark.parametrize("kind", ["words", "pairs", "characters"])
def test_features_are_the_tf_idf_of_the_spelt_out_strings(kind, monkeypatch):
    monkeypatch.setattr(tfidf, "_TOKENS_AT_ONCE", 100)
    monkeypatch.setattr(tfidf, "_TEXTS_AT_ONCE", 64)
    train, new = messy_texts(400, seed=1), messy_texts(150, seed=2)
    plain = TfidfVectorizer(analyzer=lambda t: [b for b, _ in spelt_out(t, kind)], min_df=2, sublinear_tf=True)
    features = Features(STEPS, [kind])
    assert abs(features.fit_transform(train, 2) - plain.fit_transform(train)).max() < 1e-6
    assert list(features.state().arrays[f"{kind}/buckets"]) == sorted(plain.vocabulary_)
    expected = plain.transform(new)
    assert abs(features.transform(new) - expected).max() < 1e-6

    weights = np.random.default_rng(0).normal(size=(features.width, 3)).astype(np.float32)
    assert features.product(new, weights) == pytest.approx(expected @ weights, abs=1e-5)
    for text, row in zip(new[:40], expected.toarray(), strict=False):
        shares = np.zeros((len(tokenize(text, STEPS).words), 3))
        for bucket in {bucket for bucket, _ in spelt_out(text, kind)} & plain.vocabulary_.keys():
            makers = [word for other, words in spelt_out(text, kind) if other == bucket for word in words]
            column = plain.vocabulary_[bucket]
            np.add.at(shares, makers, row[column] * weights[column] / len(makers))
        assert features.contributions(text, weights) == pytest.approx(shares, abs=1e-5)


@pytest.mark.parametrize("train", [[], ["", " "], ["one"]])
def test_next_to_nothing_can_be_fitted_and_applied(train):
    features = Features(STEPS, ["pairs", "characters"])
    assert features.fit_transform(train, 2).shape == (len(train), features.width)
    assert features.transform([]).shape == (0, features.width)
    assert not features.product(["", "zzz"], np.ones((features.width, 2))).any()
