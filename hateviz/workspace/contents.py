"""What a workspace holds: its datasets and its runs."""

from hateviz.results.workspace import Contents, ListedDataset, ListedRun
from hateviz.workspace.runs.staleness import labels_changed
from hateviz.workspace.storage import Storage


def list_runs(storage: Storage, dataset: str | None = None) -> list[ListedRun]:
    return [
        ListedRun(
            name=run.name,
            dataset=run.dataset,
            recipe=run.provenance.recipe,
            settings=run.provenance.settings,
            seed=run.provenance.seed,
            label_version=run.provenance.label_version,
            parent=run.provenance.parent,
            adapted_to=run.provenance.adapted_to,
            labels_changed=labels_changed(storage, storage.dataset(run.dataset), run),
        )
        for run in storage.runs(dataset)
    ]


def list_contents(storage: Storage) -> Contents:
    datasets = [
        ListedDataset(
            name=data.name,
            splits=data.splits,
            tasks={task.name: list(task.classes) for task in data.tasks},
            label_version=data.label_version,
        )
        for data in map(storage.dataset, storage.dataset_names())
    ]
    return {"datasets": datasets, "runs": list_runs(storage)}
