"""The loop for an LLM: connect it, read its errors, edit its policy, and compare."""

from playwright.sync_api import expect

from tests.support import read_csv

POLICY = "A post is rude if it has the made-up word."


def test_an_llm_is_connected_explained_edited_and_followed(visit, trained, model_server, tmp_path):
    user = visit().open("train", tab="connect", dataset="posts", split="test")
    user.fill("Base URL", model_server.url).fill("Model", "small").fill("Policy", POLICY)
    user.sees(f"This sends 80 texts to small at {model_server.url}")
    user.click(user.main.get_by_role("button", name="Connect").last)
    assert not model_server.requests
    user.click("Send them")
    expect(user.page.locator("h1")).to_have_text("Overview")

    user.settle().go("Inspect").sees("It opens with").sees("This sends up to").reload()
    assert len(model_server.requests) == 80
    user.click("Do the same for every text that I open in this tab").click("Send them").sees("probability 0.60")
    user.click(user.main.locator(".hv-terms a", has_text="food").first).sees("against 0.40 for the row as stored")

    user.go("Train").fill("Policy", f"{POLICY} Food is fine.").click("Try it and compare").click("Send them")
    expect(user.page.locator("h1")).to_have_text("Compare")
    assert trained.compare("llm", "llm-2", "test")["fixed"] > 0

    user.follow("relabel", dataset="posts", run="llm", split="test", queue="errors", anyway="test")
    user.sees("Food is fine.").sees("Suggested").sees("was given another text as its policy")
    user.keys("2", "1").sees("All saved")
    trained.export("posts", tmp_path / "log.csv", log=True)
    marks = [(line["how"], line["note"]) for line in read_csv(tmp_path / "log.csv")]
    assert marks == [("accepted", "Suggested by llm."), ("key", "")]
