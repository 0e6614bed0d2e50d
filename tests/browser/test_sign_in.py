"""One server, as a team would run it: behind a proxy, under a path. Its file is a link, has a BOM, and is not .toml."""

import time
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from hateviz import Workspace
from hateviz.ui.state.address import PAGES
from tests.browser.harness import Visitor, app
from tests.browser.provider import Provider, Proxy, running, sign_in_file
from tests.support import free_port, labels_of, posts, read_csv


@pytest.fixture(scope="module")
def server_for_a_team(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("team"), free_port()
    with Workspace(folder / "workspace") as workspace, running(Provider()) as provider, running(Proxy(port)) as proxy:
        workspace.import_data("posts", posts())
        home, file = f"http://localhost:{proxy.port}/hateviz", folder / "secrets.conf"

        def write_file(**changes):
            draft = folder / "draft"
            draft.write_text(sign_in_file(home, provider.url, **changes), encoding="utf-8-sig")
            draft.replace(file)

        write_file()
        (folder / "link.toml").symlink_to(file)
        with app(workspace.path, "--sign-in", folder / "link.toml", port=port):
            yield SimpleNamespace(
                home=home, port=port, provider=provider, workspace=workspace, file=file, write_file=write_file
            )


@pytest.fixture
def team(server_for_a_team):
    server_for_a_team.write_file()
    server_for_a_team.provider.expect("Ana@Team.example")
    return server_for_a_team


@pytest.fixture
def user(browser, team):
    visitor = Visitor(browser, team.home)
    yield visitor
    visitor.page.context.close()


def sign_in(user, link=None):
    if link is not None:
        user.page.goto(f"{user.url}/{link}")
    user.page.get_by_role("button", name="Sign in").click(no_wait_after=True)
    return user


def is_told(user, text):
    """On the sign-in page, which shows nothing of the workspace."""
    expect(user.page.locator("main:has(form) [role=status]")).to_contain_text(text)
    assert "posts" not in user.page.inner_text("body")


def test_nothing_is_served_to_a_stranger_whatever_happens_to_the_file(user, team):
    def check_all_is_closed(reason):
        for page in PAGES:
            user.page.goto(f"{team.home}/{page}")
            is_told(user, reason)
        for home in (team.home, f"http://127.0.0.1:{team.port}/hateviz"):
            for path in ("_stcore/host-config", "_stcore/metrics", "media/file", "_stcore/upload_file/a/b"):
                assert user.page.request.get(f"{home}/{path}").status == 401
            assert user.page.request.get(f"{home}/_stcore/health").text() == "ok"
            with pytest.raises(InvalidStatus):
                connect(f"ws{home.removeprefix('http')}/_stcore/stream", proxy=None)

    check_all_is_closed("Sign in to use")
    team.file.write_text("[auth")
    check_all_is_closed("missing or damaged")
    team.file.unlink()
    check_all_is_closed("missing or damaged")


def test_each_refusal_says_why_and_the_link_outlives_them_all(user, team):
    user.page.goto(f"{team.home}/data?tab=export&split=dev")
    email = "ana@team.example"
    for email_sent, how, reason in [
        ("bo@elsewhere.example", {}, "'bo@elsewhere.example' is not on the list"),
        (email, {"email_verified": None}, "did not say whether"),
        (email, {"email_verified": False}, "has not verified"),
        (None, {}, "sent no e-mail address"),
        (email, {"refusal": "access_denied"}, "refused this sign-in"),
        (email, {"exp": int(time.time()) - 3600}, "token has expired"),
        (email, {"aud": "another app"}, "was refused"),
        (email, {"is_down": True}, "is down"),
        (email, {"hangs_at": "/token"}, "did not answer in 10 seconds"),
    ]:
        team.provider.expect(email_sent, **how)
        is_told(sign_in(user), reason)
    team.provider.expect(None, userinfo={"email": email, "email_verified": True})
    sign_in(user).sees("Format")
    assert parse_qs(urlsplit(user.page.url).query) == {"tab": ["export"], "split": ["dev"]}


def test_a_provider_that_hangs_does_not_hold_up_those_who_are_in(user, browser, team):
    sign_in(user, "data").sees("Browse").settle()
    team.provider.expect("bo@team.example", hangs_at="/metadata")
    late = sign_in(Visitor(browser, team.home), "")
    user.click("Export").sees("Format")
    is_told(late, "did not answer")
    late.page.context.close()


def test_a_member_works_under_one_name_until_any_tab_signs_out(user, team, tmp_path):
    sign_in(user, "relabel?queue=random&annotator=somebody").sees("left").settle()
    exporting = user.second_tab().open("data", tab="export").choose("Contents", "The whole log").choose("Format", "csv")
    user.keys("1").sees("1 done").sees("All saved")
    assert [row["annotator"] for row in read_csv(exporting.download("Download"))] == ["ana@team.example"]

    leaving = user.second_tab().open("data", tab="import")
    assert "on this computer" not in leaving.main.inner_text()
    leaving.click("Bring a model").fill("A Hugging Face name", str(tmp_path))
    leaving.sees("paths on its disk cannot be named")

    downloads, before = [], labels_of(team.workspace)
    exporting.page.on("download", downloads.append)
    download = exporting.main.get_by_role("button", name="Download").first.element_handle()
    user.page.context.route("**/host-config", lambda route: route.abort())  # keeps the other tabs from leaving
    leaving.page.get_by_role("button", name="Sign out").click()
    is_told(leaving, "Sign in to use")
    for key in "1212":
        user.page.keyboard.press(key)
    download.click(force=True)
    user.page.context.unroute("**/host-config")
    is_told(user, "Sign in to use")
    is_told(exporting, "Sign in to use")
    assert (labels_of(team.workspace), downloads) == (before, [])


def test_an_open_tab_is_closed_when_its_sign_in_expires_or_its_name_leaves_the_list(user, team):
    sign_in(user, "data?tab=export").sees("Format").settle()
    team.write_file(admission='allow = ["@team.example"]\nhours = 0.0001')
    is_told(user, "Your sign-in has expired")
    team.write_file()
    sign_in(user).sees("Format").settle()
    team.write_file(admission='allow = ["bo@team.example"]')
    is_told(user, "is not on the list")
