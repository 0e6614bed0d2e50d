import subprocess

import pytest

from hateviz import HatevizError
from hateviz.ui.state.access import check_not_a_path, may_enter
from hateviz.ui.state.address import PAGES
from tests.browser.harness import Visitor, app
from tests.browser.provider import provider
from tests.support import answers, free_port, hateviz, posts, read_csv

# Every address in it is on the app's own server, where a request for it can be seen.
NASTY = "../<img src=/hit onerror=alert(1)>![](/hit)=1+1');DROP TABLE rows;--"


def test_users_text_stays_text_on_every_page(visit, workspace, tmp_path):
    def name(kind):
        return f"{NASTY} {kind}"

    frame = posts()
    frame = frame.assign(
        id=frame.id.map(name),
        text=frame.text + " " + NASTY,
        label=frame.label.map(name),
        split=frame.split.replace("test", name("split")),
        other=NASTY,
    )
    frame.loc[::7, "label"] = name("rude")
    workspace.import_data(
        name("data"),
        frame.rename(columns={"label": name("task"), "other": name("column")}),
        label=[name("task"), "topic"],
    )
    for run in ("one", "two"):
        workspace.train(name("data"), name=name(run), seed=len(run) + (run == "two"))
    for who, label in {"ana": "rude", "ben": "not-rude"}.items():
        workspace.relabel(
            name("data"), answers(name("task"), **{name("p379"): name(label)}).assign(note=NASTY), annotator=name(who)
        )

    user = visit()
    user.page.on("request", lambda request: request.url.endswith("/hit") and user.faults.append(request.url))
    user.open(split=name("split"), annotator=name("ana"))
    tabs = {
        "Errors": ["Weak slices", "Threshold"],
        "Inspect": ["The whole split"],
        "Shift": ["Texts", "Class shares", "Copies", "Map"],
        "Relabel": ["Agreement", "Review them"],
        "Train": [],
        "Compare": [],
        "Data": ["Export", "Label file", "Bring a model", "Classes", "Manage"],
    }
    for title, inner in tabs.items():
        assert not user.go(title).main.locator("img").count()
        for tab in inner:
            assert not user.click(tab).main.locator("img").count()
    user.click("Browse").sees(NASTY)
    user.page.set_content(user.go("Overview").download("Download a report").read_text(encoding="utf-8"))
    assert (user.page.locator("img").count(), NASTY in user.page.inner_text("body")) == (0, True)
    assert [path.name for path in tmp_path.iterdir()] == ["workspace"]
    assert not [path for path in workspace.path.rglob("*") if "img" in path.name]


def test_sign_in_guards_every_page_and_names_the_annotator(browser, trained, tmp_path):
    port = free_port()
    with provider() as identity:
        (tmp_path / "sign-in.toml").write_text(
            f'[auth]\nredirect_uri = "http://localhost:{port}/oauth2callback"\ncookie_secret = '
            f'"{"s" * 40}"\nclient_id = "hateviz"\n'
            f'client_secret = "secret"\nserver_metadata_url = "{identity.url}/metadata"\n[hateviz]\nallow = '
            f'["@team.example"]\n'
        )
        with app(trained.path, "--sign-in", tmp_path / "sign-in.toml", port=port) as url:
            stranger = Visitor(browser, url)
            for page in reversed(PAGES):  # a page's own address comes first, before the app has ever run
                assert "posts" not in stranger.open(page * (page != "overview")).sees("Sign in").page.inner_text("body")
            identity.email = "somebody@elsewhere.example"
            stranger.main.get_by_role("button", name="Sign in").click()
            stranger.sees("not on the list").open("data").sees("not on the list")

            identity.email, member = "ana@team.example", Visitor(browser, url).open()
            member.main.get_by_role("button", name="Sign in").click()
            member.sees("Macro-F1").open("relabel", queue="random", annotator="someone else").page.keyboard.press("1")
            member.sees("1 done").open("data", tab="export").choose("Contents", "The whole log").choose("Format", "csv")
            assert [row["annotator"] for row in read_csv(member.download("Download"))] == ["ana@team.example"]
            assert "on this computer" not in member.click("Import").main.inner_text()
            member.click("Bring a model").fill("A Hugging Face name", str(tmp_path)).click("Add the model").sees(
                "paths on its disk cannot be named"
            )


def test_another_address_needs_sign_in_or_a_waiver(tmp_path):
    done = subprocess.run(hateviz(tmp_path, "app", "--address", "0.0.0.0"), capture_output=True, text=True, timeout=60)
    assert (done.returncode, "--no-sign-in" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        ({"email": "Ana@Team.example"}, True),
        ({"email": "bo@one.example"}, True),
        ({"email": "x@one.example"}, False),
        ({"email": "x@evilteam.example"}, False),
        ({"email": "ana@team.example", "email_verified": False}, False),
        ({}, False),
    ],
)
def test_who_may_enter(claims, expected):
    assert may_enter(claims, ["@team.example", "bo@one.example"]) == expected


@pytest.mark.parametrize("name", ["/etc", "../x", "a/../b", "~/x", "C:\\x", "checkpoints/sample-linear"])
def test_a_visitor_cannot_name_a_path(name):
    with pytest.raises(HatevizError):
        check_not_a_path(name)
