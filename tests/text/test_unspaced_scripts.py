import json
from pathlib import Path

import numpy as np
import pytest

from hateviz.analysis.near_copies import near_copy_pairs
from hateviz.analysis.slices import find_slices
from hateviz.analysis.terms import Terms, has_term
from hateviz.models.checkpoint import MANIFEST, read_checkpoint, save_checkpoint
from hateviz.progress import SILENT
from hateviz.text.steps import BY_SIGN, token_texts, tokenize
from hateviz.text.words import split_words

RELEASED = Path(__file__).parents[1] / "fixtures" / "by-sign-checkpoint"
"""A linear run that release 0.1 trained on made-up Chinese, Japanese and Thai. It is never rebuilt."""
TEXTS = ["这些老师真讨厌", "あの邻居は優しいです", "เพื่อนน่ารำคาญมาก"]
RELEASED_ANSWERS = [0.752873, 0.256191, 0.653336]


@pytest.mark.parametrize(
    "spaced",
    [
        "他们 喜欢 这些 老师 。",
        "私 は コーヒー が 好き",
        "ฉัน ไม่ ชอบ คน",
        "😀 他们 喜欢 pizza 和 咖啡",
        "#今天天气# 他们 喜欢",
        "https://example.org/a 他们 喜欢",
    ],
)
def test_a_sentence_without_spaces_is_cut_into_words_that_know_their_place(spaced):
    text = spaced.replace(" ", "")
    words = split_words(text)
    assert [word.text for word in words] == [text[word.start : word.end] for word in words] == spaced.split()
    assert token_texts(text, ()) == spaced.split()


def test_a_model_that_reads_signs_is_explained_in_words():
    tokens = tokenize("&#x4ed6;们喜欢 it", (BY_SIGN,))
    assert tokens.texts == ["他", "们", "喜", "欢", "it"]
    assert [tokens.words[owner].text for owner in tokens.owners] == ["他们", "他们", "喜欢", "喜欢", "it"]


def test_terms_are_words_and_pairs_as_they_were_typed():
    terms = Terms.of(["他们喜欢咖啡"])
    pairs = {"他们喜欢": True, "喜欢咖啡": True}
    assert dict(zip(terms.names, terms.is_pair, strict=True)) == dict.fromkeys(["他们", "喜欢", "咖啡"], False) | pairs
    assert [has_term("他们喜欢咖啡", term) for term in ("喜欢", "喜欢咖啡", "们喜")] == [True, True, False]


def test_near_copies_share_words_and_not_only_signs():
    text = "昨天我们的老师在学校门口告诉所有同学明天考试取消"
    pairs = near_copy_pairs([text, text + "了", text[::-1]], np.arange(3), np.arange(3), SILENT)
    assert sorted(pairs.tolist()) == [[0, 1], [1, 0]]


def test_a_released_checkpoint_goes_on_reading_signs_even_once_it_is_saved_again(tmp_path):
    save_checkpoint(read_checkpoint(RELEASED).model, "linear", 0, tmp_path)
    assert json.loads((tmp_path / MANIFEST).read_bytes())["word_cutting"] == "icu"
    for folder in (RELEASED, tmp_path):
        assert read_checkpoint(folder).model.predict(TEXTS)["label"][:, 1] == pytest.approx(RELEASED_ANSWERS, abs=1e-5)


def test_a_topic_is_not_named_by_words_that_every_text_has():
    subjects = ["咖啡 牛奶 面包", "足球 篮球 比赛", "老师 学生 考试"]
    texts = [f"他们 的 是 {subject.split()[row % 3]}".replace(" ", "") for subject in subjects for row in range(30)]
    [weak] = find_slices(texts, np.arange(90) < 30, {}, np.repeat(np.eye(3) + np.arange(3)[:, None], 30, axis=0))
    assert weak.description == "is on the topic of '咖啡', '牛奶', '面包'"
