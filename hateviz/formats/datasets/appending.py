"""Rows that join a split which exists: read as its files were, and given ids that are free."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import count

from hateviz.errors import HatevizError, counted, listed, quoted
from hateviz.formats.datasets.dataset import ImportOptions, Part, Source, id_text
from hateviz.formats.datasets.labels import LabelOptions
from hateviz.formats.tables.layout import LABEL_STUDIO, Layout
from hateviz.formats.tables.table import Cell, Table, name_key
from hateviz.naming import option
from hateviz.schema import Labels


def options_like(sources: Sequence[Source], table: Table, options: ImportOptions) -> tuple[ImportOptions, list[str]]:
    """What is not named is read as in the first of `sources` that has those columns. Also returns warnings."""
    headings, columns, labels, warnings = set(map(name_key, table.columns)), options.columns, options.labels, []

    def shared(source: Source, places: Iterable[int | None]) -> tuple[str, ...]:
        names = (source.columns[place] for place in places if place is not None)
        return tuple(name for name in names if name.strip() and name_key(name) in headings)

    def first(found: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
        return next(filter(None, found), ())

    if columns.text is None:
        columns = replace(columns, text=next(iter(first(shared(s, [s.text]) for s in sources)), None))
    if columns.id is None:
        columns = replace(columns, id=next(iter(first(shared(s, [s.id]) for s in sources)), None))
    if not columns.context:
        columns = replace(columns, context=first(shared(s, s.context) for s in sources))
        if not columns.context and any(source.context for source in sources):
            warnings.append(f"These rows have no context, and others have. {option('context')} names its columns.")
    if columns.labels is None and not columns.votes and labels == LabelOptions():
        for source in sources:
            places = sorted(source.label_columns - {*source.votes, *source.per_vote[-1:]})
            needed = {*places, *source.votes, *source.item}
            if needed and len(shared(source, needed)) == len(needed):
                votes = shared(source, (place for place in source.votes if place != source.annotator))
                annotator, item = next(iter(shared(source, [source.annotator])), None), shared(source, source.item)
                columns = replace(columns, labels=shared(source, places), votes=votes, annotator=annotator, item=item)
                labels = source.label_options
                warnings += _numbers_warning(source)
                break
    return replace(options, columns=columns, labels=labels), warnings


def _numbers_warning(source: Source) -> list[str]:
    """A 1 that was meant as a class would be taken for a count or a score."""
    numbers = {"out_of": source.label_options.out_of, "threshold": source.label_options.threshold}
    if not (used := [option(name, value) for name, value in numbers.items() if value is not None]):
        return []
    return [
        f"The labels were read as in {source.name}, with {' and '.join(used)}. "
        f"If they are classes, name their columns with {option('label')}."
    ]


def free_ids(split: str, size: int, taken: Collection[str]) -> Iterable[str]:
    return (name for number in count(size + 1) if (name := f"{split}-{number}") not in taken)


def settle_ids(part: Part, split: str, size: int, text_of: dict[str, str], elsewhere: Collection[str]) -> list[str]:
    """Make the ids of the part's rows of this split unique there. Returns warnings.

    `text_of` has the split's `size` rows by id. It needs a text only for the ids that the part has too.
    """
    column, taken, renamed = part.source.id, {*text_of, *part.ids}, []
    rows = [row for row, name in enumerate(part.splits) if name == split]
    named = {row for row in rows if column is not None and id_text(part.cells[row][column])}
    if again := [part.ids[row] for row in sorted(named) if text_of.get(part.ids[row]) == part.texts[row]]:
        raise HatevizError(
            f"{quoted(split)} already has {counted(len(again), 'row')} of {part.source.name}, with the same id and "
            f"text: {listed(again, 3)}.\nAppend only the rows that are new."
        )
    numbered = iter(free_ids(split, size, {*text_of, *elsewhere, *(part.ids[row] for row in named)}))
    for row in rows:
        if row not in named:
            part.ids[row] = next(numbered)
        elif (written := part.ids[row]) in text_of:
            part.ids[row] = next(name for n in count(2) if (name := f"{written}~{n}") not in taken)
            taken.add(part.ids[row])
            renamed.append(part.ids[row])
    if not renamed:
        return []
    return [
        f"{quoted(split)} already has {counted(len(renamed), 'id')} of {part.source.name}, for other texts. "
        f"Every row was kept; the new ones are named {listed(renamed, 3)}."
    ]


def one_row(
    like: Source, name: str, row_id: str, split: str, text: str, context: Sequence[str], labels: Labels
) -> Part:
    """A row that no file brought, in the columns of `like`, so that an export spells and places it like the others."""
    cells: list[Cell] = [None] * len(like.columns)
    if like.id is not None:
        cells[like.id] = row_id
    if len(context) > len(like.context) > 0:
        cells[like.context[0]] = list(context[: (older := len(context) - len(like.context) + 1)])
        context = context[older:]
    for column, turn in zip(reversed(like.context), reversed(context), strict=False):
        cells[column] = turn
    cells[like.text] = text
    per_vote = like.per_vote[-1:]
    if per_vote:
        cells[-1] = [0]
    layout = Layout(
        has_header=like.layout.has_header,
        columns={column: replace(style, text_rows=[]) for column, style in like.layout.columns.items()},
        empty_columns=like.layout.empty_columns,
        shape=LABEL_STUDIO * (like.layout.shape == LABEL_STUDIO),
    )
    needs_quotes = bool({like.dialect.delimiter, "\n", "\r"} & set("".join([text, *context])))
    dialect = replace(like.dialect, quoting=like.dialect.quoting or needs_quotes)
    source = replace(like, name=name, dialect=dialect, layout=layout, per_vote=per_vote, appended=True)
    return Part(source, [row_id], [split], [text], [cells], labels)
