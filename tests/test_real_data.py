"""What hateviz must find in the public datasets."""

import numpy as np
import pytest

from hateviz import Workspace


@pytest.fixture(scope="module")
def public(real_data, tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("public")) as opened:
        for name, folder in {
            "hateval": "tweeteval/hate",
            "olid": "tweeteval/offensive",
            "hatecheck": "hatecheck",
            "edos": "edos",
        }.items():
            opened.fetch(name, source=real_data / folder)
        opened.train("hateval", name="linear")
        yield opened


@pytest.mark.parametrize(
    ("run", "floor"), [("linear", 0.72), ("hateval-attention-lstm", 0.73), ("hateval-capsule", 0.73)]
)
def test_hateval_dev_scores(public, run, floor):
    assert public.evaluate(run, "dev")["macro_f1"] >= floor


def test_the_shipped_capsules_route(public):
    explained = (
        public.explain("hateval-capsule", text, method="coupling").to_dict()
        for text in public.rows("hateval", split="dev").text[:30]
    )
    assert (
        0.2
        < np.mean([max(token["capsules"]) for found in explained for token in found["tokens"] if token["read"]])
        < 0.7
    )


@pytest.mark.parametrize(
    ("dataset", "file", "expected"), [("hateval", "hate.txt", 0.555), ("olid", "offensive.txt", 0.816)]
)
def test_robertas_published_scores(public, real_data, dataset, file, expected):
    public.import_predictions(dataset, real_data / "tweeteval/predictions" / file, split="test", name=file)
    assert public.evaluate(file, "test")["macro_f1"] == pytest.approx(expected, abs=0.0006)


def test_hatevals_collapse_is_explained(public):
    found = public.shift("hateval", "train", "test", run="linear")
    assert "#BuildThatWall" in [flip["term"] for flip in found["flips"][:3]]
    assert (found["domain_auc"] >= 0.85, found["overlap"]["exact"] >= 200, found["overlap"]["conflicting"] >= 80) == (
        True,
        True,
        True,
    )
    assert found["causes"][0] == "meanings"
    low, high = next(cost["ci"] for cost in found["fall"]["costs"] if cost["cause"] == "shares")
    assert -0.01 < low <= 0 <= high < 0.01, "the class shares are the same, so they cost nothing"
    assert 3 <= len(found["summary"]) <= 5


def test_olids_texts_differ_and_its_meanings_do_not(public):
    found = public.shift("olid", "train", "test")
    assert (found["causes"], found["flips"]) == (["texts"], [])


def test_hatecheck_by_test_and_by_group(public):
    tests, groups = public.check("linear", "hatecheck"), public.check("linear", "hatecheck", by="group")
    assert (len(tests), sum(test["n"] for test in tests)) == (29, 3728)
    assert max(groups, key=lambda group: group["false_alarm_rate"])["test"] in ("women", "(none)")


def test_hatechecks_annotators(public, real_data):
    public.relabel(
        "hatecheck", real_data / "hatecheck/test_suite_annotations.csv", columns=[f"label_{n}" for n in range(1, 11)]
    )
    found = public.agreement("hatecheck")
    assert (round(found["alpha"], 3), found["disputed"]) == (0.939, 243)


def test_edos_three_levels_never_contradict(public):
    public.train("edos", name="edos", settings={"characters": False})
    assert [
        public.evaluate("edos", "test", task=task)["n"] for task in ("label_sexist", "label_category", "label_vector")
    ] == [4000, 970, 970]
    said = public.model("edos").predict(public.rows("edos", split="dev").text)
    sexist = said[said.label_sexist == "sexist"]
    assert (sexist.label_category.str[0] == sexist.label_vector.str[0]).all()
    assert said.drop(sexist.index).label_vector.isna().all()
