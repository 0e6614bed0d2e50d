"""One text: what the run makes of it, and why."""

from dataclasses import replace

import numpy as np
import streamlit as st
from markupsafe import Markup

from hateviz.errors import quoted
from hateviz.explain import figure
from hateviz.explain.occlusion import smallest_flip
from hateviz.explain.results import METHODS, Account
from hateviz.schema import TRAIN, spoken
from hateviz.text.words import split_words, without_words
from hateviz.ui import address, capsules, markup, rowlist, screen
from hateviz.ui.markup import bar, chip, h, joined, link, quiet, table
from hateviz.workspace import browsing, explaining, labelling, similar
from hateviz.workspace.browsing import Card
from hateviz.workspace.view import View

_ABOUT_ONE_TEXT = ("text", "without", "word", "class")
_MOST_STEPPED, _MOST_CLICKABLE = 5000, 300


def _place(view: View, card: Card) -> dict[str, str | None]:
    return {**dict.fromkeys(_ABOUT_ONE_TEXT), "row": card.id, "in": card.split if card.split != view.split else None}


def chosen_row(view: View) -> Card | None:
    """The row in the address, else the first of the list; with the way to its neighbours in that list."""
    wanted = rowlist.filter_in_address(view, browsing.WRONG)
    listed = browsing.ordered(view, browsing.matching(view, wanted), _MOST_STEPPED)
    if row_id := address.get("row"):
        position = labelling.positions_of(view.home, view.data, [row_id], address.get("in", view.split))
    else:
        position = (listed if len(listed) else view.rows)[:1]
    if not len(position):
        return None
    steps = []
    if len(at := np.flatnonzero(listed == position[0])):
        for name, index in (("\u2190 Previous", at[0] - 1), ("Next \u2192", at[0] + 1)):
            neighbour = browsing.cards(view, listed[index : index + 1] if index >= 0 else listed[:0])
            steps.append(link(name, None, _place(view, neighbour[0]), "hv-link") if neighbour else quiet(name))
        count = f"{len(listed):,}" + "+" * (len(listed) == _MOST_STEPPED)
        back = link(
            h('<span class="hv-quotes">{}</span>', rowlist.describe(view, wanted)),
            "errors",
            {name: address.get(name) for name in rowlist.FILTERS},
            "hv-link",
        )
        steps.append(h("<span>{} {}</span>", quiet(f"{at[0] + 1:,} of {count} in"), back))
    screen.show(h('<div class="hv-pager" style="padding:0">{}</div>', joined(steps)), key="steps")
    return browsing.cards(view, position)[0]


def struck_out(text: str) -> list[int]:
    count = len(split_words(text))
    return sorted({int(part) for part in address.get("without").split("-") if part.isdecimal() and int(part) < count})


def text_to_explain(base: str) -> str:
    return without_words(base, split_words(base), struck_out(base))


def editor(base: str) -> None:
    def use() -> None:
        address.go(None, {"text": st.session_state["typed"] or " ", "without": None, "word": None})

    st.session_state["typed"] = base
    st.text_area(
        "Edit the text, or type your own",
        key="typed",
        on_change=use,
        height=84,
        help="Ctrl+Enter applies it. The stored row is not changed.",
    )


def verdict(view: View, account: Account, card: Card | None, is_edited: bool) -> None:
    label = view.task.index(account.predicted)
    sentence = h("The run says {} with probability {}", chip(view.task, label), f"{account.probabilities[label]:.2f}")
    if card and is_edited:
        before = float(view.predictor.probabilities([card.text])[view.task.name][0, label])
        sentence += h(
            ", against {} for the row as stored. {}",
            f"{before:.2f}",
            link("Back to it", None, dict.fromkeys(_ABOUT_ONE_TEXT), "hv-link"),
        )
    elif card and card.label >= 0:
        sentence += h(
            ", {} {}.", "and the label is" if card.label == label else "but the label is", chip(view.task, card.label)
        )
    else:
        sentence += "."
    screen.lead(sentence, key="verdict")
    if view.task.parent:
        screen.note(f"Probabilities here assume that {view.task.name} applies, which {view.task.parent} decides.")
    elif (
        card
        and not is_edited
        and card.confidence is not None
        and abs(account.probabilities[card.predicted or 0] - card.confidence) > 0.005
    ):
        screen.note(
            "The stored prediction is from out of fold. "
            "What is explained here is the final model, which was fitted on this row."
        )


def _says(account: Account) -> str:
    return f"{quoted(spoken(account.task, account.predicted))} with probability {max(account.probabilities):.2f}"


def _parts(account: Account) -> Markup:
    rows = [
        [part.name, "" if part.probability is None else bar(part.probability), f"{part.log_odds:+z.2f}"]
        for part in account.parts
    ]
    return (
        table(
            f"How its parts weigh in for {quoted(account.explained)}",
            ["Part", "Probability alone", "Adds to the log-odds"],
            rows,
        )
        if rows
        else Markup()
    )


def explanations(accounts: list[tuple[str, Account]]) -> None:
    for column, (name, account) in zip(st.columns(len(accounts), gap="large"), accounts, strict=True):
        content = h("{}{}", Markup(figure.rows_html(account)), _parts(account))
        if len(accounts) > 1:
            content = h('<div class="hv-narrow"><h4>{}: {}</h4>{}</div>', name, _says(account), content)
        with column:
            screen.show(content)


def beside(view: View, text: str, label: int) -> tuple[str, Account] | None:
    """A second run on the same text. At first it is one that can show what this run cannot."""
    others = [
        run
        for run in view.home.runs(view.data.name)
        if run != view.run and run.origin.checkpoint and view.task.name in run.routes(view.data)
    ]
    if not others:
        return None
    twin = {"attention-lstm": "capsule", "capsule": "attention-lstm"}.get(view.needing_run().origin.recipe)
    usual = next((run.name for run in others if run.origin.recipe == twin), "-")
    name = address.select(
        "Beside another run",
        "beside",
        ["-", *(run.name for run in others)],
        usual,
        width=240,
        format_func=lambda name: "None" if name == "-" else name,
    )
    other = next((run for run in others if run.name == name), None)
    return (name, explaining.explain(replace(view, run=other), text, label=label)) if other else None


def downloads(account: Account) -> None:
    screen.download("HTML", "explanation.html", lambda: figure.page(account).encode(), help="A stand-alone figure")
    screen.download("SVG", "explanation.svg", lambda: figure.svg(account).encode(), help="A stand-alone figure")


def what_if(view: View, base: str, account: Account) -> None:
    words, out = split_words(base)[:_MOST_CLICKABLE], set(struck_out(base))
    chips = (
        link(markup.term(word.text), None, {"without": "-".join(map(str, sorted(out ^ {i})))}, "out" * (i in out))
        for i, word in enumerate(words)
    )
    outcome = f"The run says {_says(account)}."
    if out:
        before = view.predictor.probabilities([base])[view.task.name][0, view.task.index(account.predicted)]
        outcome += f" With every word, that probability is {before:.2f}."
    screen.show(
        h(
            '<h4>What if: click a word out, or back in</h4><div class="hv-terms">{}</div><p>{}</p>',
            joined(chips),
            quiet(outcome),
        ),
        key="what-if",
    )
    editor(base)
    if st.button("Find the smallest deletion that flips it"):
        with st.spinner("Trying deletions"):
            found = smallest_flip(explaining.question(view, base))
        if found:
            screen.attempt(lambda: address.go(None, {"without": "-".join(map(str, found))}))
        screen.notice("No deletion of up to 12 words was found that changes the prediction.")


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
    chips = joined(link(markup.term(other), None, {"word": other}, "on" * (other == word)) for other in words[:40])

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
    hits = [
        hit
        for hit in similar.most_similar(view.home, view.data, [text], TRAIN, 6)[0]
        if not card or hit[0] != card.position
    ][:5]
    cards = browsing.cards(view, np.array([position for position, _ in hits], dtype=np.int64))
    alike = {position: quiet(f"{cosine:.0%} alike") for position, cosine in hits}
    screen.show(
        h("<h4>The most similar training texts</h4>{}", rowlist.rows_markup(view, cards, {}, alike)), key="neighbours"
    )


def one_text(view: View) -> None:
    card = chosen_row(view)
    base = address.get("text") or (card.text if card else "")
    text, answer = text_to_explain(base), st.container(gap="xsmall")
    is_edited = card is None or text != card.text
    if card and not is_edited:
        screen.show(
            h(
                '<div class="hv-card" data-row="{}"><span class="hv-big">{}</span>{}</div>',
                card.id,
                markup.tweet(card.text),
                rowlist.facts(view, card),
            ),
            key="card",
        )
    if view.run is None or view.run.origin.checkpoint is None:
        needs = (
            "There is no run to explain yet."
            if view.run is None
            else "This run is imported predictions. Explaining them needs the model itself."
        )
        screen.next_step(
            needs,
            *(("Train one", "train", None) if view.run is None else ("Add a checkpoint", "data", {"tab": "models"})),
        )
        neighbours(view, text, card)
        return
    with st.spinner("Explaining"):
        asked = view.task.index(address.get("class")) if address.get("class") in view.task.classes else None
        account = explaining.explain(view, text, label=asked)
    with answer:
        verdict(view, account, card, is_edited)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        address.select("Class to explain", "class", view.task.classes, account.explained, width=240)
        second = beside(view, text, view.task.index(account.explained))
        downloads(account)
    accounts = [(view.run.name, account), *([second] if second else [])]
    explanations(accounts)
    for name, own in accounts:
        capsules.routing(name, own)
    left, right = st.columns(2, gap="large")
    with left:
        what_if(view, base, account)
    with right:
        word_origins(view, account)
    neighbours(view, text, card)
