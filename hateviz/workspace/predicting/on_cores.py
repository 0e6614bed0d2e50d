"""Scoring on this machine: a process for each core, while this one reads and writes."""

import sys
import time
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor, Future
from functools import cache
from itertools import chain, islice
from pathlib import Path

import loky  # unlike multiprocessing, it does not run the user's script again in each worker
import psutil

from hateviz.errors import HatevizError
from hateviz.naming import option
from hateviz.workspace.predicting.pile import Batch
from hateviz.workspace.predicting.scorer import Assignment, Scored, Scorer

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"), "1")
_WORTH_STARTING = 4.0
"""Seconds of work, which is about as long as workers take to start."""

_assignment: tuple[Assignment, Path]


def _assign(assignment: Assignment, checkpoint: Path) -> None:
    global _assignment
    _assignment = assignment, checkpoint


@cache
def _scorer() -> Scorer:
    return _assignment[0].scorer(_assignment[1])


def _score(batch: Batch) -> Scored:
    return _scorer()(batch)


def _workers_that_fit() -> int:
    """Each will take about as much memory as this process, which has used the model. A GPU is not shared out."""
    if "torch" in sys.modules:
        from hateviz.features.device import best_device

        if best_device().type != "cpu":
            return 1
    return int(min(loky.cpu_count(), 0.8 * psutil.virtual_memory().available / psutil.Process().memory_info().rss))


def score_on_cores(
    batches: Iterator[Batch], here: Scorer, assignment: Assignment, checkpoint: Path, workers: int | None
) -> Generator[Scored, None, None]:
    """In order. Unless their number is given, workers start only once the work has proved long."""
    if workers is None:
        start = time.monotonic()
        for batch in batches:
            yield here(batch)
            if time.monotonic() - start > _WORTH_STARTING:
                break
        workers = _workers_that_fit()
    first = list(islice(batches, max(workers, 0)))
    if len(first) < 2:
        yield from map(here, chain(first, batches))
        return
    pool = loky.ProcessPoolExecutor(len(first), initializer=_assign, initargs=(assignment, checkpoint), env=ONE_THREAD)
    waiting = deque[Future[Scored]]()
    try:
        for batch in chain(first, batches):
            waiting.append(pool.submit(_score, batch))
            if len(waiting) > 2 * len(first):
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
    except BrokenExecutor as error:
        raise HatevizError(
            f"A worker was ended, most likely for lack of memory. Try again with fewer {option('workers')}."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)
