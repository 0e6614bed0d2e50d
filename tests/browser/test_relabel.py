"""No key is lost, and none lands on another row."""

import pytest
from playwright.sync_api import expect

from hateviz import HatevizError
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
        user.page.get_by_role("spinbutton", name=name, exact=True).fill("1000")
        user.page.keyboard.press("Enter")
        user.settle()
    user.page.locator(".st-key-train button").click()
    try:
        expect(user.main).to_contain_text("Training loss", timeout=150_000)  # the worker first imports torch
        user.page.goto(f"{user.url}/relabel?split=train&queue=random")
        user.row_to_label()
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
        given.append(user.row_to_label())
        user.page.keyboard.press("2")
    user.sees("5 not saved yet").page.goto("about:blank")
    with app(trained.path, port=port):
        user.open("relabel", queue="random").sees("5 done").sees("All saved")
        assert user.row_to_label() not in given
    assert {labels_of(trained)[row] for row in given} == {"rude"}


def test_notes_skips_undo_blindness_and_copies(visit, workspace, tmp_path):
    frame = posts([("train", 20)])
    workspace.import_data(
        "posts", frame.loc[frame.index.repeat(2)].assign(id=range(40), label=["rude", "not-rude"] * 20)
    )
    user = visit().open("relabel", queue="conflicts", annotator="ana")
    keys, first = user.page.keyboard, user.row_to_label()
    keys.type("vnno 1 is sure")
    keys.press("Enter")
    keys.press("2")
    skipped = user.row_to_label()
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
    assert user.row_to_label() not in (first, skipped)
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


def test_undo_redo_and_notes_across_a_reload_back_and_a_second_tab(visit, trained):
    trained.relabel("posts", answers(p0="rude", p1="rude", p2="rude"), annotator="ana")
    filed = labels_of(trained)
    user = visit().open("relabel", queue="random", annotator="ana")
    showing, note = user.page.locator(".hv-labeller [data-row]"), user.page.get_by_role("textbox", name="Note")
    first = user.row_to_label()
    user.keys("n", *"odd", "Enter", "2", "n", *"hm", "Enter", "b")
    expect(note).to_have_value("odd")
    user.keys("2").go("Errors").back()
    expect(note).to_have_value("hm")

    user.sees("All saved").keys("u").sees("Undone").keys("u", "u", "u").sees(
        "Your last action was a label file of 3 rows"
    )
    assert labels_of(trained) == filed
    user.double_click("Undo all of it").sees("Undone: a label file of 3 rows")
    assert labels_of(trained) != filed
    user.reload().keys("y").sees("Redone: a label file").keys("y").sees("Redone: the answer")
    expect(showing).not_to_have_attribute("data-row", first)
    assert labels_of(trained) == filed | {first: "rude"}

    other = user.second_tab()
    other.keys("u").sees("Undone: the answer")
    assert (other.row_to_label(), labels_of(trained)) == (first, filed)


def test_nested_tasks_store_only_what_was_meant(visit, workspace, tmp_path):
    frame = posts([("train", 30)])
    hateful = (frame.label == "rude").astype(int)
    workspace.import_data("posts", frame[["id", "text"]].assign(HS=hateful, TR=hateful * (frame.index % 2), AG=0))
    user = visit().open("relabel", queue="random")
    user.keys("1", "x", "1", "s").sees("All saved").sees("0 done")
    workspace.export("posts", tmp_path / "log.csv", log=True)
    assert [(row["how"], row["new_label"]) for row in read_csv(tmp_path / "log.csv")] == [("unsure", ""), ("skip", "")]

    before = labels_of(workspace, task="HS")
    user.open("relabel", queue="random", task="TR", annotator="ben").sees(f"{hateful.sum()} left").sees(
        "does not apply"
    )
    user.keys("0", "1").double_click("TR=0").sees("All saved").sees("3 done")
    assert labels_of(workspace, task="HS") == before


def test_people_share_a_queue_and_a_reviewer_is_told_who_holds_what(visit, trained):
    ana = visit().open("relabel", queue="random")
    first = ana.row_to_label()
    assert ana.fill("Labelling as", "ana").row_to_label() == first  # the default name has let go
    ben = visit().open("relabel", queue="random", annotator="ben").sees("ana holds 40 rows")
    assert ben.row_to_label() != first
    assert ben.open("relabel", queue="random", annotator="ben", overlap=1).row_to_label() == first

    for name, label in {"ana": "rude", "ben": "not-rude"}.items():
        trained.relabel("posts", answers(**{first: label}), annotator=name)
    ben.open("relabel", annotator="cy", tab="agreement").click("Review them").sees("1 for not-rude (ben)")
    ana.open("relabel", queue="disputed", annotator="dee").sees("cy holds 1 row, for")
    ben.click("Agreement")
    ana.sees("1 for not-rude (ben)").keys("2").sees("Nothing is left")
    assert (labels_of(trained)[first], trained.agreement("posts")["disputed"]) == ("rude", 0)


def test_relabel_steers_away_from_a_held_out_split_and_from_a_deleted_dataset(visit, trained):
    trained.set_aside("posts", "test")
    user = visit().open("compare", split="test-held-out").go("Relabel").sees("set aside for scoring")
    assert not user.page.locator(".hv-labeller").count()
    user.click("Label test-held-out anyway").sees("done in test-held-out").sees("spoils its score")
    user.back().click("Label test").choose("Queue", "random").sees("done in test,")

    trained.delete_dataset("posts")
    trained.import_data("posts", posts())
    user.keys("1").sees("has been deleted").keys("1", "2", "u")
    with pytest.raises(HatevizError, match="nothing to undo"):
        trained.undo("posts")


def test_from_an_empty_label_column_to_labels_on_train(visit, workspace):
    workspace.import_data("posts", posts()[["id", "text", "split"]].assign(label=""))
    user = visit().open("relabel").fill("Classes, the harmless one first", "fine, rude, vile")
    user.double_click("Add the classes").sees("A model learns from 'train'").click("Label train")
    user.keys("1", "3").sees("2 done in train")
    assert set(labels_of(workspace).values()) == {"", "fine", "vile"}


def test_a_merge_asks_first_happens_once_and_can_be_undone(visit, workspace):
    workspace.import_data("posts", posts(), label="topic")
    workspace.add_class("posts", "music")
    before = labels_of(workspace, task="topic")

    def classes():
        return workspace.list()["datasets"][0]["tasks"]["topic"]

    user = visit().open("data", tab="classes")
    expect(user.main.get_by_role("button", name="Merge the classes")).to_be_disabled()
    stale = user.second_tab()
    for tab in (user, stale):
        tab.choose("Count this class", "food").choose("As this one", "sport").double_click("Merge the classes")
    assert len(classes()) == 4
    user.double_click("Merge them").sees("now counts as")
    stale.click("Merge them")
    assert classes() == ["sport", "travel", "music"]
    expect(user.main.get_by_role("button", name="Merge the classes")).to_be_disabled()
    user.reload().double_click("Undo the merge").sees("Undone")
    assert (len(classes()), labels_of(workspace, task="topic")) == (4, before)


def test_blind_keys_do_not_give_the_parent_away(visit, workspace):
    frame = posts([("train", 30)])
    kinds = (frame.topic + "-" + frame.index.map(lambda row: "ab"[row % 2])).where(frame.topic != "food", "none")
    workspace.import_data("posts", frame[["id", "text", "topic"]].assign(kind=kinds), label=["topic", "kind"])
    user = visit().open("relabel", queue="random", task="kind").sees("moves it to")
    user.follow("relabel", queue="random", task="kind", blind=1).sees("under sport")
    hints = user.page.locator(".hv-labeller button small").all_inner_texts()
    assert hints == ["under sport"] * 2 + ["under travel"] * 2
