import re

from hateviz import Workspace
from tests.support import answers, posts


def of_report(workspace, run, tmp_path):
    workspace.report(run, tmp_path / "report.html")
    return fingerprints_in(tmp_path / "report.html")


def fingerprints_in(file):
    return re.search(r"data: (\w{16})\. Of the settings: (\w{16})", file.read_text()).groups()


def of_card(workspace, run, tmp_path):
    workspace.export_run(run, folder := tmp_path / f"card-{len(list(tmp_path.iterdir()))}")
    return fingerprints_in(folder / "README.md")


def test_fingerprints_follow_the_data_and_the_settings_and_not_the_workspace(trained, tmp_path):
    data, settings = of_card(trained, "base", tmp_path)
    assert of_report(trained, "base", tmp_path) == (data, settings)
    with Workspace(tmp_path / "elsewhere") as other:
        other.import_data("renamed", posts())
        other.train("renamed", name="twin")
        assert of_card(other, "twin", tmp_path) == (data, settings)
    trained.threshold("base", name="strict", value=0.8)
    trained.train("posts", name="seeded", seed=1)
    cards = [of_card(trained, run, tmp_path) for run in ("base", "strict", "seeded")]
    assert [len(set(values)) for values in zip(*cards, strict=True)] == [1, 3]
    trained.relabel("posts", answers(p0="rude" if posts().label[0] == "not-rude" else "not-rude"))
    relabelled = of_card(trained, "base", tmp_path)
    assert (relabelled[0] == data, relabelled[1] == settings) == (False, True)


def test_imported_predictions_are_told_apart_by_what_they_say(workspace, tmp_path):
    workspace.import_data("posts", posts([("test", 10)]))
    for name in ("rude", "not-rude"):
        workspace.import_predictions("posts", [name] * 10, name=name)
    assert of_report(workspace, "rude", tmp_path)[1] != of_report(workspace, "not-rude", tmp_path)[1]


def test_other_context_or_other_votes_are_other_data(workspace, tmp_path):
    rows = [{"text": "a b", "before": "hi", "votes": "x,x,y"}, {"text": "c d", "before": "hi", "votes": "y,y,y"}]
    seen = set()
    for name, change in {"same": {}, "context": {"before": "ho"}, "votes": {"votes": "x,x,x"}}.items():
        workspace.import_data(name, [rows[0] | change, rows[1]], split="test", votes="votes", context="before")
        workspace.import_predictions(name, ["x", "y"], name=name)
        seen.add(of_report(workspace, name, tmp_path)[0])
    assert len(seen) == 3
