from dataclasses import asdict

import pytest

from hateviz import HatevizError
from hateviz.naming import named_by
from hateviz.store import jobs
from hateviz.ui.state.controls import ControlNaming
from hateviz.workspace.jobs import processes, worker
from hateviz.workspace.jobs.messages import filled_in
from hateviz.workspace.runs.plans import TrainRequest
from hateviz.workspace.runs.registry import next_run_name
from hateviz.workspace.storage import Storage
from tests.support import posts


@pytest.fixture
def storage(trained):
    return Storage(trained.path)


def added(storage, kind, arguments):
    """A job whose process has yet to start."""
    with storage.db.write() as tx:
        return jobs.add(tx, kind, "The first", arguments)


def test_a_jobs_refusal_names_the_pages_control_and_its_upload_lasts_until_it_is_done(trained, storage, tmp_path):
    trained.export_run("base", upload := tmp_path / "export")
    (folder := processes.new_upload_folder(storage)).parent.mkdir()
    upload.rename(folder)
    trained.import_data("other", posts([("test", 20)]).replace({"label": {"rude": "bad"}}))
    arguments = {"source": str(folder), "dataset": "other", "name": "new", "mapping": {}}

    worker.work(storage, added(storage, "checkpoint", arguments))
    with named_by(ControlNaming({"mapping": "Class names"})):
        assert filled_in(processes.recent(storage)[0].message).endswith("with 'Class names'.")
    assert folder.is_dir()

    worker.work(storage, added(storage, "checkpoint", arguments | {"mapping": {"rude": "bad"}}))
    assert processes.recent(storage)[0].result == {"run": "new"}
    assert not folder.exists()


def test_work_that_is_under_way_does_not_start_again(storage):
    added(storage, "train", asdict(TrainRequest("posts", "linear", "linear")))
    added(storage, "fetch", fetch := {"name": "sample", "source": None})
    with pytest.raises(HatevizError, match="'linear' is being made"):
        processes.start(storage, "train", "Training", asdict(TrainRequest("posts", "svm", "linear")))
    with pytest.raises(HatevizError, match="The first is under way"):
        processes.start(storage, "fetch", "Fetching", fetch)
    assert len(processes.recent(storage)) == 2
    assert next_run_name(storage, "linear") == "linear-2"
