import pytest

from hateviz import HatevizError
from hateviz.cli import app, run_command
from hateviz.ui.sign_in.settings import Admission
from tests.browser.provider import sign_in_file

ALLOW = ["@team.example", "Kim@one.example"]
SOUND = sign_in_file("http://localhost:1")


@pytest.mark.parametrize(
    ("email", "verified", "annotator"),
    [("Ana@Team.example", True, "ana@team.example"), ("kim@ONE.example", "true", "kim@one.example")],
)
def test_an_address_is_one_annotator_however_it_is_spelt(email, verified, annotator):
    assert Admission(allow=ALLOW).admitted({"email": email, "email_verified": verified}) == annotator


@pytest.mark.parametrize(
    "email", ["x@one.example", "x@evilteam.example", "x@a.team.example", "x@y@team.example", "\u212aim@one.example"]
)
def test_an_address_that_only_looks_listed_is_refused(email):
    with pytest.raises(HatevizError, match="not on the list"):
        Admission(allow=ALLOW).admitted({"email": email, "email_verified": True})


def test_only_silence_can_be_assumed_to_mean_verified():
    account = {"email": "ana@team.example"}
    with pytest.raises(HatevizError, match="assume_verified"):
        Admission(allow=ALLOW).admitted(account)
    trusting = Admission(allow=ALLOW, assume_verified=True)
    assert trusting.admitted(account) == "ana@team.example"
    with pytest.raises(HatevizError, match="has not verified"):
        trusting.admitted(account | {"email_verified": "false"})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "There is no file"),
        ("", "[auth] is missing"),
        ("[auth", "is not TOML"),
        (SOUND.replace('client_id = "hateviz"', ""), "[auth] client_id is missing"),
        (SOUND.replace("/oauth2callback", ""), "then /oauth2callback"),
        (SOUND.partition("[hateviz]")[0], "[hateviz] is missing"),
        (SOUND.replace('["@team.example"]', "[]"), "[hateviz] allow is wrong"),
        (SOUND.replace('["@team.example"]', '"@team.example"'), "[hateviz] allow is wrong"),
        (SOUND.replace("@team", "team"), "must list addresses and domains"),
        (SOUND + "deny = []", "[hateviz] deny is not a setting"),
    ],
)
def test_the_app_does_not_start_on_a_file_that_cannot_be_put_in_force(tmp_path, capsys, content, cause):
    if content is not None:
        (tmp_path / "sign-in").write_text(content)
    assert run_command(app, ["-w", str(tmp_path / "workspace"), "app", "--sign-in", str(tmp_path / "sign-in")]) == 2
    message = capsys.readouterr().err
    assert cause in message
    assert "ssss" not in message
