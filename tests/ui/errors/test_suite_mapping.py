from tests.support import posts


def test_the_page_asks_where_the_command_asks(workspace, open_page):
    frame = posts([("train", 12)])[["text"]]
    workspace.import_data("suite", frame.assign(functionality="plain", label=[0, 1] * 6), label="label", split="test")
    workspace.import_data("posts", frame.assign(TR=[0, 1] * 6), label="TR")
    workspace.train("posts", name="r", model="majority")
    page = open_page("errors", dataset="posts", run="r", tab="suites")
    assert {box.label: box.value for box in page.selectbox if "means" in box.label} == {
        "Its 0 means": "",
        "Its 1 means": "",
    }
