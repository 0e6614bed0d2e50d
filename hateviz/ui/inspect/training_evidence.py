"""Where a run learned it: a word's labels in each split, and the most similar training texts."""

import numpy as np

from hateviz.explain.results import METHODS, TextExplanation
from hateviz.schema import TRAIN
from hateviz.text.words import split_words
from hateviz.ui.components import markup, row_list, screen
from hateviz.ui.components.markup import bar, h, joined, link, quiet, table
from hateviz.ui.state import address
from hateviz.workspace.datasets import browsing, similar
from hateviz.workspace.datasets.browsing import RowSummary
from hateviz.workspace.diagnostics import explanations
from hateviz.workspace.scope import Scope


def word_origins(scope: Scope, explanation: TextExplanation) -> None:
    best = explanation.rows[0]
    ranked = sorted(zip(best.scores, explanation.tokens, strict=True), key=lambda pair: -abs(pair[0]))
    words = list(
        dict.fromkeys(
            token.shown
            for _, token in ranked
            if (found := split_words(token.shown)) and found[0].kind in ("word", "hashtag", "emoji")
        )
    )
    if not words:
        return
    word = address.get("word") if address.get("word") in words else words[0]
    chips = joined(
        link(markup.term(other), None, {"word": other}, "on" if other == word else "") for other in words[:40]
    )

    def row(split: str, counts: list[int]) -> list[object]:
        present = (
            [label for label in np.argsort(counts)[::-1][:3] if counts[label]]
            if len(counts) > 3
            else range(len(counts))
        )
        bars = (
            link(
                h("{}{}", bar(counts[label] / sum(counts), markup.colour(label)), quiet(scope.task.title(label))),
                "errors",
                {"split": split, "term": word, "label": scope.task.classes[label]},
                "hv-share",
            )
            for label in present
            if counts[label]
        )
        return [split, link(f"{sum(counts):,}", "errors", {"split": split, "term": word}, "hv-link"), joined(bars)]

    shares = table(
        h("Labels of the rows with {}", markup.term(word)),
        ["Split", "Rows", "Classes"],
        (row(*item) for item in explanations.term_counts(scope, word).items()),
    )
    screen.show(
        h(
            '<h4>Where did it learn that? Words by {}</h4><div class="hv-terms">{}</div>{}',
            METHODS[best.method].title.lower(),
            chips,
            shares,
        ),
        key="origins",
    )


def neighbours(scope: Scope, text: str, card: RowSummary | None) -> None:
    if TRAIN not in scope.data.splits:
        return
    with screen.working("similar") as progress:
        [nearest] = similar.most_similar(scope.storage, scope.data, [text], TRAIN, 6, progress)
    hits = [hit for hit in nearest if not card or hit[0] != card.position][:5]
    row_summaries = browsing.row_summaries(scope, np.array([position for position, _ in hits], dtype=np.int64))
    alike = {position: quiet(f"{cosine:.0%} alike") for position, cosine in hits}
    screen.show(
        h("<h4>The most similar training texts</h4>{}", row_list.rows_markup(scope, row_summaries, {}, alike)),
        key="neighbours",
    )
