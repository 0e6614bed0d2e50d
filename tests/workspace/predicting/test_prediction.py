import json
import os
import signal
from collections import Counter

import numpy as np
import pandas as pd
import psutil
import pytest

from hateviz import HatevizError, Workspace
from hateviz.workspace.predicting.audit_sample import AuditSample, Sieve
from hateviz.workspace.predicting.pile import Batch
from tests.support import TRIGGER, posts


def pile_in(folder, rows=9000):
    """Three formats, two levels, and ids that start again in each file."""
    frame = posts([("x", 300)], seed=5).sample(rows, replace=True, random_state=0)[["text", "label"]]
    frame = frame.assign(text=frame.text + [f" n{n}" for n in range(rows)]).reset_index(drop=True)
    (folder / "day=2").mkdir(parents=True)
    frame[:-200][["text"]].rename_axis("id").to_csv(folder / "a.csv")
    frame[-200:-100][["text"]].assign(id=range(100)).to_parquet(folder / "day=2" / "b.parquet")
    frame[-100:][["text"]].to_json(folder / "day=2" / "c.jsonl", orient="records", lines=True)
    return frame


def written(folder):
    return pd.read_parquet(folder), (folder / "_audit_sample.jsonl").read_text()


def test_a_folder_gives_each_row_once_in_order_however_many_workers_there_are(trained, tmp_path):
    frame = pile_in(pile := tmp_path / "pile")
    for name, content in {"empty.csv": "id,text\n", "old.csv.gz": "x", "_SUCCESS": "", ".hidden.csv": "x"}.items():
        (pile / name).write_text(content)
    result = trained.predict("base", pile, tmp_path / "one", workers=1, sample_size=3000)
    assert (result["rows"], result["sampled"]) == (9000, 3000)
    assert ["empty.csv" in result["warnings"][0], "old.csv.gz" in result["warnings"][1]] == [True, True]
    rows, sample = written(tmp_path / "one")
    assert rows.label.tolist() == frame.label.tolist()
    assert rows[["id", "file"]].iloc[[0, 8800, 8999]].to_numpy().tolist() == [
        ["0", "a.csv"],
        ["0", "day=2/b.parquet"],
        ["day=2/c.jsonl:100", "day=2/c.jsonl"],
    ]
    trained.predict(
        "base", pile, tmp_path / "two.parquet", workers=2, audit_sample=tmp_path / "s.jsonl", sample_size=3000
    )
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "two.parquet"), rows)
    assert (tmp_path / "s.jsonl").read_text() == sample


def test_the_sample_imports_and_its_audit_estimates_the_pile(trained, tmp_path):
    frame = pile_in(tmp_path / "pile", 3000)
    truth = frame.label.where(~frame.text.str.contains("river|table|window"), "rude")
    result = trained.predict("base", tmp_path / "pile", tmp_path / "out", sample_size=1500)
    trained.import_data("posts", result["audit_sample"], split="pile")
    asked = pd.DataFrame(trained.queue("posts", "pile", "audit", run="base", limit=150))
    trained.relabel("posts", asked[["id"]].assign(label=asked.text.map(dict(zip(frame.text, truth, strict=True)))))
    rude = next(c for c in trained.estimate("base", "pile")["per_class"] if c["name"] == "rude")
    assert rude["share_ci"][0] < (truth == "rude").mean() < rude["share_ci"][1]
    assert rude["share_ci"][0] > (frame.label == "rude").mean()


def test_the_sample_is_even_and_does_not_depend_on_who_scored_a_batch_or_how_often():
    batches = [Batch(f"f{n % 2}", n * 500, ["i"] * 500, ["t"] * 500, 0, []) for n in range(20)]

    def drawn(workers):
        sample, sieves = AuditSample(1000), [Sieve(1000) for _ in range(workers)]
        for turn, batch in enumerate(batches):
            for _ in range(workers):  # all but the last try were lost
                candidates = sieves[turn % workers].candidates(batch, ["odd"] * 5 + ["usual"] * 495)
            sample.add(candidates)
        return sample

    assert drawn(1).rows == drawn(3).rows
    assert np.bincount([(row.row - 1) // 2500 for row in drawn(1).rows]).tolist() == pytest.approx([250] * 4, abs=45)
    [warning] = drawn(1).warnings(Counter(odd=100, usual=9900))
    assert "predicted as 'odd'" in warning
    assert "sample_size=10000" in warning


def test_the_sample_keeps_the_context_that_the_run_read(workspace, tmp_path):
    workspace.import_data("talk", posts().assign(before="hello")[["text", "label", "before"]], context="before")
    workspace.train("talk", name="informed", with_context=True)
    pd.DataFrame({"text": [TRIGGER], "before": ["good day"]}).to_csv(tmp_path / "new.csv", index=False)
    workspace.predict("informed", tmp_path / "new.csv", tmp_path / "out")
    row = json.loads(written(tmp_path / "out")[1])
    assert (row["text"], row["context"]) == (TRIGGER, ["good day"])


@pytest.mark.parametrize(
    ("output", "options", "cause"),
    [
        ("pile/out.csv", {}, "taken for input"),
        ("pile", {}, "not an empty folder"),
        ("out", {"workers": 0}, "at least 1"),
        ("out", {"text": "body"}, "'body'"),
        ("out.csv", {"ray": "local"}, "folder of Parquet"),
        ("out.csv", {"audit_sample": "out.csv"}, "apart from the predictions"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(trained, tmp_path, monkeypatch, output, options, cause):
    pile_in(tmp_path / "pile", 300)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(HatevizError, match=cause):
        trained.predict("base", "pile", output, **options)
    assert {path.name for path in tmp_path.iterdir()} == {"pile", "workspace"}


def test_a_model_in_memory_predicts_a_folder_but_not_on_workers(trained, tmp_path):
    trained.add_model(dataset="posts", name="mine", task="label", predict=lambda texts: [[0.2, 0.8]] * len(texts))
    pile_in(tmp_path / "pile", 300)
    assert trained.predict("mine", tmp_path / "pile", tmp_path / "out.csv")["rows"] == 300
    with pytest.raises(HatevizError, match="workers cannot load it"):
        trained.predict("mine", tmp_path / "pile", tmp_path / "more", workers=2)


def killing_once(victims):
    """A listener that ends one process after the first batch, and the list of those that it ended."""
    killed = []

    def listener(fraction, message):
        if message.startswith("Predicted") and not killed:
            killed.append(victims()[0])
            os.kill(killed[0], signal.SIGKILL)

    return listener, killed


def descendants(name):
    return [child.pid for child in psutil.Process().children(recursive=True) if name in " ".join(child.cmdline())]


@pytest.mark.slow
def test_a_dead_local_worker_is_reported_and_leaves_no_output(trained, tmp_path):
    pile_in(tmp_path / "pile", 40_000)
    listener, _ = killing_once(lambda: descendants("LokyProcess"))
    with Workspace(trained.path, progress=listener) as watched, pytest.raises(HatevizError, match="worker was ended"):
        watched.predict("base", tmp_path / "pile", tmp_path / "out", workers=2)
    assert {path.name for path in tmp_path.iterdir()} == {"pile", "workspace"}


@pytest.mark.slow
def test_two_ray_nodes_give_the_rows_of_a_local_run_although_a_worker_is_killed(trained, tmp_path):
    from ray.cluster_utils import Cluster

    from hateviz.workspace.predicting.on_ray import kept_to_this_machine

    pile_in(tmp_path / "pile", 120_000)
    trained.predict("base", tmp_path / "pile", tmp_path / "here", workers=1)
    seen = []

    def actors():
        seen.extend(descendants("MapWorker"))
        return seen

    listener, killed = killing_once(actors)
    with kept_to_this_machine(), Workspace(trained.path, progress=listener) as watched:
        node = {"num_cpus": 1, "object_store_memory": 100 * 2**20}
        cluster = Cluster(initialize_head=True, head_node_args=node)
        try:
            cluster.add_node(**node)
            assert cluster.address.startswith("127.0.0.1:")
            watched.predict("base", tmp_path / "pile", tmp_path / "there", ray=cluster.address)
        finally:
            cluster.shutdown()
    assert (len(killed), len(seen)) == (1, 2)
    (rows, sample), (expected_rows, expected_sample) = written(tmp_path / "there"), written(tmp_path / "here")
    pd.testing.assert_frame_equal(rows, expected_rows)
    assert sample == expected_sample
