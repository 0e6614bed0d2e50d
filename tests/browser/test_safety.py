from tests.support import answers, posts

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
