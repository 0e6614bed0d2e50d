"""No key is lost, and none lands on another row."""

from playwright.sync_api import expect

from tests.browser.harness import Visitor, app
from tests.support import answers, free_port, labels_of, posts, read_csv

NOTE_WHAT_SHOWS = """() => {
    window.pressed = [];
    // Registered before the widget's own listener, so it sees the row as the key goes down.
    window.addEventListener("keydown", (event) => {
        window.pressed.push([document.querySelector(".hv-labeller [data-row]")?.dataset.row, event.key]);
    }, true);
}"""


def test_200_keys_at_20_a_second_while_a_training_runs(visit, workspace):
    workspace.import_data("posts", posts([("train", 1500), ("dev", 100)]))
    user = visit()
    user.page.add_init_script(f"({NOTE_WHAT_SHOWS})()")
    user.open("train", recipe="attention-lstm").click("Change the settings")
    for name in ("epochs", "patience"):
        user.page.get_by_role("spinbutton", name=name).fill("1000")
        user.page.keyboard.press("Enter")
        user.settle()
    user.page.locator(".st-key-train button").click()
    try:
        user.sees("Training loss")
        user.page.goto(f"{user.url}/relabel?split=train&queue=random")
        user.row_on_desk()
        for n in range(200):
            user.page.keyboard.press("12"[n % 3 == 0])
            user.page.wait_for_timeout(45)
        user.sees("All saved").sees("200 done")
        pressed, stored = user.page.evaluate("window.pressed"), labels_of(workspace)
        assert len({row for row, _ in pressed} - {None}) == 200
        assert all(stored[row] == {"1": "not-rude", "2": "rude"}[key] for row, key in pressed)
    finally:
        user.main.get_by_role("button", name="Cancel").click()
    user.go("Train").sees("Cancelled")


def test_answers_outlast_a_dead_server_and_a_closed_page(browser, trained):
    port, given = free_port(), []
    with app(trained.path, port=port) as url:
        user = Visitor(browser, url).open("relabel", queue="random")
    expect(user.page.locator("[data-test-connection-state=CONNECTED]")).to_have_count(0)
    user.page.keyboard.press("Escape")
    for _ in range(5):
        given.append(user.row_on_desk())
        user.page.keyboard.press("2")
    user.sees("5 not saved yet").page.goto("about:blank")
    with app(trained.path, port=port):
        user.open("relabel", queue="random").sees("5 done").sees("All saved")
        assert user.row_on_desk() not in given
    assert {labels_of(trained)[row] for row in given} == {"rude"}


def test_notes_skips_undo_blindness_and_copies(visit, workspace, tmp_path):
    frame = posts([("train", 20)])
    workspace.import_data(
        "posts", frame.loc[frame.index.repeat(2)].assign(id=range(40), label=["rude", "not-rude"] * 20)
    )
    user = visit().open("relabel", queue="conflicts", annotator="ana")
    keys, first = user.page.keyboard, user.row_on_desk()
    keys.type("vnno 1 is sure")
    keys.press("Enter")
    keys.press("2")
    skipped = user.row_on_desk()
    keys.type("sxuy")
    user.sees("All saved").sees("2 done")
    workspace.export("posts", tmp_path / "log.csv", log=True)
    log = [(row["how"], row["new_label"], row["note"], row["undone"]) for row in read_csv(tmp_path / "log.csv")]
    assert log == [
        *[("key", "rude", "no 1 is sure", "false")] * 2,
        ("skip", "", "", "false"),
        ("unsure", "", "", "false"),
    ]

    user.open("relabel", queue="conflicts", annotator="ana", blind=1)
    assert user.row_on_desk() not in (first, skipped)
    assert user.page.locator(".hv-labeller .hv-chip").count() == 0
    keys.press("u")
    user.sees("All saved")
    keys.press("u")
    expect(user.page.locator(".hv-labeller [data-row]")).to_have_attribute("data-row", skipped)


def test_enter_answers_whichever_button_was_clicked_last(visit, trained):
    user = visit().open("relabel", split="train", queue="suspect")
    user.click("Rank the queue afresh").keys("Enter").sees("1 done")
    user.click("Options").keys("Escape", "1", "Enter").sees("3 done")


def test_keys_answer_after_a_drop_down_closes_on_the_same_choice(visit, trained):
    user = visit().open("relabel", split="train", queue="suspect")
    user.choose("Queue", "suspect").keys("1").sees("1 done")
    user.choose("Split", "train").keys("2").sees("2 done")
    user.page.get_by_role("combobox", name="Queue").click()
    user.keys("1", "Escape", "1").sees("3 done")


def test_two_people_get_different_rows_and_a_review_settles_a_dispute(visit, trained):
    ana, ben = (visit().open("relabel", queue="random", annotator=name) for name in ("ana", "ben"))
    assert ana.row_on_desk() != ben.row_on_desk()
    assert ben.open("relabel", queue="random", annotator="ben", overlap=1).row_on_desk() == ana.row_on_desk()
    for name, label in {"ana": "rude", "ben": "not-rude", "cy": "not-rude"}.items():
        trained.relabel("posts", answers(p3=label), annotator=name)
    ana.click("Agreement").click("Review them").sees("ben says")
    ana.page.keyboard.press("2")
    ana.sees("Nothing is left")
    assert (labels_of(trained)["p3"], trained.agreement("posts")["disputed"]) == ("rude", 0)
