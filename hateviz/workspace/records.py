"""The stored records that operations return. Front ends take them from here, and never import the store."""

from hateviz.store.database import StoreError
from hateviz.store.datasets import Dataset
from hateviz.store.jobs import DONE, FAILED, RUNNING, Job
from hateviz.store.labels import Event
from hateviz.store.runs import Run

__all__ = ["DONE", "FAILED", "RUNNING", "Dataset", "Event", "Job", "Run", "StoreError"]
