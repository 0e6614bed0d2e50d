"""Where a run learned it: a word's labels in each split, and the most similar training texts."""

from itertools import islice

import numpy as np
from markupsafe import Markup

from hateviz.explain.attributions import METHODS, LocalExplanation
from hateviz.explain.global_explanation import KINDS
from hateviz.schema import TRAIN
from hateviz.text.words import split_words
from hateviz.ui.components import markup, row_list, screen
from hateviz.ui.components.markup import bar, h, joined, link, quiet, table
from hateviz.ui.state import address
from hateviz.workspace.datasets import browsing, similar, vectors
from hateviz.workspace.datasets.browsing import RowSummary
from hateviz.workspace.diagnostics import term_counts
from hateviz.workspace.scope import Scope

_MOST_WORDS, _LONGEST_WORD = 40, 100


def _class_shares(scope: Scope, word: str) -> list[object]:
    total, counts = term_counts.by_class(scope, word)
    rows, task = {"split": scope.split, "term": word}, scope.task

    def share(label: int) -> Markup:
        content = bar(counts[label] / counts.sum(), markup.colour(label)) + quiet(task.title(label))
        return link(content, "errors", rows | {"label": task.classes[label]}, "hv-share")

    shown = np.argsort(-counts)[:3].tolist() if len(counts) > 3 else range(len(counts))
    unlabelled = quiet(f"{total - counts.sum():,} without a label") if total > counts.sum() else ""
    shares = joined([*(share(label) for label in shown if counts[label]), unlabelled])
    return [scope.split, link(f"{total:,}", "errors", rows, "hv-link") if total else 0, shares]


def word_origins(scope: Scope, explanation: LocalExplanation) -> None:
    best = explanation.attributions[0]
    ranked = sorted(zip(best.scores, explanation.tokens, strict=True), key=lambda pair: -abs(pair[0]))
    spellings = dict.fromkeys(
        token.shown for _, token in ranked if len(token.shown) <= _LONGEST_WORD and not token.turn
    )
    terms = (text for text in spellings if any(word.kind in KINDS for word in split_words(text)[:1]))
    if not (words := list(islice(terms, _MOST_WORDS))):
        return
    word = address.get("word") if address.get("word") in spellings else words[0]
    chips = joined(link(markup.term(w), None, {"word": w}, "on" if w == word else "") for w in words)
    rows = (_class_shares(scope.at(split), word) for split in scope.data.splits)
    shares = table(h("Labels of the rows with {}", markup.term(word)), ["Split", "Rows", "Classes"], rows)
    template = '<h4>Where did it learn that? Words by {}</h4><div class="hv-terms">{}</div>{}'
    screen.show(h(template, METHODS[best.method].title.lower(), chips, shares), key="origins")


def neighbours(scope: Scope, text: str, row: RowSummary | None) -> None:
    if TRAIN not in scope.data.splits:
        return
    with screen.working("similar") as progress:
        [nearest] = similar.most_similar(scope.storage, scope.data, [text], TRAIN, 6, progress)
    alike = {
        position: quiet(f"{cosine:.0%} alike") for position, cosine in nearest if not row or position != row.position
    }
    rows = browsing.row_summaries(scope, np.array(list(alike)[:5], dtype=np.int64))
    if vectors.are_unsuited(scope.storage, scope.data):
        remark = quiet("English vectors picked these, so they may share little but their language.")
        listing = remark + row_list.rows_markup(scope, rows, {}, {})
    else:
        listing = row_list.rows_markup(scope, rows, {}, alike)
    screen.show(h("<h4>The most similar training texts</h4>{}", listing), key="neighbours")
