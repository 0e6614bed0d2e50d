import zipfile

import pytest

from hateviz import HatevizError, Workspace
from tests.store import children
from tests.support import TRIGGER


def assert_restores(backup, folder):
    Workspace.restore(backup, folder)
    with Workspace(folder) as restored:
        assert restored.model("base").predict([TRIGGER]).label[0] == "rude"


def test_stray_files_do_not_spoil_a_backup(trained, tmp_path):
    [checkpoint] = (trained.path / "checkpoints").iterdir()
    (checkpoint / "old" / "deeper").mkdir(parents=True)
    (checkpoint / "gone").symlink_to(tmp_path / "nowhere")
    (trained.path / "resources").mkdir()
    for file in ("notes (copy).txt", ".DS_Store", "old/x", "../stray.txt", "../../resources/my-vectors.vec"):
        (checkpoint / file).write_text("stray")
    trained.backup(tmp_path / "all.zip")
    assert_restores(tmp_path / "all.zip", tmp_path / "restored")
    assert (tmp_path / "restored" / "resources" / "my-vectors.vec").read_text() == "stray"


def test_a_backup_that_release_0_1_packed_strays_into_is_restored_but_not_any_zip(trained, tmp_path):
    trained.backup(backup := tmp_path / "all.zip")
    with zipfile.ZipFile(backup, "a") as archive:
        archive.writestr("checkpoints/abc/old/", "")
    assert_restores(backup, tmp_path / "restored")
    with zipfile.ZipFile(backup, "a") as archive:
        archive.writestr("checkpoints/../../outside", "")
    with pytest.raises(HatevizError, match="not a whole hateviz backup"):
        Workspace.restore(backup, tmp_path / "refused")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["all.zip", "restored", "workspace"]


def test_a_failed_backup_leaves_nothing_and_the_next_clears_up_after_a_killed_one(trained, tmp_path):
    (out := tmp_path / "out").mkdir()
    target = out / "all.zip"
    target.write_text("old")

    def interrupt(fraction, message):
        raise KeyboardInterrupt

    with Workspace(trained.path, progress=interrupt) as interrupted, pytest.raises(KeyboardInterrupt):
        interrupted.backup(target)
    with pytest.raises(HatevizError, match="is a folder"):
        trained.backup(out)
    assert (list(out.iterdir()), target.read_text()) == ([target], "old")

    children.exit_codes([children.start(children.die_during_a_backup, trained.path, target)])
    assert (len(list(out.iterdir())), target.read_text()) == (2, "old")
    trained.backup(target)
    assert list(out.iterdir()) == [target]

    [checkpoint] = (trained.path / "checkpoints").iterdir()
    checkpoint.rename(tmp_path / "moved")
    with pytest.raises(HatevizError, match="checkpoint of 'base' is gone"):
        trained.backup(target)
    assert list(out.iterdir()) == [target]
    assert_restores(target, tmp_path / "restored")
