import pytest

from hateviz.features.word_counts import sentiment, word_sentiment
from hateviz.text.token_rows import token_rows


def test_the_word_list_alone_agrees_with_vader_where_none_of_its_rules_apply():
    texts = ["what a lovely day", "they hate the ugly bridge", "good bread and terrible soup", "the table", ""]
    assert word_sentiment(token_rows(texts, ("lower",))) == pytest.approx(sentiment(texts), abs=1e-3)
