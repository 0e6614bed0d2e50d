"""Work on a dataset or a run that goes meanwhile."""

import shutil
from itertools import count

import numpy as np
import pytest

from hateviz import HatevizError, Workspace
from hateviz.store import documents, runs
from hateviz.workspace import preferences
from hateviz.workspace.datasets import excluding, search
from hateviz.workspace.storage import Storage
from tests.support import posts

LOSSES = {
    "deleted": lambda w: w.delete_dataset("posts"),
    "imported again": lambda w: (w.delete_dataset("posts"), w.import_data("posts", posts(seed=1)[:300])),
    "lost a split": lambda w: w.remove_split("posts", "test"),
}
WORK = {
    "train": lambda w: w.train("posts", name="new"),
    "shift": lambda w: w.shift("posts", "train", "test", run="base"),
    "suspect": lambda w: w.queue("posts", "train", "suspect"),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_every_read_and_write_of_a_dataset_that_has_gone_is_refused(either, database, loss):
    either.import_data("posts", posts())
    storage, first = Storage(either.path, database), np.arange(3)
    data = storage.dataset("posts")
    LOSSES[loss](either)

    def write_unchecked():
        with storage.db.write() as tx:
            documents.put(tx, data.id, documents.PREFERENCE, "name", b"")

    for use in (
        lambda: storage.dataset(data),
        lambda: storage.texts(data, first),
        lambda: storage.ids(data, first),
        lambda: storage.copy_keys(data),
        lambda: storage.search_text(data),
        lambda: search.other_columns(storage, data),
        lambda: search.positions_of(storage, data, ["p0"]),
        lambda: excluding.exclude(storage, data, first),
        lambda: preferences.put(storage, data, "guideline", "Be strict."),
        write_unchecked,
    ):
        with pytest.raises(HatevizError, match="deleted meanwhile"):
            use()


def test_a_new_run_of_the_same_name_is_not_taken_for_a_deleted_one(trained):
    storage = Storage(trained.path)
    data, run = storage.dataset("posts"), storage.run("base")
    with storage.db.read() as tx:
        predictions = runs.get_predictions(tx, data, run)
    trained.delete_run("base")
    trained.train("posts", name="base")
    for use in (storage.run, storage.checkpoint):
        with pytest.raises(HatevizError, match="run 'base' has been deleted"):
            use(run)
    with pytest.raises(HatevizError, match="deleted"), storage.db.read() as tx:
        runs.get_predictions(tx, data, run)
    with pytest.raises(HatevizError, match="deleted"), storage.db.write() as tx:
        runs.put_predictions(tx, data, run, predictions)


@pytest.mark.parametrize("loss", ["deleted", "imported again"])
@pytest.mark.parametrize("work", WORK)
def test_long_work_is_refused_at_whichever_step_its_dataset_goes(trained, tmp_path, work, loss):
    trained.close()
    for moment in (4**power - 1 for power in count()):
        folder, reports = shutil.copytree(trained.path, tmp_path / str(moment)), count()

        def interfere(fraction, message, folder=folder, reports=reports, moment=moment):
            if next(reports) == moment:
                with Workspace(folder) as other:
                    LOSSES[loss](other)

        with Workspace(folder, progress=interfere) as workspace:
            try:
                WORK[work](workspace)
            except HatevizError as error:
                refusal = str(error)
            else:
                assert 0 < next(reports) <= moment, "it went on although its dataset had gone"
                return
            assert "deleted" in refusal
            assert (workspace.list()["runs"], list((folder / "checkpoints").iterdir())) == ([], [])
