"""The audit queue, its estimate, and what is said of rows that were picked."""

import numpy as np
import pandas as pd
import pytest

from hateviz import HatevizError
from hateviz.scoring import macro_f1_of
from hateviz.store import labels
from hateviz.workspace.labels import labelling
from hateviz.workspace.storage import Storage
from tests.support import TRIGGER, posts


class Pile:
    """600 unlabelled rows in `new`, of which a fifth are harmful, and the runs `weak` and `good`."""

    def __init__(self, workspace):
        self.workspace, random = workspace, np.random.default_rng(0)
        self.truth = (random.random(900) < 0.2).astype(int)
        self.scores = {
            name: 1 / (1 + np.exp(-random.normal(size=900) - skill * (self.truth - 0.5)))
            for name, skill in {"weak": 1, "good": 3}.items()
        }
        self.rows = pd.DataFrame({"id": np.arange(900).astype(str), "text": [f"text {row}" for row in range(900)]})
        workspace.import_data("d", self.rows[:600], split="new")
        workspace.add_task("d", "label", ["0", "1"])
        self.predict(slice(600))

    def predict(self, rows):
        for name, scores in self.scores.items():
            table = self.rows.assign(score=scores)[rows][["id", "score"]]
            self.workspace.import_predictions("d", table, name=name, column="score", positive="1")

    def queue(self, limit, strategy="audit", **options):
        queued = self.workspace.queue("d", "new", strategy, **{"run": "weak", **options}, limit=limit)
        return np.array([int(row["id"]) for row in queued])

    def label(self, rows):
        self.workspace.relabel("d", pd.DataFrame({"id": rows.astype(str), "label": self.truth[rows]}))

    def is_wrong(self, rows):
        return (self.scores["weak"][rows] > 0.5) != self.truth[rows]

    def estimate(self, run="weak", size=600, **options):
        """Whatever else it says, its interval must hold the truth."""
        result = self.workspace.estimate(run, "new", **options)
        low, high = result["ci"]
        assert low <= macro_f1_of(self.truth[:size], (self.scores[run][:size] > 0.5).astype(int), 2) <= high
        return result | {"said": " ".join(result["warnings"])}


@pytest.fixture
def pile(workspace):
    return Pile(workspace)


def test_an_audit_is_kept_extends_and_serves_another_run(pile, command):
    assert "no audit yet" in command("estimate", "weak", "--split", "new", refused=True)
    rows = pile.queue(100)
    assert pile.queue(50, run="good", seed=5).tolist() == rows[:50].tolist()
    pile.label(rows[:5])
    with pytest.raises(HatevizError, match="has 5 labels, and an estimate needs 10"):
        pile.estimate()
    pile.label(rows[5:75])
    sooner = pile.estimate()
    assert pile.queue(25).tolist() == rows[75:].tolist()
    pile.label(rows[75:])
    later = pile.estimate()
    assert (later["n"], later["warnings"]) == (100, [])
    assert later["margin"] == pytest.approx(sooner["margin_after_25"], rel=0.2)
    assert later["shares"] == pytest.approx([0.8, 0.2], abs=0.08)
    assert pile.estimate("good", against="weak")["against"]["ci"][0] > 0
    assert command("estimate", "weak", "--split", "new")["macro_f1"] == later["macro_f1"]
    assert not command("evaluate", "weak", "--split", "new")["representative"]


def test_labels_that_another_queue_picked_bias_nothing(pile):
    mistakes = np.flatnonzero(pile.is_wrong(np.arange(600)))
    pile.label(mistakes[:60])
    rows = pile.queue(120)
    assert not np.isin(rows, mistakes[:60]).any()
    pile.label(rows)
    before = pile.estimate()
    pile.label(np.setdiff1d(mistakes[60:], pile.queue(20))[:80])
    after = pile.estimate()
    assert (before["n"], after["n"], after["macro_f1"]) == (120, 120, before["macro_f1"])
    assert "from another queue or out of turn" in after["said"]


def test_skipping_the_hard_rows_widens_the_interval(pile):
    rows = pile.queue(120)
    hard = rows[pile.is_wrong(rows)]
    skips = [labels.Answer(row) for row in hard.tolist()]
    labelling.record_answers(Storage(pile.workspace.path), "d", skips, "ana", labels.SKIP)
    pile.label(np.setdiff1d(rows, hard))
    result = pile.estimate()
    assert (result["n"], result["missing"]) == (120 - len(hard), len(hard))
    assert f"lacks a label for {len(hard)} rows" in result["said"]


def test_excluding_the_samples_mistakes_is_noticed(pile):
    pile.label(rows := pile.queue(60))
    pile.workspace.exclude("d", rows[pile.is_wrong(rows)].astype(str).tolist())
    assert "excluded after the draw" in " ".join(pile.workspace.estimate("weak", "new")["warnings"])


def test_rows_that_come_later_are_unknown_until_the_audit_has_caught_up(pile):
    pile.label(pile.queue(80))
    before = pile.estimate()
    pile.truth[600:] = pile.scores["weak"][600:] < 0.5
    pile.workspace.append("d", pile.rows[600:], split="new")
    assert "300 rows with no prediction" in pile.estimate()["said"]
    pile.predict(slice(600, 900))
    unknown = pile.workspace.estimate("weak", "new")
    assert "300 rows came" in unknown["warnings"][0]
    assert unknown["margin"] > 1.5 * before["margin"]
    rows = pile.queue(30)
    assert (rows >= 600).all()
    pile.label(rows)
    assert pile.estimate(size=900)["warnings"] == []


def test_a_run_tuned_on_the_audit_needs_new_labels(pile):
    pile.label(pile.queue(40))
    pile.workspace.threshold("weak", name="tuned", split="new")
    with pytest.raises(HatevizError, match="only 0 are of rows that the run has predicted without learning"):
        pile.workspace.estimate("tuned", "new")
    pile.label(pile.queue(25))
    assert pile.workspace.estimate("tuned", "new")["n"] == 25


@pytest.mark.parametrize(("strategy", "is_fair"), [("random", True), ("uncertain", False), ("audit", False)])
def test_scores_say_whether_their_rows_stand_for_the_split(pile, strategy, is_fair):
    pile.label(pile.queue(60, strategy, seed=3))
    workspace = pile.workspace
    evaluated, compared = workspace.evaluate("good", "new"), workspace.compare("weak", "good", "new")
    [entry] = workspace.table("good", "new")
    assert [result["representative"] for result in (evaluated, compared, entry)] == [is_fair] * 3
    for said in (" ".join(evaluated["warnings"]), " ".join(compared["warnings"]), entry["caveat"]):
        assert ("the queue 'audit'" in said) != is_fair


def test_a_file_of_labels_is_trusted_unless_its_rows_are_plainly_picked(pile):
    pile.label(np.arange(80))
    assert pile.workspace.evaluate("weak", "new")["representative"]
    pile.label(np.argsort(-pile.scores["weak"][:600])[:80])
    assert not pile.workspace.evaluate("weak", "new")["representative"]
    pile.label(np.arange(600))
    assert pile.workspace.evaluate("weak", "new")["representative"]


def test_a_nested_task_is_estimated_where_it_applies(workspace):
    table = posts((("train", 200), ("new", 300))).set_index("id", drop=False)
    hidden = table.copy()
    hidden.loc[table.split == "new", ["label", "kind"]] = ""
    workspace.import_data("d", hidden, label=["label", "kind"])
    workspace.train("d", name="base")
    asked = [row["id"] for row in workspace.queue("d", "new", "audit", limit=80)]
    workspace.relabel("d", table.loc[asked, ["id", "label"]])
    assert workspace.estimate("base", "new", task="kind")["missing"] == (table.label[asked] == "rude").sum()
    workspace.relabel("d", table.loc[asked].query("label == 'rude'")[["id", "kind"]])
    result = workspace.estimate("base", "new", task="kind")
    assert (result["n"], result["missing"]) == (80, 0)
    assert result["macro_f1"] > 0.9
    assert result["shares"] == pytest.approx([0.5, 0.5], abs=0.1)


def test_the_guide_leads_from_unlabelled_texts_to_a_repair_that_is_checked(workspace, tmp_path):
    table = posts((("train", 200), ("dev", 80), ("new", 400))).set_index("id", drop=False)[
        ["id", "text", "label", "split"]
    ]
    is_new = table.split == "new"
    table.loc[is_new, "text"] = table.text[is_new].str.replace(TRIGGER, "stupid idiot")
    workspace.import_data("d", table.assign(label=table.label.mask(is_new, "")))
    workspace.train("d", name="base")
    done = []
    while action := (state := workspace.guide("base", "new"))["action"]:
        done.append(action["do"])
        if action["do"] == "adapt":
            workspace.retrain(action["run"], name=action["name"], adapt="new")
        else:
            asked = workspace.queue("d", "new", action["queue"], limit=action["labels"])
            workspace.relabel("d", table.loc[[row["id"] for row in asked], ["id", "label"]])
    assert done == ["label", "label", "adapt"]
    assert "a real fall" in state["steps"][0]["answer"]
    assert state["summary"] == f"You can stop, and use '{state['adapted']}'."
    repaired = workspace.estimate(state["adapted"], "new")
    assert repaired["n"] == 50
    assert "scored by a model that had not seen it" in repaired["warnings"][0]
