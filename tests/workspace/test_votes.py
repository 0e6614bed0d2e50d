"""Imported votes: kept beside the labels, joined by answers given here, and read by scores, queues and training."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score, f1_score

from hateviz import HatevizError, Workspace
from hateviz.analysis import agreement
from hateviz.scoring import macro_f1
from hateviz.workspace.fetching import fetch
from hateviz.workspace.scope import open_scope
from hateviz.workspace.storage import Storage
from hateviz.workspace.votes import votes_of
from tests.support import answers, posts

PEOPLE = ["ana", "ben", "cy"]
SAID = {"a": "xxx", "b": "xxy", "c": "yzy", "d": "xy ", "e": "zzz", "f": "zzx"}
SMALL = pd.DataFrame(
    [[name, f"text {name}", "test" if name < "c" else "train", *map(str.strip, said)] for name, said in SAID.items()],
    columns=["id", "text", "split", *PEOPLE],
)


def voted_posts():
    """Ana and Ben follow the trigger, except that Ben objects to food. Cy objects to food and to sport."""
    frame = posts()
    objects = {"ana": [], "ben": ["food"], "cy": ["food", "sport"]}
    said = {who: frame.label.mask(frame.topic.isin(topics), "rude") for who, topics in objects.items()}
    return frame[["id", "text", "split"]].assign(**said)


def counts(workspace, task="label", dataset="posts"):
    storage = Storage(workspace.path, workspace._storage.database_url)
    data = storage.dataset(dataset)
    return votes_of(storage, data, data.stored(task).task).counts.tolist()


def disputed(workspace):
    return {row["id"] for split in ("train", "test") for row in workspace.queue("posts", split, "disputed")}


@pytest.fixture
def small(workspace):
    workspace.import_data("posts", SMALL, votes=PEOPLE)
    return workspace


@pytest.fixture
def voted(workspace):
    workspace.import_data("posts", voted_posts(), votes=PEOPLE)
    return workspace


def test_agreement_counts_imported_votes_and_says_where_each_person_differs(small):
    result = small.agreement("posts")
    assert result["alpha"] == pytest.approx(1 - 8 / ((17**2 - 7**2 - 4**2 - 6**2) / 16))
    assert (result["disputed"], result["shared_rows"], result["lenient_class"]) == (4, 6, "x")
    assert result["pairs"][0]["kappa"] == pytest.approx(cohen_kappa_score(SMALL.ana, SMALL.ben))
    assert result["annotators"][2] == {
        "name": "cy",
        "n": 5,
        "shared": 5,
        "agreement": 0.5,
        "strictness": 0.0,
        "outvoted": 2,
        "departures": [{"said": "x", "others": "z", "n": 1}, {"said": "y", "others": "x", "n": 1}],
    }
    assert [person["strictness"] for person in result["annotators"][:2]] == pytest.approx([-1 / 6, 1 / 6])


def test_an_answer_joins_the_votes_or_replaces_its_givers_own_until_undone(small):
    before = counts(small)
    small.relabel("posts", answers(a="y"), annotator="dee")
    small.relabel("posts", answers(b="x"), annotator="CY")
    assert (counts(small)[:2], disputed(small)) == ([[3, 1, 0], [3, 0, 0]], {"a", "c", "d", "f"})
    for name in ("dee", "cy"):
        small.undo("posts", annotator=name)
    assert counts(small) == before
    assert {row["id"] for row in small.queue("posts", "train", "random")} == {"c", "d", "e", "f"}


def test_votes_survive_merges_their_undo_a_removed_split_and_a_backup(either, tmp_path):
    either.import_data("posts", SMALL, votes=PEOPLE)
    before = counts(either)
    either.merge_classes("posts", "y", into="z")
    assert counts(either) == [[x, y + z] for x, y, z in before]
    either.undo("posts", merge=True)
    either.add_task("posts", "other", ["z", "x"])
    either.merge_tasks("posts", "label", into="other")
    assert counts(either, "other") == [[z, x, y] for x, y, z in before]
    either.undo("posts", merge=True)
    assert (counts(either), np.sum(counts(either, "other"))) == (before, 0)
    either.remove_split("posts", "test")
    assert counts(either) == before[2:]
    either.backup(tmp_path / "backup.zip")
    Workspace.restore(tmp_path / "backup.zip", tmp_path / "restored")
    with Workspace(tmp_path / "restored") as restored:
        assert restored.agreement("posts") == either.agreement("posts")


def test_votes_are_copied_with_the_database(small, postgres_url):
    small.copy_database(postgres_url)
    with Workspace(small.path, database=postgres_url) as copy:
        assert copy.agreement("posts") == small.agreement("posts")


def test_alpha_is_that_of_the_krippendorff_package_on_three_corpora(workspace, real_data):
    """The figures are from krippendorff 0.9.0, at the nominal level."""
    cases, columns = real_data / "hatecheck/test_suite_annotations.csv", [f"label_{n}" for n in range(1, 11)]
    workspace.import_data("hatecheck", cases, text="test_case", label="label_gold", votes=columns)
    for name in ("convabuse", "toldbr"):
        fetch(Storage(workspace.path), name, real_data / name, with_runs=False)
    tasks = {"hatecheck": None, "convabuse": None, "toldbr": "insult"}
    alphas = [workspace.agreement(name, task=task)["alpha"] for name, task in tasks.items()]
    assert alphas == pytest.approx([0.9390194261, 0.4376323119, 0.3599602491])


def test_shares_are_disputed_but_give_no_alpha(workspace):
    shares = SMALL[["id", "text", "split"]].assign(label=[0, 0.25, 0.8, 1, np.nan, 1])
    workspace.import_data("posts", shares, threshold=0.5)
    result = workspace.agreement("posts")
    assert (result["alpha"], disputed(workspace)) == (None, {"b", "c"})
    assert "do not say how many" in result["warnings"][0]
    assert workspace.queue("posts", "test", "disputed")[0]["reason"] == "Votes: 75% for 'label=0', 25% for 'label=1'."


def test_evaluate_scores_by_agreement_and_against_the_shares(voted, tmp_path):
    frame = voted_posts().query("split == 'test'")
    share, chance = (frame[PEOPLE] == "rude").mean(axis=1), np.linspace(0.05, 0.95, len(frame))
    given = pd.DataFrame({"id": frame.id, "not-rude": 1 - chance, "rude": chance})
    voted.import_predictions("posts", given, split="test", name="ramp")
    result, is_wrong = voted.evaluate("ramp", "test"), (share > 0.5) != (chance > 0.5)
    entropy = -(share * np.log(chance) + (1 - share) * np.log(1 - chance)).mean()
    assert result["soft_cross_entropy"] == pytest.approx(entropy, abs=1e-5)
    unanimous = share.isin([0, 1])
    for band, rows, level in zip(result["by_agreement"], (unanimous, ~unanimous), (1, 2 / 3), strict=True):
        f1 = f1_score(share[rows] > 0.5, chance[rows] > 0.5, average="macro")
        expected = {"agreement": level, "n": rows.sum(), "macro_f1": f1, "wrong": is_wrong[rows].sum()}
        assert band == pytest.approx(expected, abs=1e-5)
    assert {row["id"] for row in voted.errors("ramp", "test", agreement=1)} == set(frame.id[is_wrong & unanimous])
    voted.report("ramp", tmp_path / "report.html")
    section = (tmp_path / "report.html").read_text().partition("Against the annotators")[2].partition("<h2>")[0]
    figures = result["human_ceiling"]["annotator"], *(band["macro_f1"] for band in result["by_agreement"])
    assert all(f"{figure:.3f}" in section for figure in figures)


def test_a_dataset_without_votes_gets_no_such_scores_and_no_soft_labels(trained):
    trained.relabel("posts", answers(p300="rude"))
    assert not {"by_agreement", "soft_cross_entropy", "human_ceiling"} & trained.evaluate("base", "test").keys()
    with pytest.raises(HatevizError, match="several votes"):
        trained.errors("base", "test", agreement=1)
    with pytest.raises(HatevizError, match="no shares to learn from"):
        trained.train("posts", name="soft", soft_labels=True)


def test_the_ceiling_divides_a_tie_and_scores_the_run_on_the_same_footing():
    human, model = agreement.against_the_others(np.array([[3.0, 0], [1, 2]]), np.array([0, 1]))
    assert human == pytest.approx(np.array([[1, 1 / 3], [1 / 3, 1 / 3]]))
    assert model == pytest.approx(np.array([[1, 1 / 3], [0, 2 / 3]]))
    assert macro_f1(human) == pytest.approx((0.75 + 0.5) / 2)


def test_votes_move_suspicion_to_labels_with_less_backing_and_keep_its_total():
    tallies = np.array([[5.0, 0], [3, 2], [1, 4], [0, 0]])
    wrong = agreement.weighed_by_votes(np.full(4, 0.2), np.zeros(4, dtype=int), tallies)
    assert (list(np.argsort(-wrong)), wrong.sum()) == ([2, 1, 3, 0], pytest.approx(0.8))


def test_suspect_shows_the_votes(voted):
    assert "Votes: " in voted.queue("posts", "train", "suspect", limit=1)[0]["reason"]


@pytest.mark.parametrize(
    ("model", "settings"),
    [("linear", {"c": 30}), ("cnn", {"epochs": 8, "stop_on": "never", "batch_size": 16, "averaging": 0})],
)
def test_soft_labels_teach_the_shares(voted, model, settings):
    entropy = {}
    for soft in (False, True):
        chosen = settings | {"class_weights": "none"}
        voted.train("posts", name=f"run-{soft}", model=model, settings=chosen, soft_labels=soft)
        entropy[soft] = voted.evaluate(f"run-{soft}", "test")["soft_cross_entropy"]
    assert entropy[True] < 0.85 * entropy[False]


def test_retraining_keeps_soft_labels_and_knows_when_only_the_votes_have_changed(voted):
    voted.train("posts", name="soft", soft_labels=True)
    assert "repeats it" in voted.retrain("soft", name="again")["warnings"][0]
    entropy = [voted.evaluate(run, "test")["soft_cross_entropy"] for run in ("soft", "again")]
    assert entropy[0] == pytest.approx(entropy[1], abs=1e-3)
    row = voted_posts().query("split == 'train' and ben != cy").iloc[0]
    assert voted.relabel("posts", answers(**{row.id: row.ben}), annotator="dee")["changed"] == 0
    assert "the votes on train changed" in voted.evaluate("again", "test")["warnings"][-1]
    assert voted.retrain("again", name="third")["warnings"] == []


@pytest.mark.parametrize("model", ["svm", "majority", "lstm-xgboost"])
def test_a_recipe_that_cannot_learn_shares_says_so(voted, model):
    with pytest.raises(HatevizError, match="cannot learn from shares"):
        voted.train("posts", name="soft", model=model, soft_labels=True)


@pytest.mark.slow
def test_the_transformer_learns_from_rows_that_have_shares_and_no_label(workspace, tiny_bert):
    frame = voted_posts()
    workspace.import_data("posts", frame, votes=["ana", "cy"])
    settings = {"encoder": str(tiny_bert), "epochs": 1, "checks": 1}
    workspace.train("posts", name="soft", model="transformer", settings=settings, soft_labels=True)
    storage = Storage(workspace.path)
    scope = open_scope(storage, run="soft", split="train")
    assert (scope.labels[scope.rows] < 0).any()
    assert not scope.predictions.not_fitted[scope.rows].any()
