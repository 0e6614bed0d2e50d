"""`hateviz app` and its addresses, in a real browser.

What a page shows is read from its text alone, so that layout and wording are free to change.
"""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

import hateviz

from .doors import child_environment, is_refusal, note_command, run
from .inputs import BANNER, GUESSES, INSULT, POSTS, WORDS, answers, judged, posts_in, renamed
from .record import HERE, SURFACE, covers, used

PATIENCE = 120
LIST = "06db1b8b48be"
"""Names the rows n1 and n3 of the dataset `notes`, which release 0.1 stored in `linked.zip`."""
FORUMS = POSTS.assign(forum=["north", "south", "east", "west", "centre"] * 76)
_FINISHED = """(start) => {
    const done = document.querySelector('[data-test-script-state=notRunning] [data-testid=stMain]')?.innerText.trim()
        && !document.querySelector('[data-testid=stSkeleton]');
    if (!done || window.calm?.start !== start) window.calm = { start, since: Date.now() };
    return Date.now() - window.calm.since > 400;
}"""
_TEXTS = """elements => elements.map(element => {
    const isTop = element === document.body || element.parentNode instanceof ShadowRoot && !element.matches('style');
    return element.matches('input, textarea') ? element.value : isTop && element.innerText || '';
})"""


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return result


def is_listening(address, port):
    with socket.socket() as probe:
        return not probe.connect_ex((address, port))


@contextmanager
def serving(folder, port, *flags, address="127.0.0.1", **variables):
    words = list(map(str, ["-w", folder, "app", "--port", port, *flags]))
    environment = child_environment(HF_HUB_OFFLINE="1", **variables)
    with subprocess.Popen([sys.executable, "-m", "hateviz", *words], env=environment, cwd=folder.parent) as server:
        try:
            assert eventually(lambda: server.poll() is not None or is_listening(address, port))
            assert server.poll() is None, "the app did not start"
            note_command(words)
            yield f"http://{address}:{port}"
        finally:
            server.kill()


@pytest.fixture
def tab(unavailable):
    from playwright.sync_api import sync_playwright

    if not (found := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)):
        unavailable("Chromium is not on PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-pings"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=found, args=quiet).new_page()
        page.set_viewport_size({"width": 1440, "height": 900})
        page.set_default_timeout(PATIENCE * 1000)
        yield page


def text_at(tab, url, path, /, **query):
    """Opens an address, and returns the page's text, in which fields count as their values."""
    tab.goto(f"{url}{path}?{urlencode(query)}")
    tab.wait_for_function(_FINISHED, arg=time.time())
    assert not tab.get_by_test_id("stException").count(), tab.url
    text = " ".join(" ".join(tab.locator("body, body *").evaluate_all(_TEXTS)).split())
    # Pages catch their own errors, and an unknown address falls back to the first page. Only the text tells.
    assert "hit an error" not in text, tab.url
    assert "Page not found" not in text, tab.url
    assert urlsplit(tab.url).path == path
    used.update(("addresses", part) for part in [path, *query])
    return text


@pytest.fixture
def folder(tmp_path):
    """The newest dataset and run are decoys, so that an address that is ignored shows the wrong rows."""
    hateviz.Workspace.restore(HERE / "linked.zip", folder := tmp_path / "workspace")
    with hateviz.Workspace(folder) as workspace:
        workspace.import_data(
            "posts", FORUMS.assign(label=POSTS.label.mask(POSTS.id == "r7", "")), label=["label", "topic"]
        )
        workspace.train("posts", name="base")
        workspace.retrain("base", name="second")
        for name, guesses in GUESSES.items():
            workspace.import_predictions("posts", guesses, name=name)
        workspace.relabel("posts", answers(r2="rude"), annotator="ann")
        workspace.exclude("posts", "r3")
        decoys = renamed(POSTS.assign(text=POSTS.text.str.replace(" ", " decoy "), functionality="plain"))
        workspace.import_data("decoys", decoys, label="label")
    return folder


@pytest.mark.slow
@covers("addresses")
def test_addresses(folder, tab, free_port):
    with serving(folder, free_port, "--no-browser") as url:

        def see(path, **query):
            return text_at(tab, url, path, **{"dataset": "posts"} | query)

        def shown(path, **query):
            text = see(path, **query)
            return {post.id for post in POSTS.itertuples() if post.text in text}

        def lists(rows, path, **query):
            """How many rows fit on a page is layout, so a long list need only be begun."""
            found, expected = shown(path, **query), set(rows.id)
            return found <= expected and len(found) >= min(len(expected), 5) > 0

        for path in SURFACE["pages"]:
            assert "base" in see(path, run="base", split="test"), path
        check_choices(see, shown, lists)
        check_filters(see, shown, lists)
        for path, query in VIEWS:
            assert see(path, **{"run": "base", "split": "test"} | query)
            assert dict(parse_qsl(urlsplit(tab.url).query)).items() >= query.items()


def check_choices(see, shown, lists):
    for name, task, split in (("weak", "label", "dev"), ("strong", "label", "dev"), ("weak", "topic", "test")):
        wrong = judged(name, split, task).query("truth != predicted")
        assert lists(wrong, "/errors", run=name, task=task, split=split), (name, task, split)

    for query in ({"split": "test"}, {"split": "dev", "in": "test"}):
        assert "r301" in shown("/inspect", run="weak", row="r301", **query)
    assert "quasar" in see("/inspect", run="base", text=f"quasar {INSULT}")
    assert "colleague" in see("/relabel", split="dev", annotator="colleague")
    assert "banner" in see("/shift", run="base", source="train", target="test")
    assert "r7" in shown("/relabel", split="train", queue="unlabelled")

    was, now = (judged(name, "test").eval("truth == predicted") for name in ("weak", "strong"))
    for moved, rows in (("fixed", now & ~was), ("broken", was & ~now)):
        assert lists(posts_in("test")[rows], "/compare", run="strong", against="weak", split="test", moved=moved)


def check_filters(see, shown, lists):
    rows = judged("weak", "dev").assign(forum=FORUMS.forum)
    for query, expected in (
        ({"show": "errors"}, rows.truth != rows.predicted),
        ({"show": "right"}, rows.truth == rows.predicted),
        ({"label": "rude"}, rows.truth == "rude"),
        ({"predicted": "not-rude"}, rows.predicted == "not-rude"),
        ({"search": INSULT[2:-2]}, rows.text.str.contains(INSULT)),
        ({"search": "r233"}, rows.id == "r233"),
        ({"term": BANNER}, rows.text.str.contains(BANNER)),
        ({"column": "forum", "value": "east"}, rows.forum == "east"),
        ({"sure": "95"}, rows.confidence >= 0.95),
    ):
        assert lists(rows[expected], "/errors", run="weak", split="dev", **{"show": "all"} | query), query
    for show, name in (("changed", "r2"), ("excluded", "r3"), ("unlabelled", "r7")):
        assert shown("/data", split="train", show=show) == {name}
    first, second = (shown("/data", split="train", page=page) for page in ("1", "2"))
    assert first
    assert second
    assert not first & second
    text = see("/data", dataset="notes", split="train", rows=LIST)
    assert [number for number in range(6) if f"note number {number}" in text] == [1, 3]


def tabs(path, *names):
    return [(path, {"tab": name}) for name in names]


VIEWS = [
    *tabs("/errors", "mistakes", "slices"),
    ("/errors", {"tab": "threshold", "class": "rude", "threshold": "70"}),
    ("/errors", {"tab": "suites", "suite": "decoys"}),
    (
        "/inspect",
        {"tab": "text", "text": f"{WORDS[0]} {INSULT} food", "without": "0", "word": INSULT, "beside": "second"},
    ),
    ("/inspect", {"tab": "split", "class": "rude", "kind": "hashtag", "blur": "1"}),
    *tabs("/shift", "meanings", "texts", "shares", "copies"),
    ("/shift", {"tab": "map", "colour": "label"}),
    ("/shift", {"other": "decoys", "target": "test", "means-amber": "rude"}),
    ("/relabel", {"tab": "label", "queue": "random", "blind": "1", "overlap": "1", "minilm": "1"}),
    *tabs("/relabel", "agreement"),
    ("/train", {"recipe": "svm", "adapt": "test"}),
    *tabs("/data", "browse", "import", "fetch", "export", "labels", "models", "classes", "manage"),
]
"""What these choose is the page's own affair, but a link that holds them must go on opening."""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux answers on a second loopback address")
@covers("app")
def test_the_flags_of_app(folder, tab, free_port, tmp_path, bare_server):
    def lets_in(url):
        return POSTS.text[2] in text_at(tab, url, "/data", dataset="posts", split="train", show="changed")

    opened, opener = tmp_path / "opened", tmp_path / "opener"
    opener.write_text(f'#!/bin/sh\necho "$1" > "{opened}"\n')
    opener.chmod(0o755)
    desktop = {"BROWSER": str(opener), "WAYLAND_DISPLAY": "none"}

    flags = "--address", "127.0.0.2", "--no-sign-in", "--no-browser"
    with serving(folder, free_port, *flags, address="127.0.0.2", **desktop) as url:
        assert lets_in(url)
        assert not opened.exists()

    (settings := tmp_path / "sign-in.toml").write_text(
        f'[auth]\nredirect_uri = "http://127.0.0.1:{free_port}/oauth2callback"\ncookie_secret = "{"made up " * 8}"\n'
        f'client_id = "hateviz"\nclient_secret = "made up"\nserver_metadata_url = "{bare_server[0]}/openid"\n'
        '[hateviz]\nallow = ["guest@example.com", "@example.org"]\n'
    )
    with serving(folder, free_port, "--sign-in", settings, "--browser", **desktop) as url:
        assert eventually(lambda: opened.exists() and f":{free_port}" in opened.read_text())
        tab.goto(f"{url}/data?dataset=posts&split=train&show=changed")
        tab.get_by_role("button", name="Sign in").wait_for()
        assert not tab.get_by_test_id("stException").count()
        assert POSTS.text[2] not in tab.inner_text("body")


def test_app_refuses_a_port_that_is_taken(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert is_refusal(run("-w", tmp_path, "app", "--no-browser", "--port", taken.getsockname()[1]))
