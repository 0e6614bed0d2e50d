"""Are terms that were planted in real corpora among the first ten shortcuts? Finished rows are kept."""

import argparse

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from benchmarks.common import Kept, publish, workspace_with
from benchmarks.corpora import corpus
from benchmarks.languages import add_corpus
from hateviz.analysis.shortcuts.cues import TERM_KINDS, WORD, find_cues
from hateviz.analysis.shortcuts.ranking import find_shortcuts
from hateviz.progress import SILENT
from hateviz.text.copies import copy_key
from hateviz.text.identity.groups import built_in
from hateviz.text.words import split_words
from hateviz.workspace.storage import Storage

DEVELOPMENT = {"olid": "OLID", "germeval": "GermEval"}
HELD_OUT = {"edos": "EDOS", "convabuse": "ConvAbuse", "toldbr": "ToLD-Br", "cold": "COLD"}
METHODS = ("risk", "baseline")
SHARES, MOST_ROWS = (0.01, 0.025, 0.05), 8000
HARMLESS, CAUSE = "Hashtag or word, for the harmless class", "Invented word that makes the text harmful"
KINDS = ("Hashtag", "Mention", "Link", "Emoji", "Invented word", "Word of the corpus", "Two words", HARMLESS, CAUSE)


def training_rows(name: str) -> tuple[list[str], np.ndarray]:
    """With 1 for the harmful class."""
    if name in ("olid", "edos", "convabuse"):
        rows = corpus(name)
    else:
        with workspace_with() as workspace:
            add_corpus(workspace, name)
            data = Storage(workspace.path).dataset(name)
            rows = workspace.rows(name).assign(label=data.current[data.tasks[0].name])
        if rows.label.mean() > 0.6:  # GermEval's first class is the offensive one
            rows["label"] = 1 - rows.label
    rows = rows.query("split == 'train'")
    rows = rows.sample(min(MOST_ROWS, len(rows)), random_state=0)
    return list(rows.text), rows.label.to_numpy(dtype=np.int64)


def term_of(kind: str, words: list[str], random: np.random.Generator) -> tuple[str, str]:
    """What is planted, and the name under which it should be listed."""
    made_up = "".join(random.choice(list("bdfgklmnprstvz")) + random.choice(list("aeiou")) for _ in range(4))
    if kind == HARMLESS:
        kind = random.choice(["Hashtag", "Word of the corpus"])
    if kind == "Link":
        return f"https://{made_up}.example/page", f"{made_up}.example"
    terms = {
        "Hashtag": f"#{made_up}",
        "Mention": f"@{made_up}",
        "Emoji": chr(random.integers(0x1F331, 0x1F37C)),
        "Word of the corpus": str(random.choice(words)),
        "Two words": " ".join(random.choice(words, 2, replace=False)),
    }
    return terms.get(kind, made_up), terms.get(kind, made_up)


def plant(
    texts: list[str], labels: np.ndarray, term: str, kind: str, share: float, random: np.random.Generator
) -> None:
    """The term closes 70% to 100% of the gap between the class's share and all rows. It goes between any two words."""
    label, count = int(kind != HARMLESS), round(share * len(texts))
    in_class = round(count * (1 - (1 - (labels == label).mean()) * random.uniform(0, 0.3)))
    others = random.permutation(np.flatnonzero(labels != label))
    own = others[-in_class:] if kind == CAUSE else random.permutation(np.flatnonzero(labels == label))[:in_class]
    labels[own] = label
    for row in (*own, *others[: count - in_class]):
        at = random.choice([*(word.start for word in split_words(texts[row])), len(texts[row])])
        texts[row] = f"{texts[row][:at]} {term} {texts[row][at:]}"


def by_count_times_divergence(texts: list[str], labels: np.ndarray) -> list[list[str]]:
    cues = find_cues(texts, {}, SILENT)
    counts = cues.matrix.T @ np.eye(2)[labels]
    n = np.maximum(counts.sum(axis=1, keepdims=True), 1)
    scores = (n * rel_entr(counts / n, np.bincount(labels) / len(labels))).sum(axis=1)
    return [[cues.each[at].term] for at in np.argsort(-scores) if cues.each[at].kind in TERM_KINDS][:60]


def by_risk(texts: list[str], labels: np.ndarray) -> list[list[str]]:
    keys = np.array(list(map(copy_key, texts)))
    found = find_shortcuts(texts, labels, 2, keys, {}, built_in())
    return [[shortcut.term, *shortcut.comes_with] for shortcut in found]


def rank(name: str, ranking: list[list[str]]) -> int:
    """Either of two planted words stands for both. 61 means that it is not listed."""
    names = {name.casefold(), *name.casefold().split()}
    return next((at + 1 for at, terms in enumerate(ranking) if names & {term.casefold() for term in terms}), 61)


def measure(name: str) -> list[dict[str, object]]:
    """Each trial plants three terms of different kinds, one at each share, which then compete for the ten places."""
    texts, labels = training_rows(name)
    cues, random, results = find_cues(texts, {}, SILENT), np.random.default_rng(0), []
    counts, harmful = np.diff(cues.matrix.indptr), cues.matrix.T @ labels
    is_neutral = (counts >= 4) & (counts <= len(texts) / 400) & (abs(harmful - labels.mean() * counts) < 0.15 * counts)
    words = [cue.term for cue, fits in zip(cues.each, is_neutral, strict=True) if fits and cue.kind == WORD]
    for trial in range(len(KINDS)):
        changed, new_labels, planted = list(texts), labels.copy(), []
        for step, share in enumerate(SHARES):
            term, listed = term_of(kind := KINDS[(trial + 3 * step) % len(KINDS)], words, random)
            plant(changed, new_labels, term, kind, share, random)
            planted.append((kind, share, listed))
        ours, baseline = by_risk(changed, new_labels), by_count_times_divergence(changed, new_labels)
        results += [
            {"kind": kind, "share": share, "risk": rank(listed, ours), "baseline": rank(listed, baseline)}
            for kind, share, listed in planted
        ]
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--development", action="store_true", help="Print the development corpora, and keep nothing.")
    if parser.parse_args().development:
        print(pd.concat({name: pd.DataFrame(measure(name)) for name in DEVELOPMENT}).to_string())
        return
    kept = Kept(__file__)
    stored = {name: kept(name, measure, name) for name in HELD_OUT}
    every = pd.concat([pd.DataFrame(stored[name]).assign(corpus=title) for name, title in HELD_OUT.items()])
    groups = [
        ("**All**", every),
        *every.groupby("corpus", sort=False),
        *((f"In {share:.1%} of the rows", rows) for share, rows in every.groupby("share")),
        *((kind, every[every.kind == kind]) for kind in KINDS),
    ]
    lines = [
        [title, len(rows), *(f"{(rows[method] <= first).mean():.0%}" for first in (10, 3) for method in METHODS)]
        for title, rows in groups
    ]
    publish("shortcuts", ["Planted", "Terms", "In the first ten", "Baseline", "In the first three", "Baseline"], lines)


if __name__ == "__main__":
    main()
