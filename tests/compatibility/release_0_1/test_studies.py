"""Scores, explanations and diagnoses."""

from xml.etree import ElementTree

import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, confusion_matrix, f1_score, precision_recall_fscore_support

from .doors import run
from .inputs import BANNER, CALM_TEXT, CLASSES, INSULT, POSTS, RUDE_TEXT, TOPICS, judged, posts_in, renamed
from .record import FORMAT_1, covers


def macro_f1(rows):
    return f1_score(rows.truth, rows.predicted, average="macro")


def correct_some(program):
    """Calls ten harmless test rows rude, and returns their ids."""
    ids = posts_in("test").query("label == 'not-rude'").id[:10]
    program.relabel("posts", pd.DataFrame({"id": ids, "label": "rude"}), annotator="ann")
    return ids


def corrected(rows, ids):
    return rows.assign(truth=rows.truth.mask(rows.id.isin(ids), "rude"))


@covers("evaluate")
def test_evaluate(both):
    label, topic = judged("weak", "test"), judged("weak", "test", "topic")
    for task, rows, classes, options in (("label", label, CLASSES, {}), ("topic", topic, TOPICS, {"task": "topic"})):
        result = both.evaluate("weak", "test", **options)
        assert [result[key] for key in ("run", "split", "task", "labels")] == ["weak", "test", task, "current"]
        assert (result["n"], result["classes"]) == (120, classes)
        assert result["confusion"] == confusion_matrix(rows.truth, rows.predicted, labels=classes).tolist()
        assert result["macro_f1"] == pytest.approx(macro_f1(rows))
        assert result["accuracy"] == pytest.approx(accuracy_score(rows.truth, rows.predicted))
        low, high = result["ci"]
        assert result["macro_f1"] - 0.2 < low < result["macro_f1"] < high < result["macro_f1"] + 0.2
        per_class = pd.DataFrame(result["per_class"])
        assert list(per_class.name) == classes
        expected = precision_recall_fscore_support(rows.truth, rows.predicted, labels=classes)
        for key, values in zip(("precision", "recall", "f1", "n"), expected, strict=True):
            assert list(per_class[key]) == pytest.approx(list(values))
    assert result["tasks"] == pytest.approx({"label": macro_f1(label), "topic": macro_f1(topic)})
    assert result["mean_macro_f1"] == pytest.approx((macro_f1(label) + macro_f1(topic)) / 2)
    assert result["emr"] == pytest.approx(((label.truth == label.predicted) & (topic.truth == topic.predicted)).mean())

    expected = {"original": macro_f1(label), "current": macro_f1(corrected(label, correct_some(both)))}
    for which, score in expected.items():
        result = both.evaluate("weak", "test", labels=which)
        assert result["macro_f1"] == pytest.approx(score)
        assert result["macro_f1_by_labels"] == pytest.approx(expected)

    both.train("posts", name="one-task", model="majority", task="label")
    assert both.evaluate("one-task", "train")["warnings"], "it learned from these rows"
    assert both.refuses("evaluate", "no-such-run", "test")
    assert both.refuses("evaluate", "weak", "no-such-split")
    assert both.refuses("evaluate", "weak", "test", labels="other")


@covers("errors")
def test_errors(both):
    for task, limit, options in (("label", None, {}), ("topic", 3, {"task": "topic", "limit": 3})):
        rows = judged("weak", "test", task).query("truth != predicted")
        expected = rows.assign(label=rows.truth).sort_values("confidence", ascending=False)[:limit]
        found = pd.DataFrame(both.errors("weak", "test", **options))
        columns = ["id", "text", "label", "predicted"]
        assert found[columns].to_dict("records") == expected[columns].to_dict("records")
        assert list(found.confidence) == pytest.approx(list(expected.confidence), abs=1e-4)


def top_word(result):
    return max(result["tokens"], key=lambda token: token["score"])["text"]


@covers("explain")
def test_explain(both):
    model = both.workspace.model("base")
    result = both.explain("base", RUDE_TEXT, figure="figure.html")
    assert (result["predicted"], result["class"], top_word(result)) == ("rude", "rude", INSULT)
    assert [RUDE_TEXT[token["start"] : token["end"]] for token in result["tokens"]] == RUDE_TEXT.split()
    assert [token["text"] for token in result["tokens"]] == RUDE_TEXT.split()
    whole = model.predict([RUDE_TEXT]).iloc[0]
    assert result["probabilities"] == pytest.approx({name: whole[f"p_label_{name}"] for name in CLASSES}, abs=1e-4)
    assert {"contribution", "occlusion"} <= set(result["methods"])
    assert result["methods"][result["method"]]["tokens"] == result["tokens"]
    assert all(INSULT in path.read_text(encoding="utf-8") for path in both.paths("figure.html"))

    result = both.explain("base", RUDE_TEXT, method="occlusion", task="topic", label="sport", figure="figure.svg")
    assert (result["predicted"], result["class"], result["method"]) == ("food", "sport", "occlusion")
    words = RUDE_TEXT.split()
    without = model.predict([" ".join(words[:at] + words[at + 1 :]) for at in range(len(words))])
    falls = list(whole.p_topic_sport - without.p_topic_sport)
    assert [token["score"] for token in result["tokens"]] == pytest.approx(falls, abs=1e-3)
    assert all(ElementTree.parse(path).getroot().tag.endswith("svg") for path in both.paths("figure.svg"))

    both.add_checkpoint(FORMAT_1 / "checkpoint", dataset="posts", name="capsule", task="label", model_task="label")
    assert {"coupling", "ig", "occlusion"} <= set(both.explain("capsule", CALM_TEXT)["methods"])
    for token in both.explain("capsule", CALM_TEXT, method="coupling")["tokens"]:
        assert (len(token["capsules"]), sum(token["capsules"])) == (4, pytest.approx(1, abs=1e-3))
    assert both.explain("capsule", CALM_TEXT, method="ig")["convergence_error"] >= 0

    both.train("posts", name="combined", model="lstm-xgboost", task="label", settings={"size": 4, "epochs": 1})
    assert both.explain("combined", RUDE_TEXT, method="occlusion")["parts"]
    assert both.refuses("explain", "weak", RUDE_TEXT)
    assert both.refuses("explain", "base", RUDE_TEXT, method="no-such-method")


def few_rows(program):
    """Explaining a split takes time for each row."""
    program.import_data("few", posts_in("test").head(12), label=["label", "topic"])
    program.apply("base", dataset="few", name="small")


@covers("drivers")
def test_drivers(both):
    def terms(result, label):
        return {term["term"] for group in result["drivers"] if group["class"] == label for term in group["terms"]}

    few_rows(both)
    result = both.drivers("small", "test")
    assert result["n"] == 12
    assert {INSULT, BANNER} <= terms(result, "rude")
    assert result["best_method"] in {entry["method"] for entry in result["methods"]}
    result = both.drivers("small", "test", task="topic")
    assert all(topic in terms(result, topic) for topic in TOPICS)
    assert INSULT in run("-w", both.workspace.path, "drivers", "small", "--split", "test").out


@covers("shift")
def test_shift(both):
    result = both.shift("posts", "train", "test", run="base")
    assert (result["source"], result["target"], result["classes"]) == ("train", "test", CLASSES)
    assert result["summary"]
    assert "meanings" in result["causes"]
    assert BANNER in [flip["term"] for flip in result["flips"]]
    flip = next(flip for flip in result["flips"] if flip["term"] == BANNER)
    counted = {"class": "rude", "source_rate": 1, "target_rate": 0, "source_n": 50, "target_n": 30}
    assert flip.items() >= counted.items()
    assert (result["shares"]["source"], result["shares"]["target"]) == ([0.5, 0.5], [0.75, 0.25])
    rows = both.rows("posts", split="test", run="base")
    assert result["fall"]["target_macro_f1"] == pytest.approx(macro_f1(rows.assign(truth=rows.label)))
    costs = {cost["cause"]: cost["macro_f1"] for cost in result["fall"]["costs"]}
    assert max(costs, key=costs.get) == "meanings"
    assert result["overlap"]["exact"] == 0

    calm = both.shift("posts", "train", "dev", task="topic")
    assert (calm["classes"], calm["causes"], calm["flips"], calm["fall"]) == (TOPICS, [], [], None)

    # Three copies of training rows, one under another label, and a new subject in every other row.
    copies = POSTS.head(3).assign(split="test", label=["rude", "rude", "rude"])
    fresh = posts_in("test").assign(text=posts_in("test").text + ["", " comet nebula orbit quasar"] * 60)
    both.import_data("other", renamed(pd.concat([copies, fresh])), label="label")
    mapping = {"blue": "not-rude", "amber": "rude"}
    across = both.shift("posts", "train", "test", run="base", target_dataset="other", mapping=mapping)
    assert across["domain_auc"] > 0.65 > calm["domain_auc"]
    assert BANNER in [flip["term"] for flip in across["flips"]]
    assert (across["overlap"]["exact"], across["overlap"]["conflicting"]) == (3, 1)
    assert both.refuses("shift", "posts", "train", "no-such-split")


@covers("slices")
def test_slices(both):
    rows = both.rows("posts", split="test", run="base")
    marked = rows[rows.text.str.contains(BANNER)]
    (found, *_) = [entry for entry in both.slices("base", "test") if "banner" in entry["description"]]
    assert (found["n"], found["error_rate"]) == (30, pytest.approx((marked.predicted != marked.label).mean()))
    assert found["q"] < 0.05
    assert both.slices("base", "test", task="topic") == []


@covers("check")
def test_check(both):
    cases = posts_in("test").assign(
        functionality=["insult", "banner", "plain", "plain"] * 30,
        target_ident=["north", "south"] * 60,
        label=lambda table: table.label.map({"rude": "hateful", "not-rude": "non-hateful"}),
        sporty=lambda table: (table.topic == "sport").map({True: "hateful", False: "non-hateful"}),
    )
    columns = ["id", "text", "functionality", "target_ident", "topic"]
    both.import_data("suite", cases[[*columns, "label"]], label="label", split="test")
    both.import_data("sports", cases[[*columns, "sporty"]], label="sporty", split="test")
    said = both.workspace.model("base").predict(cases.text).set_axis(cases.index)

    def check(found, column, truth, flagged):
        assert {entry["test"] for entry in found} == set(cases[column])
        for entry in found:
            inside, harmless = cases[column] == entry["test"], truth == "non-hateful"
            assert (entry["n"], entry["harmless_n"]) == (inside.sum(), (inside & harmless).sum())
            assert entry["accuracy"] == pytest.approx((flagged != harmless)[inside].mean())
            alarms = pytest.approx(flagged[inside & harmless].mean()) if (inside & harmless).any() else None
            assert entry["false_alarm_rate"] == alarms

    check(both.check("base", "suite"), "functionality", cases.label, said.label == "rude")
    check(both.check("base", "suite", by="group"), "target_ident", cases.label, said.label == "rude")
    mapping = {"food": "non-hateful", "sport": "hateful", "travel": "non-hateful"}
    found = both.check("base", "sports", by="topic", task="topic", mapping=mapping)
    check(found, "topic", cases.sporty, said.p_topic_sport > 0.5)
    assert both.refuses("check", "base", "suite", by="no-such-column")


@covers("compare")
def test_compare(both):
    def check(result, first, second):
        was, now = first.truth == first.predicted, second.truth == second.predicted
        assert (result["n"], result["fixed"], result["broken"]) == (120, (now & ~was).sum(), (was & ~now).sum())
        scores = [result[key] for key in ("first_macro_f1", "second_macro_f1", "delta_macro_f1")]
        assert scores == pytest.approx([macro_f1(first), macro_f1(second), macro_f1(second) - macro_f1(first)])
        assert result["ci"][0] < result["delta_macro_f1"] < result["ci"][1]

    result = both.compare("weak", "strong", "test", task="topic")
    check(result, judged("weak", "test", "topic"), judged("strong", "test", "topic"))
    assert (result["left_out"], result["on_imported_labels"]) == (0, None)
    assert result["p"] < 0.05
    assert "strong" in result["verdict"]

    ids, first, second = correct_some(both), judged("strong", "test"), judged("weak", "test")
    result = both.compare("strong", "weak", "test")
    check(result, corrected(first, ids), corrected(second, ids))
    check(result["on_imported_labels"], first, second)

    both.retrain("base", name="adapted", adapt="test")
    result = both.compare("base", "adapted", "test")
    assert (result["n"], result["left_out"], bool(result["warnings"])) == (110, 10, True)
    assert both.refuses("compare", "weak", "no-such-run", "test")


@covers("report")
def test_report(both):
    def pages(name, **options):
        assert both.report("weak", name, **options)["path"] == name
        return [path.read_text(encoding="utf-8") for path in both.paths(name)]

    def worst(split, task):
        return judged("weak", split, task).query("truth != predicted").sort_values("confidence").text.iloc[-1]

    assert all(worst("test", "label") in page for page in pages("usual.html"))
    assert all(worst("dev", "topic") in page for page in pages("dev.html", split="dev", task="topic"))
    for page in pages("bare.html", text=False):
        assert "<html" in page
        assert not any(word in page for word in (INSULT, BANNER, *POSTS.text))
