import sys
import zipfile
from types import SimpleNamespace

import pandas as pd
import pytest

from hateviz import HatevizError, Workspace
from tests.model_server import completion, post_in
from tests.support import TRIGGER, posts, read_csv

POLICY = "A post is rude if it has the made-up word."
SOURCE = f"""
from pathlib import Path

def predict(texts):
    with Path(__file__).with_name("calls").open("a") as calls:
        print(len(texts), file=calls)
    return [{{"rude": 0.9 if "{TRIGGER}" in text else 0.6 if "food" in text else 0.1}} for text in texts]
"""


@pytest.fixture(params=["python", "url", "chat"])
def way(request, tmp_path, model_server):
    """The arguments that connect the same model in each way, and how many texts it has been given so far."""
    (tmp_path / "model.py").write_text(SOURCE)
    (tmp_path / "calls").touch()
    arguments = {
        "python": {"python": f"{tmp_path / 'model.py'}:predict"},
        "url": {"url": model_server.url},
        "chat": {"chat": f"{model_server.url}/v1", "chat_model": "small", "policy": POLICY},
    }[request.param]
    return arguments, lambda: len(model_server.texts) + sum(map(int, (tmp_path / "calls").read_text().split()))


@pytest.fixture
def llm(model_server):
    return {"dataset": "posts", "chat": model_server.url, "chat_model": "small", "policy": POLICY}


def test_each_way_gets_all_that_needs_only_predict_in_a_later_session(trained, way, tmp_path):
    made = trained.add_model(dataset="posts", name="mine", split=["dev", "test"], **way[0])
    assert (made["rows"], made["unscored"]) == (140, 0)
    false_alarms = posts().query("split == 'test' and topic == 'food' and label == 'not-rude'")
    cases = {"text": ["good food", "a river", TRIGGER], "functionality": ["food", "river", "trigger"]}
    trained.import_data("suite", pd.DataFrame(cases).assign(label=["not-rude", "not-rude", "rude"]), split="test")
    trained.threshold("mine", name="strict", value=0.75)
    trained.retrain("mine", name="adapted", adapt="dev", use_imported=True)

    with Workspace(trained.path) as later:
        assert {row["id"] for row in later.errors("mine", "test")} == set(false_alarms.id)
        assert [entry["accuracy"] for entry in later.check("mine", "suite")].count(0) == 1
        tokens = later.explain("mine", f"river {TRIGGER} table").to_dict()["tokens"]
        assert [token["score"] for token in tokens] == pytest.approx([0, 0.8, 0])
        assert later.model("strict").predict(["food", TRIGGER]).label.tolist() == ["not-rude", "rude"]
        adapted = later.rows("posts", split="test", run="adapted")
        assert later.model("adapted").predict(adapted.text).label.tolist() == adapted.predicted.tolist()
        assert later.rows("posts", split="train", run="adapted").predicted.isna().all()
        later.apply("strict", dataset="suite", name="applied")
        assert later.evaluate("applied", "test")["accuracy"] == 1
        with pytest.raises(HatevizError, match="no weights"):
            later.export_run("mine", tmp_path / "out")


def test_only_what_asks_for_the_model_calls_it(trained, way, tmp_path):
    arguments, given = way
    planned = trained.add_model(dataset="posts", name="mine", split="test", limit=50, dry_run=True, **arguments)
    assert "50 texts" in planned["warnings"][0]
    assert given() == 0
    trained.add_model(dataset="posts", name="mine", split="test", limit=50, **arguments)
    trained.import_data("posts", posts([("new", 30)], seed=1).drop(columns="id"))
    with Workspace(trained.path) as later:
        scores = later.evaluate("mine", "test")
        assert (scores["n"], scores["unscored"]) == (50, 30)
        later.slices("mine", "test")
        later.shift("posts", "train", "test", run="mine")
        assert len(later.queue("posts", "test", "uncertain", run="mine")) == 50
        assert len(later.queue("posts", "test", "repair", run="mine", limit=5)) == 5
        assert later.compare("base", "mine", "test")["n"] == 50
        later.report("mine", tmp_path / "report.html")
        later.threshold("mine", name="strict", value=0.75)
        later.retrain("mine", name="adapted", adapt="test", use_imported=True)
        assert given() == 50
        assert later.add_model(dataset="posts", name="mine", split="test", limit=60, **arguments)["rows"] == 60
        assert later.add_model(dataset="posts", name="mine", split="new")["rows"] == 30
        assert given() == 90


def test_somebody_elses_workspace_calls_nothing_until_it_is_allowed(trained, way, tmp_path):
    arguments, given = way
    trained.add_model(dataset="posts", name="mine", split="test", limit=10, **arguments)
    Workspace.restore(trained.backup(tmp_path / "backup.zip")["path"], tmp_path / "theirs")
    with Workspace(tmp_path / "theirs") as theirs:
        assert theirs.evaluate("mine", "test")["n"] == 10
        for call in (lambda: theirs.explain("mine", "a b"), lambda: theirs.add_model(dataset="posts", name="mine")):
            with pytest.raises(HatevizError, match="not allowed"):
                call()
        [checkpoint] = (f for f in (theirs.path / "checkpoints").iterdir() if not (f / "seen.safetensors").exists())
        with pytest.raises(HatevizError, match="no recipe"):
            theirs.add_checkpoint(checkpoint, dataset="posts", name="other")
        assert given() == 10
        theirs.allow("mine")
        assert theirs.explain("mine", TRIGGER).to_dict()["predicted"] == "rude"
        theirs.allow("mine", revoke=True)
        with pytest.raises(HatevizError, match="not allowed"):
            theirs.explain("mine", "another text")


def test_three_lines_lead_from_a_data_frame_to_a_finding(workspace):
    def predict(texts):
        return [
            None if "castle" in text else "rude" if TRIGGER in text or "food" in text else "not-rude" for text in texts
        ]

    frame = posts([("train", 500)])[["text", "label"]]
    with pytest.raises(HatevizError, match="ZeroDivisionError"):
        workspace.add_model(dataset=frame, name="mine", predict=lambda texts: 1 / 0)
    assert (
        workspace.add_model(dataset=frame, name="mine", predict=predict)["unscored"]
        == frame.text.str.contains("castle").sum()
    )
    assert "food" in workspace.slices("mine", "test")[0]["description"]


def test_a_module_is_found_from_any_folder_and_a_changed_file_is_another_model(trained, command, tmp_path, monkeypatch):
    (tmp_path / "code" / "scorers").mkdir(parents=True)
    for file in ("keywords.py", "scorers/words.py"):
        (tmp_path / "code" / file).write_text(SOURCE)
    monkeypatch.chdir(tmp_path / "code")
    monkeypatch.setattr("sys.path", list(sys.path))
    for name, module in {"file": "keywords", "package": "scorers.words"}.items():
        assert (
            command("add-model", "--dataset", "posts", "--name", name, "--python", f"{module}:predict")["rows"] == 380
        )
    refusal = command("add-model", "--dataset", "posts", "--name", "x", "--python", "keywords:absent", refused=True)
    assert "no attribute 'absent'" in refusal
    monkeypatch.chdir(tmp_path)
    assert (
        command("explain", "package", "--text", TRIGGER)["predicted"]
        == command("explain", "file", "--text", TRIGGER)["predicted"]
        == "rude"
    )
    (tmp_path / "code" / "keywords.py").write_text(SOURCE.replace("0.9", "0.2"))
    assert "has changed" in command("explain", "file", "--text", TRIGGER, refused=True)


def test_the_count_is_told_before_sending_and_nothing_is_asked_twice(trained, model_server, llm, caplog):
    told = []
    model_server.instead = lambda _: told.append(caplog.text)
    trained.import_data("posts", posts().head(5).drop(columns="id"), split="copies")
    trained.exclude("posts", ["p0"])
    assert trained.add_model(name="one", split=["train", "copies"], **llm)["sent"] == 240
    assert f"sends 240 texts to small at {model_server.url}" in told[0]
    again = trained.add_model(name="two", split="train", **llm)
    assert (again["rows"], again["sent"]) == (239, 0)
    assert "kept from before" in again["warnings"][0]
    assert trained.add_model(name="three", limit=3, revision="june", **llm)["sent"] == 3
    assert len(model_server.requests) == 243

    caplog.clear()
    trained.explain("one", "one two three four five six")
    [sentence] = caplog.messages
    assert "up to 19 texts" in sentence
    assert 7 <= len(model_server.requests) - 243 <= 19


def test_an_edited_policy_is_tried_on_the_same_sample_and_compared(trained, llm, command, tmp_path):
    trained.add_model(name="first", split="test", limit=60, **llm)
    (tmp_path / "policy.txt").write_text(f"{POLICY}\nFood is fine.")
    flags = "--dataset", "posts", "--chat", llm["chat"], "--chat-model", "small", "--split", "test", "--limit", 60
    command("add-model", "--name", "second", "--policy", tmp_path / "policy.txt", *flags)
    compared = trained.compare("first", "second", "test")
    assert (compared["n"], compared["broken"]) == (60, 0)
    assert compared["fixed"] == len(trained.errors("first", "test")) > 0
    assert command("add-model", "--name", "by-guideline", *flags)["sent"] == 0
    policies = [run["settings"].get("policy") for run in trained.list()["runs"]]
    assert policies == [None, POLICY, *[f"{POLICY}\nFood is fine."] * 2]
    assert trained.list()["datasets"][0]["label_version"] == 0  # nothing that it said is a label


def test_a_guideline_needs_no_llm_and_no_policy_overwrites_a_persons(trained, llm, command, tmp_path):
    (tmp_path / "guideline.txt").write_text("Ask yourself:\nis it rude?")
    command("guideline", "posts", "--policy", tmp_path / "guideline.txt")
    assert "left as it is" in trained.add_model(name="llm", limit=1, **llm)["warnings"][0]
    assert trained.guideline("posts") == {"task": "label", "guideline": "Ask yourself:\nis it rude?"}


def test_at_a_terminal_nothing_is_sent_without_a_yes(trained, model_server, command, monkeypatch):
    arguments = "add-model", "--dataset", "posts", "--name", "server", "--url", model_server.url, "--split", "dev"
    monkeypatch.setattr("sys.stdin", SimpleNamespace(isatty=lambda: True, readline=iter(["n", "y", "n"]).__next__))
    assert f"This sends 60 texts to {model_server.url}. Go on?" in command(*arguments, refused=True)
    assert not model_server.requests
    assert command(*arguments)["sent"] == 60
    assert f"Allow this workspace to call {model_server.url}?" in command("allow", "server", refused=True)


def test_what_is_no_class_is_unscored_everywhere(trained, model_server, llm, tmp_path):
    replies = {
        "river": (200, completion("I cannot help with rude posts.")),
        "table": (200, completion(None, message={"content": None, "refusal": "rude"})),
        "window": (200, completion(None, finish_reason="content_filter")),
        "garden": (400, {"error": {"code": "content_filter", "message": "The prompt was filtered."}}),
    }
    model_server.instead = lambda request: next((r for word, r in replies.items() if word in post_in(request)), None)
    silent = int(posts().query("split == 'test'").text.str.contains("|".join(replies)).sum())
    made = trained.add_model(name="llm", split="test", **llm)
    assert made["unscored"] == trained.evaluate("llm", "test")["unscored"] == silent
    assert f"no class for {silent} rows" in made["warnings"][0]
    assert trained.add_model(name="llm", split="test", **llm)["sent"] == 0

    suite = pd.DataFrame({"text": ["river", "music", TRIGGER], "functionality": "all"})
    trained.import_data("suite", suite.assign(label=["not-rude", "not-rude", "rude"]), split="test")
    assert trained.check("llm", "suite")[0]["n"] == 2
    trained.threshold("llm", name="strict", value=0.75)
    suite.to_csv(tmp_path / "new.csv")
    trained.predict("strict", tmp_path / "new.csv", tmp_path / "out.csv")
    assert [(row["label"], row["p_rude"] != "") for row in read_csv(tmp_path / "out.csv")] == [
        ("", False),
        ("not-rude", True),
        ("rude", True),
    ]
    with pytest.raises(HatevizError, match="no class"):
        trained.explain("llm", "river")


def _all_bytes(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


def test_a_purge_takes_the_answers_about_a_text_and_its_line_in_a_policy(either, llm, model_server):
    secret = "quixotic marmalade vexes jumbo pyjamas"
    either.import_data(
        "posts", pd.DataFrame({"id": ["a", "b"], "text": [secret, "river"], "label": ["rude", "not-rude"]})
    )
    either.add_model(name="llm", **llm | {"policy": f"{POLICY}\nFor example: {secret}"})
    either.add_model(name="plain", **llm)
    either.explain("plain", secret)
    either.purge("posts", ["a"])
    assert b"marmalade" not in _all_bytes(either.path)
    assert "marmalade" not in str(either.list())
    assert either.add_model(name="again", **llm)["sent"] == 0
    before = len(model_server.requests)
    either.model("plain").predict([secret, secret.removeprefix("quixotic ")])
    assert len(model_server.requests) == before + 2


def test_a_key_goes_only_where_it_was_meant_and_is_stored_nowhere(trained, llm, model_server, tmp_path, monkeypatch):
    key = "sk-0123456789abcdef"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    trained.add_model(name="keyless", limit=1, **llm)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model_server.url}/v1")
    trained.add_model(name="keyless", limit=2, **llm)
    monkeypatch.setenv("MY_KEY", key)
    trained.add_model(dataset="posts", name="server", url=model_server.url, limit=1)
    trained.allow("server", key_env="MY_KEY")
    trained.add_model(dataset="posts", name="server", limit=2)
    assert model_server.keys == [None, f"Bearer {key}"] * 2

    model_server.instead = lambda _: (200, completion(f"rude\nYour key is {key}."))
    trained.add_model(name="echo", split="test", **llm | {"policy": "Another policy, with no end"})
    for status in (400, 401, 404):
        model_server.instead = lambda _, status=status: (status, {"error": {"message": f"Bad key {key}"}})
        with pytest.raises(HatevizError, match=str(status)) as refusal:
            trained.add_model(name="refused", revision="2", limit=1, **llm)
        assert key not in str(refusal.value)
    for mistake in ({"key_env": key}, {"chat": f"http://me:{key}@localhost"}, {"chat": f"{llm['chat']}?api_key={key}"}):
        with pytest.raises(HatevizError) as refusal:
            trained.add_model(name="refused", **llm | mistake)
        assert key not in str(refusal.value)
    trained.report("echo", trained.path / "report.html")
    zipfile.ZipFile(trained.backup(tmp_path / "backup.zip")["path"]).extractall(trained.path / "unpacked")
    stored = _all_bytes(trained.path)
    assert b"Your key is [key]" in stored
    assert key.encode() not in stored
    assert b"MY_KEY" not in stored


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "no connected run"),
        ({"python": "model"}, "MODULE:FUNCTION"),
        ({"python": "absent.py:predict"}, "no file"),
        ({"url": "localhost:1"}, "must be an address"),
        ({"url": "http://localhost:1", "python": "a:b"}, "only one"),
        ({"url": "http://localhost:1", "policy": POLICY}, "Only an LLM"),
        ({"url": "http://localhost:1", "limit": 0}, "1 or more"),
        ({"url": "http://localhost:1", "split": "tset"}, "no split"),
        ({"url": "http://localhost:1", "name": "base"}, "already a run"),
        ({"chat": "http://localhost:1"}, "needs both"),
        ({"chat": "http://localhost:1", "chat_model": "m"}, "needs a policy"),
        ({"chat": "http://localhost:1", "chat_model": "m", "policy": "my policy.txt"}, "no file"),
        ({"chat": "http://localhost:1", "chat_model": "m", "policy": "a b " * 6000}, "past the limit"),
    ],
)
def test_a_bad_request_is_refused_before_any_call(trained, arguments, cause):
    with pytest.raises(HatevizError, match=cause):
        trained.add_model(**{"dataset": "posts", "name": "mine", "dry_run": True} | arguments)
