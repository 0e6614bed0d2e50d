from tests.support import answers, posts


def test_excluded_and_returned_rows_are_not_changed_labels(trained):
    def state(run):
        changed = next(entry["labels_changed"] for entry in trained.list()["runs"] if entry["name"] == run)
        return changed, trained.evaluate(run, "test")["warnings"]

    assert state("base") == (0, [])
    trained.exclude("posts", ["p0", "p1", "p2"])
    assert state("base") == (0, ["The run is out of date: 3 training rows excluded since it was trained."])
    assert trained.retrain("base", name="smaller")["labels_changed"] == 0

    trained.exclude("posts", ["p0", "p1", "p2"], undo=True)
    trained.relabel("posts", answers(p9="rude" if posts().label[9] != "rude" else "not-rude"))
    assert state("base") == (1, ["The run is out of date: 1 training label changed since it was trained."])
    changed, [warning] = state("smaller")
    assert (changed, "1 training label changed and 3 training rows added or brought back" in warning) == (1, True)
