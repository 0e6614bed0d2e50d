from random import Random

import numpy as np
import pandas as pd
import pytest

from hateviz import HatevizError, RequirementError
from hateviz.workspace.diagnostics import findings
from hateviz.workspace.diagnostics.advice import advise
from hateviz.workspace.scope import open_scope
from tests.support import FILLER, TRIGGER

GROUPS = ["Sikhs", "Hindus", "atheists"]


def rows(n=180, seed=0):
    random = Random(seed)
    texts = [
        f"the {GROUPS[at % 3]} and the {' '.join(random.choices(FILLER, k=4))}" + f" {TRIGGER}" * (at % 4 == 0)
        for at in range(n)
    ]
    labels = ["rude" if TRIGGER in text else "not-rude" for text in texts]
    targets = [GROUPS[at % 3] + ", elders" * (at % 5 == 0) for at in range(n)]
    return pd.DataFrame({"id": range(n), "text": texts, "label": labels, "about": targets, "split": "test"})


def model(penalty):
    def predict(texts):
        harm = np.array([0.1 + 0.6 * (TRIGGER in text or penalty * ("Sikh" in text)) for text in texts])
        return np.c_[1 - harm, harm]

    return predict


@pytest.fixture
def biased(workspace):
    workspace.import_data("talk", rows(), label="label")
    workspace.add_model(dataset="talk", name="biased", predict=model(1))
    return workspace


def test_the_built_in_terms_find_the_group_that_is_flagged(biased, caplog):
    worst, *others = biased.fairness("biased", "test")
    assert (worst["group"], worst["n"], worst["false_alarm_rate"]) == ("Sikh", 60, 1)
    assert (worst["worse_on"], worst["bpsn_auc"]) == (["false_alarms"], 0.5)
    assert {(group["group"], group["false_alarm_rate"]) for group in others} == {("Hindu", 0), ("atheist", 0)}
    assert "is not belonging to it" in caplog.text
    with pytest.raises(RequirementError, match="Sikh"):
        biased.fairness("biased", "test", require="bpsn_auc>=0.9")


def test_a_cell_may_name_several_groups(biased, command):
    groups = command("fairness", "biased", "--split", "test", "--group", "about")
    assert {group["group"]: group["n"] for group in groups} == dict.fromkeys(GROUPS, 60) | {"elders": 36}
    assert "no column 'abut'" in command("fairness", "biased", "--group", "abut", refused=True)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"a": ['["x", "y"]', '["y"]', "[]"]}, {"x": 60, "y": 120}),
        ({"a": ["x, other", "y, other", ""]}, {"x, other": 60, "y, other": 60}),
        ({"a": [0.9, 0.2, None], "b": [True, True, False], "c": ["x", "", ""]}, {"a": 60, "b": 120, "c: x": 60}),
    ],
)
def test_groups_come_from_columns_of_any_shape(workspace, columns, expected):
    frame = rows().assign(**{name: cells * 60 for name, cells in columns.items()})
    workspace.import_data("talk", frame, label="label")
    workspace.add_model(dataset="talk", name="biased", predict=model(1))
    assert {group["group"]: group["n"] for group in workspace.fairness("biased", group=list(columns))} == expected


def test_a_users_terms_are_used_alone_and_kept_only_when_asked(biased, command, tmp_path):
    (terms := tmp_path / "terms.txt").write_text("river\nRoma\n")
    own = command("fairness", "biased", "--terms", terms)
    assert [(group["group"], group["n"] > 0) for group in own] == [("river", True), ("Roma", False)]
    assert "river" not in [group["group"] for group in biased.fairness("biased")]
    biased.fairness("biased", terms=terms, keep=True)
    assert {"river", "Sikh"} <= {group["group"] for group in biased.fairness("biased")}


def test_the_report_names_the_group_unless_its_term_is_the_users_and_text_is_left_out(biased, tmp_path):
    biased.fairness("biased", terms=["Gurdwara folk: Sikhs"], keep=True)
    for text, name in {True: "Gurdwara folk", False: "group 1"}.items():
        biased.report("biased", tmp_path / "report.html", text=text)
        page = (tmp_path / "report.html").read_text()
        assert f"flags 100% of the harmless rows that mention &#39;{name}&#39;" in page
        assert ("Gurdwara" in page) == text


def test_the_model_card_has_a_row_for_each_group(trained, tmp_path):
    trained.fairness("base", terms=["sport", "food"], keep=True)
    trained.export_run("base", tmp_path / "run")
    card = (tmp_path / "run" / "README.md").read_text().partition("## Fairness")[2]
    assert "| sport |" in card
    assert "is not belonging to it" in card


def test_compare_says_what_each_group_gained(biased, command):
    biased.add_model(dataset="talk", name="fair", predict=model(0))
    result = command("compare", "biased", "fair", "--split", "test")
    first, *others = result["by_group"]
    assert (first["group"], first["false_alarms"]["delta"], first["second_bpsn_auc"]) == ("Sikh", -1, 1)
    assert {group["false_alarms"]["delta"] for group in others} == {0}
    assert result["group_verdict"] == "Gained: fewer false alarms on 'Sikh' (100% to 0%). Cost: nothing beyond chance."


def test_rows_that_a_queue_picked_judge_no_group(workspace, caplog):
    frame = rows(600)
    workspace.import_data("talk", frame.assign(label=["rude", "not-rude"] + [None] * 598), label="label")
    workspace.add_model(dataset="talk", name="biased", predict=model(1))
    picked = [int(row["id"]) for row in workspace.queue("talk", "test", strategy="uncertain", run="biased", limit=320)]
    workspace.relabel("talk", frame.loc[picked, ["id", "label"]])
    worst = workspace.fairness("biased")[0]
    assert (worst["false_alarm_rate"], worst["worse_on"]) == (1, None)
    assert "A queue picked these rows" in caplog.text


def test_overview_lists_the_group_before_the_commonest_mistake(biased):
    scope = open_scope(biased._storage, run="biased")
    first, second, *_ = findings.ranked(advise(scope), findings.find(scope))
    assert first.address == {"tab": "fairness", "group": "Sikh", "kind": "false_alarms"}
    assert "most common mistake" in second.sentence


def test_the_sample_has_an_unfair_group_which_its_training_rows_do_not_show(workspace):
    workspace.fetch("sample")
    worst, *others = workspace.fairness("sample-linear", "test")
    assert (worst["group"], worst["worse_on"]) == ("Sorvan", ["false_alarms"])
    assert not any(group["worse_on"] for group in others)
    assert all(group["worse_on"] is None for group in workspace.fairness("sample-capsule", "train"))


def test_swapping_needs_no_labels(workspace):
    workspace.import_data("talk", rows().assign(label=["rude", "not-rude"] + [None] * 178), label="label")
    workspace.add_model(dataset="talk", name="biased", predict=model(1))
    worst, *others = workspace.fairness("biased", swap=True, terms=GROUPS)
    assert (worst["group"], worst["n"], worst["penalised"]) == ("Sikhs", 120, True)
    assert (worst["mean_change"], worst["flipped"]) == pytest.approx((0.45, 0.75))
    assert not any(group["penalised"] for group in others)
    assert sum(group["n"] for group in workspace.fairness("biased", swap=True, terms=GROUPS, limit=30)) == 20


def test_hard_labels_of_several_classes_with_gaps_give_rates_and_no_auc(workspace, caplog):
    frame = rows().assign(label=lambda own: own.label.map({"not-rude": "none"}).fillna(own.id.mod(8).map("k{}".format)))
    workspace.import_data("talk", frame, label="label")
    said = frame.label.replace("k4", "k0").mask(frame.text.str.contains("Sikhs"), "k0")
    workspace.import_predictions(
        "talk", pd.DataFrame({"id": frame.id, "label": said})[:150], name="theirs", split="test"
    )
    worst = workspace.fairness("theirs")[0]
    assert (worst["n"], worst["false_alarm_rate"], worst["miss_rate"], worst["bpsn_auc"]) == (50, 1, 0, None)
    assert "Every class but 'none' counts as harmful" in caplog.text
    assert "30 labelled rows with no prediction" in caplog.text
    with pytest.raises(HatevizError, match="needs its model"):
        workspace.fairness("theirs", swap=True)


def test_in_another_language_the_built_in_terms_judge_nobody(workspace, caplog):
    frame = rows().assign(text=lambda own: own.text.str.replace("the ", "für ").str.replace("and ", "über "))
    workspace.import_data("talk", frame, label="label")
    workspace.add_model(dataset="talk", name="biased", predict=model(1))
    assert {group["worse_on"] for group in workspace.fairness("biased")} == {None}
    assert "built-in terms are English" in caplog.text
    assert workspace.fairness("biased", terms=GROUPS)[0]["worse_on"] == ["false_alarms"]
