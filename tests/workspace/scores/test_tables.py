"""Tables, and the seeds that they and comparisons take as one."""

import numpy as np
import pytest

from benchmarks import coverage
from hateviz import HatevizError
from tests.support import posts, read_csv

NAME = r"=a_b|c & 5% \x [y] <i>"


def test_a_table_spans_datasets_and_keeps_names_as_text(trained, command, tmp_path):
    trained.import_data("other", posts((("new", 40),), seed=1))
    trained.apply("base", dataset="other", name=NAME)
    entries = command("table", "base", NAME, "--split", "new", "--split", "train", "-o", tmp_path / "t.csv")
    assert [(entry["run"], entry["split"]) for entry in entries] == [("base", "train"), (NAME, "new")]
    for entry in entries:
        alone = trained.evaluate(entry["run"], entry["split"])
        assert [entry[key] for key in ("n", "macro_f1", "ci")] == [alone[key] for key in ("n", "macro_f1", "ci")]
    assert "Out of fold" in entries[0]["caveat"]
    written = read_csv(tmp_path / "t.csv")[1]
    assert (written["run"], float(written["ci_low"])) == ("'" + NAME, entries[1]["ci"][0])

    assert [entry["split"] for entry in trained.table(["base", NAME], path=tmp_path / "t.md")] == ["dev", "test", "new"]
    assert r"| =a\_b\|c \& 5% \\x \[y\] \<i\> | other |  |  | " in (tmp_path / "t.md").read_text(encoding="utf-8")
    trained.table(["base", NAME], ["train", "new"], path=tmp_path / "t.tex")
    latex = (tmp_path / "t.tex").read_text(encoding="utf-8")
    assert r"=a\_b\textbar{}c \& 5\% \textbackslash{}x {[}y] \textless{}i\textgreater{} & other &  & " in latex
    assert "$^{1}$Out of fold" in latex

    assert "no split 'tset'" in command("table", "base", "--split", "tset", refused=True)
    assert "none of those splits" in command("table", "base", NAME, "--split", "new", refused=True)
    assert ".csv, .md or .tex" in command("table", "base", "-o", tmp_path / "t.pdf", refused=True)


@pytest.mark.slow
def test_seeds_count_as_one_run_with_their_spread(trained, command):
    frame = posts()
    noisy = np.where(np.random.default_rng(0).random(len(frame)) < 0.3, "rude", frame.label)
    trained.import_data("noisy", frame[["text", "split"]].assign(label=noisy))
    trained.train("noisy", name="plain", model="majority")
    recipe = ["--model", "bilstm", "--set", "epochs=1", "--set", "size=4"]
    made = command("train", "noisy", "--name", "net", "--seed", 4, "--seeds", 3, *recipe)
    assert (made["run"], made["runs"]) == ("net", ["net", "net-seed5", "net-seed6"])
    each = [trained.evaluate(run, "test")["macro_f1"] for run in made["runs"]]
    [entry] = trained.table(made["runs"], "test")
    assert (entry["seeds"], entry["macro_f1"], entry["sd"]) == pytest.approx((3, np.mean(each), np.std(each, ddof=1)))
    assert np.diff(entry["ci"]) > 2 * 4.3 * entry["sd"] / 3**0.5 > 0

    compared = trained.compare("plain", "net", "test")
    assert (compared["second_macro_f1"], compared["seeds"]["second"]["macro_f1"]) == (entry["macro_f1"], each)
    assert "over 3 seeds against 1" in compared["verdict"]
    assert (compared["p"] < 0.05) == (not compared["ci"][0] <= 0 <= compared["ci"][1])
    assert trained.compare("net", "net-seed5", "test")["delta_macro_f1"] == each[1] - each[0]

    trained.threshold("net", name="moved", value=0.6)
    trained.delete_run("net")
    assert [entry["seeds"] for entry in trained.table(["moved", "net-seed6"], "test")] == [1, 2]


def test_seeds_are_refused_before_any_is_trained(trained):
    trained.train("posts", name="m-seed2", model="majority")
    for seeds, message in ((3, "already a run 'm-seed2'"), (0, "cannot be 0")):
        with pytest.raises(HatevizError, match=message):
            trained.train("posts", name="m", model="majority", seeds=seeds)
    assert len(trained.list()["runs"]) == 2
    trained.train("posts", name="m", model="majority", seeds=2)
    assert "Every seed of 'm' gives the same answers" in trained.table("m", "test")[0]["caveat"]
    assert trained.compare("m", "base", "test")["ci"] == trained.compare("m-seed2", "base", "test")["ci"]


@pytest.mark.slow
def test_a_lucky_seed_is_not_called_a_better_recipe():
    as_means, by_one_seed = coverage.equal_recipes(1000, 3, 0.2, trials=40)
    assert as_means <= 0.1
    assert by_one_seed > 0.4
