"""The operation `predict`: a run's predictions for a file or a folder, written as they come."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, count, islice, repeat
from pathlib import Path

from hateviz.errors import HatevizError, counted, quoted
from hateviz.formats.datasets.columns import ColumnChoice
from hateviz.formats.datasets.texts import ContextColumns
from hateviz.formats.files import atomic_write
from hateviz.formats.tables.table import Cell, ReadOptions
from hateviz.formats.tables.write import format_of, write_table
from hateviz.models.predictor import Predictor, prediction_columns
from hateviz.models.wrappers import reads_context
from hateviz.naming import option
from hateviz.progress import SILENT, Progress
from hateviz.results.runs import PredictedFile
from hateviz.store.runs import Run
from hateviz.text.context import in_context
from hateviz.workspace.connections import consent
from hateviz.workspace.connections.models import remote
from hateviz.workspace.models.exporting import can_export, check_context
from hateviz.workspace.predicting.audit_sample import DEFAULT_SIZE, LARGEST, AuditSample
from hateviz.workspace.predicting.on_cores import score_on_cores
from hateviz.workspace.predicting.pile import Pile
from hateviz.workspace.predicting.scorer import Assignment, Scored, Scorer
from hateviz.workspace.run_models import predictor_of
from hateviz.workspace.storage import Storage

SAMPLE_IN_FOLDER = "_audit_sample.jsonl"
"""Readers of a folder of Parquet pass over a name that starts so."""
_ROWS_IN_A_PART = 1_000_000
_MOST_WARNINGS = 20


@dataclass(frozen=True)
class PredictOptions:
    reading: ReadOptions
    columns: ColumnChoice
    context: Sequence[str] = ()
    workers: int | None = None
    ray: str | None = None
    audit_sample: Path | None = None
    sample_size: int = DEFAULT_SIZE


def _check_outputs(source: Path, target: Path, options: PredictOptions) -> None:
    if options.ray and target.suffix not in ("", ".parquet"):
        raise HatevizError(f"With {option('ray')} the output is a folder of Parquet. Name it without {target.suffix}.")
    if not _is_folder(target, options):
        format_of(target)
    elif target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise HatevizError(f"{target} exists and is not an empty folder. Name a new one.")
    for output in filter(None, (target, options.audit_sample)):
        if output.exists() and source.exists() and output.samefile(source):
            raise HatevizError(
                f"{quoted(output.name)} is the input too, and would be overwritten. Name another output."
            )
        if output.resolve().is_relative_to(source.resolve()):
            raise HatevizError(f"{output} is inside {source}, where it would be taken for input. Name another place.")
    if sample := options.audit_sample:
        format_of(sample)
        if sample.resolve().is_relative_to(target.resolve()):
            raise HatevizError(f"Give {option('audit_sample')} a place apart from the predictions.")


def _check_numbers(run: Run, options: PredictOptions) -> None:
    if options.workers is not None and options.workers < 1:
        raise HatevizError(f"{option('workers')} must be at least 1.")
    if not 0 <= options.sample_size <= LARGEST:
        raise HatevizError(f"{option('sample_size')} must be from 0 to {LARGEST:,}.")
    if not can_export(run) and (options.ray or (options.workers or 1) > 1):
        raise HatevizError(
            f"The model of {quoted(run.name)} is outside the workspace, so workers cannot load it. "
            f"Leave out {option('ray' if options.ray else 'workers')}."
        )


def _is_folder(target: Path, options: PredictOptions) -> bool:
    return bool(options.ray) or not target.suffix or target.is_dir()


def _scored(
    storage: Storage, run: Run, predictor: Predictor, pile: Pile, options: PredictOptions, size: int
) -> Generator[Scored, None, None]:
    here, assignment = Scorer(predictor, size), Assignment(run, predictor.tasks, predictor.class_maps, size)
    if not can_export(run):
        return (here(batch) for batch in pile.batches())
    if not options.ray:
        return score_on_cores(pile.batches(), here, assignment, storage.checkpoint(run), options.workers)
    from hateviz.workspace.predicting.on_ray import score_on_ray  # needs the extra

    return score_on_ray(pile, assignment, storage.checkpoint(run), options.workers, options.ray)


def _write_parts(folder: Path, header: list[str], lines: Iterator[Sequence[Cell]]) -> None:
    for number, first in zip(count(), lines):
        part = chain([first], islice(lines, _ROWS_IN_A_PART - 1))
        write_table(folder / f"part-{number:05}.parquet", header, part, streamed=True)


def _abridged(warnings: Iterable[str]) -> list[str]:
    said = list(dict.fromkeys(warnings))
    more = len(said) - _MOST_WARNINGS
    return said if more <= 0 else [*said[:_MOST_WARNINGS], f"There were {counted(more, 'more warning')} about files."]


def predict(
    storage: Storage, name: str, source: Path, target: Path, options: PredictOptions, progress: Progress = SILENT
) -> PredictedFile:
    """Nothing appears at `target` unless every row has been predicted."""
    _check_outputs(source, target, options)
    predictor = predictor_of(storage, data := storage.dataset((run := storage.run(name)).dataset), run)
    _check_numbers(run, options)
    check_context(predictor, bool(options.context))
    with_context, to_folder = reads_context(predictor.model), _is_folder(target, options)
    turns = ContextColumns(options.context, storage.context_source(data), in_context) if with_context else None
    warnings: list[str] = []
    pile = Pile(source.absolute(), options.reading, options.columns, turns).opened(warnings, progress.between(0, 0.01))
    size = options.sample_size if to_folder or options.audit_sample else 0
    sample, predicted, guesses = AuditSample(size), Counter[str](), dict[str, None]()

    def lines_of(scored: Scored) -> Iterator[Sequence[Cell]]:
        batch = scored.batch
        predicted.update(map(str, scored.columns[0]))
        sample.add(scored.candidates)
        guesses.update(dict.fromkeys(batch.warnings))
        progress(batch.done, f"Predicted {counted(predicted.total(), 'row')}")
        return zip(batch.ids, *scored.columns, *[repeat(batch.file)] * pile.is_folder, strict=False)

    header = ["id", *prediction_columns(predictor.tasks, predictor.probabilities([])), *["file"] * pile.is_folder]
    # The user must hear how many texts leave before any does, so the files are first read once to count them.
    leaving = sum(len(batch.ids) for batch in pile.batches()) if remote(predictor.model) else 0
    with consent.at_most(leaving), closing(_scored(storage, run, predictor, pile, options, size)) as scored:
        lines = chain.from_iterable(map(lines_of, scored))
        if to_folder:
            with atomic_write(target) as draft:
                draft.mkdir()
                _write_parts(draft, header, lines)
        else:
            write_table(target, header, lines, streamed=True)
    result: PredictedFile = {"rows": predicted.total()}
    warnings += _abridged(guesses)
    if size:
        path = options.audit_sample or target / SAMPLE_IN_FOLDER
        result["audit_sample"], result["sampled"] = str(path), sample.write(path, with_context)
        warnings += sample.warnings(predicted)
    return result | {"warnings": warnings} if warnings else result
