"""The Import form gives the command's results and refusals, and Export says first what it cannot carry."""

import openpyxl
from playwright.sync_api import expect

from tests.formats.support import saved_workbook
from tests.support import labels_of, posts, read_csv


def import_button(user):
    return user.page.locator(".st-key-import button")


def test_a_file_that_the_command_refuses_is_refused_until_its_columns_are_chosen(visit, workspace, tmp_path):
    frame = posts([("train", 30), ("test", 10)]).rename(columns={"label": "tone", "split": "subset"})
    frame.drop(columns="kind").to_csv(tmp_path / "mine.csv", index=False)
    user = visit().open("data", tab="import").upload(tmp_path / "mine.csv")
    user.sees("the labels could be in 'tone', 'topic'. Choose with 'Labels'.")
    expect(import_button(user)).to_have_count(0)

    user.choose("Labels", "tone").keys("Escape").sees("Preview: 30 in train, 10 in test").sees("was taken as the split")
    user.fill("Dataset name", "sample").sees("already has the split").fill("Dataset name", "mine")
    user.choose("Split column", "No column").sees("Preview: 40 in train")
    user.double_click(import_button(user)).sees("Imported 40 rows")
    exported = read_csv(user.go("Data").click("Export").download("Download"))
    assert exported == read_csv(tmp_path / "mine.csv")


def test_each_of_several_uploaded_files_is_imported_or_named(visit, workspace, tmp_path):
    files = [tmp_path / f"{name}.csv" for name in ("train", "dev", "holdout")]
    for seed, file in enumerate(files):
        posts([("x", 10)], seed)[["text", "label"]].to_csv(file, index=False)
    (tmp_path / "notes.txt").write_text("Three files.\n")
    user = visit().open("data", tab="import").upload(*files, tmp_path / "notes.txt")
    user.sees("10 in holdout").sees("Not imported: 'notes.txt'").click(import_button(user)).sees("Imported 30 rows")
    assert set(workspace.rows("dataset").split) == {"train", "dev", "holdout"}


def test_an_empty_label_column_gets_its_classes_and_comes_back_filled(visit, workspace, tmp_path):
    rows = [["id", "text", "label", "length"], *([n, f"post number {n}", None, f"=LEN(B{n + 2})"] for n in range(5))]
    user = visit().open("data", tab="import").upload(saved_workbook(tmp_path / "bare.xlsx", rows, "Posts"))
    user.page.get_by_role("textbox", name="name the classes").fill("fine, rude")
    user.keys("Tab").click(import_button(user))
    expect(user.page.locator("h1")).to_have_text("Relabel")
    user.settle().keys("2").sees("All saved")

    user.go("Data").click("Export").sees("cannot carry 5 formulas (first at D2)")
    with user.download("Download").open("rb") as file:
        assert [cell.value for cell in openpyxl.load_workbook(file)["Posts"]["C"] if cell.value] == ["label", "rude"]


def test_a_file_mended_on_disk_after_its_preview_is_imported_as_mended(visit, workspace, tmp_path):
    file = tmp_path / "mine.csv"
    frame = posts([("train", 60)])[["id", "text", "topic"]]
    frame[:40].to_csv(file, index=False)
    user = visit().open("data", tab="import").fill("Or a file or folder on this computer", str(file))
    user.sees("Preview: 40 in train")
    frame.to_csv(file, index=False)
    user.settle().click(import_button(user)).sees("Imported 60 rows")
    assert workspace.rows("mine").text.tolist() == frame.text.tolist()


def test_a_label_file_is_refused_whole_or_applied_once_and_can_be_undone(visit, trained, tmp_path):
    before, file = labels_of(trained), tmp_path / "answers.csv"
    flipped = {name: "rude" if before[name] != "rude" else "not-rude" for name in ("p0", "p1")}
    lines = "id,label\n" + "".join(f"{name},{label}\n" for name, label in flipped.items())
    file.write_text(lines + "nobody,rude\n")
    user = visit().open("data", dataset="posts", tab="labels").upload(file)
    user.click("Apply the labels").sees("answers.csv, line 4")
    assert labels_of(trained) == before

    (file := tmp_path / "mended.txt").write_text(lines)
    user.upload(file).double_click("Apply the labels").sees("2 rows changed")
    assert labels_of(trained) == before | flipped
    user.click("Undo").sees("Undone: a label file of 2 rows")
    assert labels_of(trained) == before


def test_votes_a_line_with_context_are_set_up_in_the_preview_and_come_back(visit, workspace, tmp_path):
    (file := tmp_path / "talk.csv").write_text(
        "who,before,text,tone\nann,good day,go away,rude\nann,hello,thanks,fine\nbob,good day,go away,rude\n"
    )
    user = visit().open("data", tab="import").upload(file)
    user.click(user.page.get_by_text("Votes, several labels and context"))
    user.choose("Votes", "tone").keys("Escape").choose("Annotator", "who").choose("Context", "before").keys("Escape")
    user.sees("Preview: 2 in train").sees("good day").sees("The votes of 2 annotators are kept")
    user.click(import_button(user)).sees("Imported 2 rows")
    assert user.go("Data").click("Export").download("Download").read_text() == file.read_text()
