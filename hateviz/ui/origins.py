"""Where a run learned it: a word's labels in each split, and the most similar training texts."""

import numpy as np

from hateviz.explain.results import METHODS, Account
from hateviz.schema import TRAIN
from hateviz.text.words import split_words
from hateviz.ui import address, markup, rowlist, screen
from hateviz.ui.markup import bar, h, joined, link, quiet, table
from hateviz.workspace import browsing, explaining, similar
from hateviz.workspace.browsing import Card
from hateviz.workspace.view import View


def word_origins(view: View, account: Account) -> None:
    best = account.rows[0]
    ranked = sorted(zip(best.scores, account.tokens, strict=True), key=lambda pair: -abs(pair[0]))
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
                h("{}{}", bar(counts[label] / sum(counts), markup.colour(label)), quiet(view.task.title(label))),
                "errors",
                {"split": split, "term": word, "label": view.task.classes[label]},
                "hv-share",
            )
            for label in present
            if counts[label]
        )
        return [split, link(f"{sum(counts):,}", "errors", {"split": split, "term": word}, "hv-link"), joined(bars)]

    shares = table(
        h("Labels of the rows with {}", markup.term(word)),
        ["Split", "Rows", "Classes"],
        (row(*item) for item in explaining.term_counts(view, word).items()),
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


def neighbours(view: View, text: str, card: Card | None) -> None:
    if TRAIN not in view.data.splits:
        return
    with screen.working("similar") as progress:
        [nearest] = similar.most_similar(view.home, view.data, [text], TRAIN, 6, progress)
    hits = [hit for hit in nearest if not card or hit[0] != card.position][:5]
    cards = browsing.cards(view, np.array([position for position, _ in hits], dtype=np.int64))
    alike = {position: quiet(f"{cosine:.0%} alike") for position, cosine in hits}
    screen.show(
        h("<h4>The most similar training texts</h4>{}", rowlist.rows_markup(view, cards, {}, alike)), key="neighbours"
    )
