"""Scoring on Ray Data. Tasks read the files, actors score them, and the caller alone writes.

A row of the Ray dataset is a whole batch, so the model is given the same batches as in a local run.
"""

import json
import logging
import math
import os
import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from hateviz.errors import HatevizError, first_line, quoted
from hateviz.naming import named_by, option
from hateviz.workspace.jobs.messages import DeferredNaming, filled_in
from hateviz.workspace.predicting.audit_sample import Candidate
from hateviz.workspace.predicting.on_cores import ONE_THREAD
from hateviz.workspace.predicting.pile import Batch, Pile
from hateviz.workspace.predicting.scorer import Assignment, Scored, Scorer

try:
    import ray
except ImportError:
    raise HatevizError(f"{option('ray')} needs Ray. Install hateviz with its extra `ray`.") from None

LOCAL = "local"
_WORKERS_FOR_A_READER = 4

Row = dict[str, str]
"""JSON under `value`, or a message under `refusal`."""


@contextmanager
def kept_to_this_machine() -> Iterator[None]:
    """Ray that is started inside this listens on loopback alone, and calls nobody.

    Even with usage reporting off, Ray's API server asks the clouds' metadata addresses where it runs. Ray has no
    switch for that server, so its start is skipped. If Ray has renamed it, `patch` raises and nothing starts.
    """
    quiet = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with (
        patch.dict(os.environ, quiet),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield


@contextmanager
def _connected(address: str) -> Iterator[None]:
    """A program that has connected to Ray itself keeps its connection."""
    with ExitStack() as stack:
        if not ray.is_initialized():
            if address == LOCAL:
                stack.enter_context(kept_to_this_machine())
            try:
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
            except (ConnectionError, ValueError, RuntimeError) as error:
                raise HatevizError(f"Ray could not be reached at {quoted(address)}: {first_line(error)}") from error
            stack.callback(ray.shutdown)
        yield


def _as_rows(work: Callable[[], Iterator[object]]) -> Iterator[Row]:
    with named_by(DeferredNaming()):
        try:
            yield from ({"value": json.dumps(value), "refusal": ""} for value in work())
        except HatevizError as error:
            yield {"value": "", "refusal": str(error)}


def _read(row: dict[str, int], pile: Any) -> Iterator[Row]:
    def batches() -> Iterator[Batch]:
        shared: Pile = ray.get(pile)
        if not (file := shared.files[row["id"]]).is_file():
            raise HatevizError(f"A node of the cluster has no {file}. Put the files where every node sees that path.")
        return shared.batches_of(row["id"])

    return _as_rows(batches)


class _Worker:
    """Ray makes one for each actor, so the model is loaded once there, and again only after a death."""

    def __init__(self, assignment: Assignment, checkpoint: Any) -> None:
        self._assignment, self._checkpoint = assignment, checkpoint

    @cached_property
    def _scorer(self) -> Scorer:
        with tempfile.TemporaryDirectory() as folder:
            for name, content in ray.get(self._checkpoint).items():
                Path(folder, name).write_bytes(content)
            return self._assignment.scorer(Path(folder))

    def __call__(self, row: Row) -> Row:
        if row["refusal"]:
            return row
        [result] = _as_rows(partial(self._score, Batch(*json.loads(row["value"]))))
        return result

    def _score(self, batch: Batch) -> Iterator[Scored]:
        yield self._scorer(batch)


def _scored(row: Row) -> Scored:
    if row["refusal"]:
        raise HatevizError(filled_in(row["refusal"]))
    fields, columns, candidates = json.loads(row["value"])
    batch = Batch(*fields)
    batch = batch._replace(warnings=list(map(filled_in, batch.warnings)))
    return Scored(batch, columns, [Candidate(*candidate) for candidate in candidates])


def score_on_ray(
    pile: Pile, assignment: Assignment, checkpoint: Path, workers: int | None, address: str
) -> Generator[Scored, None, None]:
    """In order. Ray does a dead worker's batches again, and hands each over once."""
    with _connected(address):
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        workers = workers or max(int(ray.cluster_resources().get("CPU", 0)), 1)
        weights = ray.put({file.name: file.read_bytes() for file in checkpoint.iterdir() if file.is_file()})
        # `ray.data.range` would wait for a CPU for ever, since the workers hold them all.
        files = ray.data.from_items([{"id": n} for n in range(len(pile.files))], override_num_blocks=len(pile.files))
        context = files.context
        context.execution_options.preserve_order, context.target_max_block_size = True, 1
        context.enable_progress_bars = context.print_on_execution_start = False
        readers = ray.data.TaskPoolStrategy(size=math.ceil(workers / _WORKERS_FOR_A_READER))
        batches = files.flat_map(_read, fn_args=[ray.put(pile)], num_cpus=0, compute=readers)
        scored = batches.map(
            _Worker,
            fn_constructor_args=[assignment, weights],
            compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=workers, max_size=workers),
            num_cpus=1,
            runtime_env={"env_vars": ONE_THREAD},
        )
        try:
            yield from map(_scored, scored.iter_rows())
        except ray.exceptions.RayError as error:
            cause = first_line(getattr(error, "cause", None) or error)
            raise HatevizError(f"Ray gave up: {cause}\nCheck that every node has this hateviz, and memory.") from error
