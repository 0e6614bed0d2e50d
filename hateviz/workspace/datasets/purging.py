"""Erasing rows' texts for good, from every place in the workspace that may quote them."""

import json
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from itertools import compress

import numpy as np

from hateviz.errors import counted, listed, quoted
from hateviz.formats.datasets.dataset import Source
from hateviz.formats.redaction import holds_text, is_distinctive, without_text
from hateviz.formats.tables.table import Cell, cell_text
from hateviz.progress import SILENT, Progress
from hateviz.results.splits import Purged
from hateviz.schema import Ints
from hateviz.store import datasets, documents, erasing, rows
from hateviz.store.database import Transaction
from hateviz.store.datasets import Dataset
from hateviz.text.copies import copy_key
from hateviz.workspace import layout
from hateviz.workspace.connections import kept_answers
from hateviz.workspace.storage import Storage

_SHORTEST_QUOTATION = 20
"""Characters. A shorter text, such as "not true", may stand in another row, a note or a guideline by chance."""


def _words(cell: Cell) -> set[str]:
    if isinstance(cell, dict | list):
        return set().union(*map(_words, (*cell, *cell.values()) if isinstance(cell, dict) else cell))
    return set(re.findall(r"[^\W_]+|[^\w\s]{4,}", cell.casefold())) if isinstance(cell, str) else set()


class _Texts:
    """Finds the purged texts outside their own rows."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = list(filter(is_distinctive, set(texts)))
        self._by_longest_word = defaultdict[str, list[str]](list)
        for text in self._texts:
            if len(text.strip()) >= _SHORTEST_QUOTATION:
                self._by_longest_word[max(sorted(_words(text)), key=len, default="")].append(text)

    def candidates(self, strings: list[str]) -> list[bool]:
        """Which of many strings are worth asking `quoted_in` about."""
        folded = list(map(str.casefold, strings))
        together = " ".join(folded)
        words = [word for word in self._by_longest_word if word in together]
        return [any(word in string for word in words) for string in folded]

    def quoted_in(self, cell: Cell) -> list[str]:
        """It looks only for the texts whose longest word is there, so that purging many stays quick."""
        words = _words(cell) & self._by_longest_word.keys()
        return [text for word in words for text in self._by_longest_word[word] if holds_text(cell, text)]

    def redact(self, cell: Cell) -> Cell:
        return reduce(without_text, self._texts, cell)

    def redact_lines(self, document: str) -> str:
        quoted_texts = [text for text in self._texts if holds_text(document, text)]
        parts = [*quoted_texts, *(line for text in quoted_texts for line in text.splitlines())]
        return "\n".join(reduce(without_text, parts, document.split("\n")))


def _without(texts: Iterable[str], cells: list[Cell], source: Source) -> list[Cell]:
    """Labels, the split and the id stay: a text may be the one word that names its class."""
    structural = {source.id, source.split, *source.label_columns}
    return [cell if i in structural else reduce(without_text, texts, cell) for i, cell in enumerate(cells)]


def _erase_rows(tx: Transaction, data: Dataset, positions: Ints) -> tuple[list[str], list[str]]:
    """Returns the texts that the rows had, and the turns of their context."""
    sources, turns = rows.sources(tx, data.id), list[str]()
    ids, texts = rows.ids(tx, data.id, positions), rows.texts(tx, data.id, positions)
    stored = zip(positions.tolist(), ids, texts, list(rows.cells(tx, data.id, positions)), strict=True)
    for position, row_id, text, (start, cells) in stored:
        source = sources[start]
        turns += (context := [turn for _, turn in source.context_of(cells)])
        cells = _without([text, *filter(is_distinctive, context)], cells, source)
        for column in source.context:
            cells[column] = [] if isinstance(cells[column], list) else ""
        if source.id is not None and (source.id == source.text or (is_distinctive(text) and holds_text(row_id, text))):
            row_id = cells[source.id] = f"purged-{position}"
        cells[source.text] = ""
        erasing.replace_row(tx, data, position, cells, uid=row_id, text="")
    erasing.blank_derived(tx, data, positions)
    erasing.exclude_for_good(tx, data, positions)
    return texts, turns


def _erase_quotations(tx: Transaction, data: Dataset, texts: _Texts, may_change: bool, progress: Progress) -> list[str]:
    """Blank the cells that quote a text, such as a reply's context. Returns the ids of the rows that still hold one."""
    sources, holders, keys = rows.sources(tx, data.id), [], {}
    candidates: list[int] = []
    for batch in rows.batched(range(len(data)), progress, "Looking for quotations"):
        candidates += compress(batch, texts.candidates(rows.as_stored(tx, data.id, np.array(batch))))
    stored = rows.cells(tx, data.id, np.array(candidates, dtype=np.int64))
    for position, (start, cells) in zip(candidates, stored, strict=True):
        if quotations := texts.quoted_in(cells):
            source = sources[start]
            if may_change and not texts.quoted_in(cells[source.text]):
                redacted = _without(quotations, cells, source)
                redacted[source.text] = "" if isinstance(cells[source.text], str) else cells[source.text]
                erasing.replace_row(tx, data, position, redacted)
                if source.context:
                    keys[position] = rows.row_key(copy_key(cell_text(cells[source.text])), source, redacted)
            else:
                holders.append(position)
    erasing.put_copy_keys(tx, data, keys)
    return rows.ids(tx, data.id, np.array(holders, dtype=np.int64))


def _erase_from_documents(tx: Transaction, data: Dataset, texts: _Texts) -> None:
    # Any result may quote another dataset, as the diagnosis of a shift between two does.
    documents.delete(tx, data.id, documents.RESULT)
    for kind in (documents.ROW_LIST, documents.SLICE, documents.MARK):
        for name, content in documents.every(tx, data.id, kind).items():
            if texts.redact(named := [name, json.loads(content)]) != named:
                documents.delete(tx, data.id, kind, name)
    for name, content in documents.every(tx, data.id, documents.PREFERENCE).items():
        if texts.quoted_in(written := content.decode()):
            documents.put(tx, data.id, documents.PREFERENCE, name, texts.redact_lines(written).encode())
    datasets.revise(tx, data.id)  # so that no work under way stores its result


def _erase_from_files(storage: Storage, texts: _Texts) -> None:
    shutil.rmtree(storage.cache, ignore_errors=True)
    for log in (storage.folder / layout.LOGS).glob("*.log"):
        content = log.read_bytes().decode(errors="replace")
        if (redacted := texts.redact_lines(content)) != content:
            log.write_bytes(redacted.encode())


def purge(storage: Storage, dataset: Dataset, positions: Ints, progress: Progress = SILENT) -> Purged:
    """Other rows keep their own texts, so those that are copies are named in a warning."""
    positions, warnings = np.unique(positions), []
    with storage.editing(dataset) as (tx, data):
        erased, turns = _erase_rows(tx, data, positions)
        own_texts, context, texts = _Texts(erased), _Texts(turns), _Texts([*erased, *turns])
        erasing.blank_notes(tx, data, positions.tolist(), lambda note: bool(texts.quoted_in(note)))
        erasing.redact_jobs(tx, texts.redact)
        erasing.redact_policies(tx, lambda policy: texts.redact_lines(policy) if texts.quoted_in(policy) else policy)
        kept_answers.purge(tx, own_texts.quoted_in)
        documents.delete(tx, data.id, documents.ROW_LIST)
        for index, name in enumerate(names := datasets.names(tx)):
            other = datasets.load(tx, name)
            _erase_from_documents(tx, other, texts)
            if ids := _erase_quotations(tx, other, own_texts, other.id == data.id, progress.step(index, len(names))):
                warnings.append(
                    f"The text still stands in {counted(len(ids), 'other row')} of {quoted(name)}: {listed(ids)}. "
                    "Purge those too."
                )
            if turns and (ids := _erase_quotations(tx, other, context, False, SILENT)):
                warnings.append(
                    f"Some of the context also stands in {counted(len(ids), 'other row')} of {quoted(name)}: "
                    f"{listed(ids)}. It is kept there."
                )
    _erase_from_files(storage, texts)
    storage.db.scrub()
    if copies := sorted((storage.folder / layout.UPGRADES).glob("*")):
        warnings.append(f"Backups keep the text, and {copies[0].parent} holds {listed(copy.name for copy in copies)}.")
    return {"purged": len(positions), "warnings": warnings} if warnings else {"purged": len(positions)}
