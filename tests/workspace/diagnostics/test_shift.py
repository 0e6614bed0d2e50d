"""Each kind of shift, planted alone, is named; and nothing is named where there is none."""

import numpy as np
import pandas as pd
import pytest

from hateviz import HatevizError, Workspace
from tests.analysis.corpora import WORDS, corpus, tagged


def shift(workspace, source, target, with_run=False):
    workspace.import_data("d", source)
    workspace.import_data("d", target, split="test")
    run = workspace.train("d", name="r")["run"] if with_run else None
    return workspace.shift("d", "train", "test", run=run)


def test_a_flipped_hashtag_is_named_and_charged_with_the_fall(workspace):
    source, target = corpus(1500, 0), corpus(1000, 1)
    found = shift(
        workspace,
        tagged(source, "#NewTag", (source.label == 1) & (source.index % 2 == 0)),
        tagged(target, "#NewTag", target.index % 5 == 0),
        True,
    )
    assert found["causes"] == ["meanings"]
    assert [flip["term"] for flip in found["flips"]] == ["#NewTag"]
    assert (found["flips"][0]["source_rate"], found["flips"][0]["target_n"]) == (1, 200)
    fall, costs = found["fall"], {cost["cause"]: cost["macro_f1"] for cost in found["fall"]["costs"]}
    assert sum(costs.values()) == pytest.approx(fall["reference_macro_f1"] - fall["target_macro_f1"])
    assert max(costs, key=costs.get) == "meanings"
    assert "#NewTag" in workspace.slices("r", "test")[0]["description"]


def test_a_flip_between_two_of_three_classes(workspace):
    source, target = corpus(1200, 0, (0.4, 0.3, 0.3)), corpus(1200, 1, (0.4, 0.3, 0.3))
    found = shift(
        workspace,
        tagged(source, "🙃", (source.label == 1) & (source.index % 4 == 0)),
        tagged(target, "🙃", (target.label == 2) & (target.index % 4 == 0)),
    )
    assert [(flip["term"], flip["class"] in "12") for flip in found["flips"]] == [("🙃", True)]


def test_changed_shares_alone(workspace):
    found = shift(workspace, corpus(1500, 0), corpus(1000, 1, (0.2, 0.8)))
    assert (found["causes"], found["flips"]) == (["shares"], [])


def test_changed_shares_are_estimated_without_labels(workspace):
    found = shift(workspace, corpus(1500, 0), corpus(1000, 1, (0.25, 0.75)).assign(label=None))
    assert found["shares"]["estimated"]
    assert found["shares"]["target"][1] == pytest.approx(0.75, abs=0.06)
    assert any("cannot be known without labels" in sentence for sentence in found["summary"])


def test_changed_texts_alone(workspace):
    target = corpus(1000, 1)
    found = shift(workspace, corpus(1500, 0), tagged(target, "fresh slang", target.index % 2 == 0))
    assert found["causes"] == ["texts"]
    assert found["domain_auc"] == pytest.approx(0.75, abs=0.04)


def test_the_estimate_warns_when_the_texts_have_changed(workspace):
    target = corpus(1000, 1).assign(label=None)
    assert (
        "Do not rely"
        in shift(workspace, corpus(1500, 0), tagged(target, "fresh slang", target.index >= 0))["shares"]["warning"]
    )


def test_copies_alone_are_counted_and_can_be_excluded(workspace):
    source = corpus(1500, 0)
    exact = source[:40].assign(
        text="@someone " + source.text.str.upper(),
        label=np.where(np.arange(40) < 10, 1 - source.label[:40], source.label[:40]),
    )
    found = shift(
        workspace, source, pd.concat([corpus(1000, 1), exact, source[40:60].assign(text=source.text + " extra")])
    )
    assert (found["causes"], found["overlap"]) == (["copies"], {"exact": 40, "near": 20, "conflicting": 10})
    assert len(workspace.queue("d", "test", "conflicts")) == 10
    assert workspace.exclude_copies("d") == {"changed": 60}
    assert workspace.shift("d", "train", "test")["overlap"]["exact"] == 0


@pytest.mark.parametrize("target", [corpus(10, 1), corpus(200, 1, (1.0,))], ids=["ten rows", "one class"])
def test_too_little_to_tell(workspace, target):
    found = shift(workspace, corpus(300, 0), target, with_run=True)
    assert found["summary"][0].startswith("Too little to tell")
    assert found["flips"] == []


def test_the_stored_diagnosis_follows_the_labels(workspace):
    before = shift(workspace, corpus(400, 0), corpus(400, 1))
    workspace.relabel("d", pd.DataFrame({"id": [f"test-{n}" for n in range(1, 250)], "label": 1}))
    assert (before["causes"], "guideline" in workspace.shift("d", "train", "test")["causes"]) == ([], True)


def test_two_datasets_are_compared_through_a_mapping(workspace):
    workspace.import_data("d", corpus(600, 0))
    workspace.train("d", name="r")
    workspace.import_data("e", corpus(600, 1, (0.2, 0.8)).replace({"label": {0: "good", 1: "bad"}}))
    found = workspace.shift("d", "train", "train", run="r", target_dataset="e", mapping={"good": "0", "bad": "1"})
    assert found["causes"] == ["shares"]
    assert found["fall"]["target_macro_f1"] > 0.7


def test_slices_find_a_column_and_a_pair_but_not_noise(workspace):
    frame = corpus(2000, 0).assign(id=range(2000), forum=np.arange(2000) % 4)
    frame = tagged(frame, "umbrella", frame.index % 5 == 0)
    workspace.import_data("d", frame, split="test")
    noise = np.random.default_rng(1).random(2000) < 0.15
    for name, wrong in {"noise": noise, "pair": noise | ((frame.forum == 1) & (frame.index % 5 == 0))}.items():
        workspace.import_predictions("d", frame[["id"]].assign(label=frame.label ^ wrong), split="test", name=name)
    assert workspace.slices("noise", "test") == []
    [found] = workspace.slices("pair", "test")
    assert (found["n"], found["error_rate"]) == (100, 1)
    assert all(part in found["description"] for part in ("forum is '1'", "umbrella"))


def test_a_class_that_vanishes_from_the_target_is_a_change_of_shares(workspace):
    result = shift(workspace, corpus(600, 0, (0.87, 0.13)), corpus(200, 1, (1.0,)))
    assert (result["causes"], result["shares"]["target"]) == (["shares"], [1, 0])


@pytest.fixture
def leaky(workspace):
    """The run `r` learned 60 rows that are also in test."""
    source = corpus(400, 0)
    shift(workspace, source, pd.concat([corpus(200, 1), source[:60]]), with_run=True)
    return workspace


def test_a_run_keeps_its_leak_after_the_copies_are_excluded(leaky, tmp_path):
    before = leaky.shift("d", "train", "test", run="r")
    assert leaky.exclude_copies("d") == {"changed": 60}
    after = leaky.shift("d", "train", "test", run="r")
    assert after | {"warnings": []} == before
    assert (after["overlap"]["exact"], "60 training rows excluded" in after["warnings"][0]) == (60, True)
    leaky.report("r", tmp_path / "report.html", text=False)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("The splits leak", "out of date: 60 training rows excluded"))

    leaky.retrain("r", name="clean")
    for run in ("clean", None):
        result = leaky.shift("d", "train", "test", run=run)
        assert (result["overlap"]["exact"], result["warnings"]) == (0, [])


def test_a_model_from_elsewhere_keeps_its_leak_too(leaky, tmp_path):
    leaky.export_run("r", tmp_path / "model")
    leaky.add_checkpoint(tmp_path / "model", dataset="d", name="brought")
    leaky.import_predictions("d", leaky.rows("d", split="test")[["id"]].assign(label=1), split="test", name="said")
    leaky.exclude_copies("d")
    for run, words in {"brought": "'brought' learned from", "said": "'said' may have learned from"}.items():
        result = leaky.shift("d", "train", "test", run=run)
        assert (result["overlap"]["exact"], words in result["warnings"][0]) == (60, True)


def test_a_run_is_judged_by_the_labels_that_it_learned(workspace):
    source, target = corpus(600, 0), corpus(400, 1)
    source = tagged(source, "#Tag", (source.label == 1) & (source.index % 2 == 0))
    before = shift(workspace, source, tagged(target, "#Tag", target.index % 3 == 0), with_run=True)
    marked = workspace.rows("d", split="train").query("text.str.contains('#Tag')")
    workspace.relabel("d", marked[["id"]][: int(0.6 * len(marked))].assign(label=0))
    assert workspace.shift("d", "train", "test", run="r")["flips"] == before["flips"] != []
    assert workspace.shift("d", "train", "test")["flips"] == []


@pytest.mark.parametrize("deleted", ["d", "e"])
@pytest.mark.parametrize("stage", ["Predicting", "Reading the words", "Testing each term"])
def test_deleting_a_dataset_during_shift_is_a_clear_refusal(workspace, deleted, stage):
    workspace.import_data("d", corpus(120, 0))
    workspace.import_data("e", corpus(120, 1))
    workspace.train("d", name="r", model="majority")

    def delete(_, message):
        if message == stage and deleted in [data["name"] for data in workspace.list()["datasets"]]:
            workspace.delete_dataset(deleted)

    with Workspace(workspace.path, progress=delete) as other, pytest.raises(HatevizError, match="deleted"):
        other.shift("d", "train", "train", run="r", target_dataset="e")


def test_a_report_is_offline_and_can_leave_out_every_text(workspace, tmp_path):
    source, target = corpus(600, 0), corpus(400, 1)
    shift(
        workspace,
        tagged(source, "<img src=x> #Tag", source.label == 1),
        tagged(target, "<img src=x> #Tag", target.index % 2 == 0),
        True,
    )
    workspace.relabel("d", pd.DataFrame({"id": ["test-1"], "label": [1 - target.label[0]]}))
    workspace.report("r", tmp_path / "full.html")
    workspace.report("r", tmp_path / "bare.html", text=False)
    full, bare = ((tmp_path / name).read_text(encoding="utf-8") for name in ("full.html", "bare.html"))
    assert ("#Tag" in full, "<img" in full, "://" in full) == (True, False, False)
    assert not [word for word in ("#Tag", "img", *WORDS) if word in bare]
