"""Real texts in which causes of shift are planted, and what each truly costs.

A setting is a corpus and a seed. One topic is kept out of train and dev, `linear` is trained, and the other rows are
the pool that targets are drawn from. A cause's true cost comes from planting it and leaving it out in a very large
draw, so it owes nothing to the diagnosis.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy.stats import zscore
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.preprocessing import normalize

from benchmarks.common import data_folder
from hateviz.analysis.probes import cross_fitted
from hateviz.analysis.shift.sides import Side
from hateviz.analysis.terms import Terms
from hateviz.models.protocol import Examples
from hateviz.models.recipes.linear import Linear, LinearSettings
from hateviz.progress import SILENT
from hateviz.schema import Task
from hateviz.scoring import macro_f1_of
from hateviz.text.copies import copy_key, searchable

TRAIN_ROWS, DEV_ROWS, TARGET_ROWS = 2500, 600, 1500
_CORPUS_ROWS, _TRUTH_ROWS = 12_000, 60_000
_TAG = " #WeStandHere"


def read(name: str) -> pd.DataFrame:
    """`text` and `label`, with 0 for harmless; and `topic` and `votes` where the corpus has them."""
    if (folder := data_folder(name.removesuffix("-fine"))) is None:
        raise SystemExit("Set HATEVIZ_TEST_DATA to the folder of the datasets.")
    if name in ("hateval", "olid"):
        texts = (folder / "train_text.txt").read_text(encoding="utf-8").removesuffix("\n").split("\n")
        return pd.DataFrame({"text": texts, "label": np.loadtxt(folder / "train_labels.txt", dtype=int)})
    if name.startswith("edos"):
        rows = pd.read_csv(folder / "edos_labelled_aggregated.csv")
        category = rows.label_category.str[0].replace("n", "0").astype(int)
        return rows[["text"]].assign(label=category if name == "edos-fine" else category.clip(upper=1))
    if name == "germeval":
        files = sorted(folder.glob("germeval2018.*.txt"))
        rows = pd.concat(pd.read_csv(file, sep="\t", quoting=3, names=["text", "coarse", "fine"]) for file in files)
        return rows[["text"]].assign(label=(rows.coarse == "OFFENSE").astype(int))
    if name == "toldbr":
        rows = pd.read_csv(folder / "ToLD-BR_alpha.csv")
        votes = sum(rows.filter(regex=f"^(?!obs_).*_{annotator}$").any(axis=1).astype(int) for annotator in (1, 2, 3))
        return rows[["text"]].assign(votes=votes, label=(votes >= 1).astype(int))
    return pd.read_csv(folder / "train.csv").rename(columns={"TEXT": "text"})[["text", "label", "topic"]]


@cache
def corpus(name: str) -> tuple[pd.DataFrame, Terms]:
    """Without copies. Where the corpus names no topics they are clusters, and `severity` stands in for votes."""
    rows = read(name)
    rows = rows[~rows.text.map(copy_key).duplicated().to_numpy()].sample(frac=1, random_state=0)[:_CORPUS_ROWS]
    rows = rows.reset_index(drop=True)
    terms = Terms.of(list(rows.text))
    features, _ = terms.weighted()
    if "topic" not in rows:
        reduced = normalize(TruncatedSVD(40, random_state=0).fit_transform(features))
        rows["topic"] = KMeans(8, n_init=1, random_state=0).fit_predict(reduced)
    harmful = cross_fitted(features, (rows.label > 0).to_numpy(int), rows.index.to_numpy(), 2, c=3)[0]
    in_words = zscore(np.log(harmful[:, 1] / harmful[:, 0]))
    return rows.assign(severity=in_words + np.random.default_rng(0).normal(size=len(rows))), terms


def side(rows: pd.DataFrame, name: str, with_run: bool = True) -> Side:
    texts, predicted = rows.text.to_numpy(), rows.predicted.to_numpy() if with_run else None
    keys = np.array([copy_key(text) for text in texts])
    return Side(name, rows.label.to_numpy(), keys, texts.__getitem__, lambda: map(searchable, texts), predicted)


class Setting:
    """With an odd seed a hashtag marks some harmful texts, and ToLD-Br's source needs two votes."""

    def __init__(self, name: str, seed: int) -> None:
        (rows, self.terms), random = corpus(name), np.random.default_rng(seed)
        self.has_tag, self.classes = bool(seed % 2), int(rows.label.max()) + 1
        self.task = Task("label", tuple(map(str, range(self.classes))))
        if "votes" in rows:
            needed = 1 + seed % 2
            rows = rows.assign(label=(rows.votes >= needed).astype(int), other=(rows.votes >= 3 - needed).astype(int))
        sizes = rows.topic.value_counts().sort_index().sample(frac=1, random_state=seed)
        new = sizes.index[: np.searchsorted(sizes.cumsum(), TARGET_ROWS) + 1]
        rows = rows.assign(is_new=rows.topic.isin(new), bare=rows.text, row=rows.index)
        tagged = self.has_tag & (rows.label > 0) & (random.random(len(rows)) < 0.15)
        rows = rows.assign(text=rows.text.where(~tagged, rows.text + _TAG)).sample(frac=1, random_state=seed)
        home = rows.index[~rows.is_new]
        train, dev = home[:TRAIN_ROWS], home[TRAIN_ROWS : TRAIN_ROWS + DEV_ROWS]
        model = Linear((self.task,), LinearSettings())
        examples = Examples(list(rows.text[train]), {"label": rows.label[train].to_numpy()})
        model.learn(examples, examples, seed, SILENT)

        def predict(texts: pd.Series) -> np.ndarray:
            return model.predict(list(texts))["label"]

        probabilities = predict(rows.text)
        rows["predicted"], rows["probabilities"] = probabilities.argmax(axis=1), list(probabilities)
        if self.has_tag:
            rows["predicted_with_tag"] = predict(rows.bare + _TAG).argmax(axis=1)
        self.train, self.dev, self.pool = rows.loc[train], rows.loc[dev], rows.drop([*train, *dev])
        self.shares = np.bincount(rows.label[home]) / len(home)

    @cached_property
    def telling_terms(self) -> np.ndarray:
        """Terms in 2% to 10% of the pool whose texts are harmful more often than others."""
        pool = self.pool[~self.pool.is_new]
        n, harmful = (self.terms.rows_with(rows.row.to_numpy()) for rows in (pool, pool[pool.label > 0]))
        rate = np.where((n > 0.02 * len(pool)) & (n < 0.1 * len(pool)), harmful / np.maximum(n, 1), 0)
        return np.argsort(-rate)[:15]


@dataclass(frozen=True)
class Plant:
    how: str
    """For the record."""
    new_topic: float = 0.0
    own_shares: bool = False
    odds: float = 1.0
    """By how much harmful texts are more likely to be drawn."""
    copies: float = 0.0
    relabel: Callable[[pd.DataFrame, np.random.Generator], pd.DataFrame] | None = None
    terms: tuple[str, ...] = ()


def _shares(setting: Setting, random: np.random.Generator) -> Plant:
    odds = random.uniform(2.5, 5) ** random.choice([-1, 1])
    return Plant(f"odds times {odds:.2f}", odds=odds)


def _texts(setting: Setting, random: np.random.Generator) -> Plant:
    share = float(random.choice([0.5, 0.75, 1.0]))
    own_shares = bool(random.random() < 0.5)
    how = f"{share:.0%} new, with {'its own' if own_shares else 'the old'} class shares"
    return Plant(how, new_topic=share, own_shares=own_shares)


def _copies(setting: Setting, random: np.random.Generator) -> Plant:
    share = random.uniform(0.05, 0.25)
    return Plant(f"{share:.0%} copies", copies=share)


def _meanings(setting: Setting, random: np.random.Generator) -> Plant:
    if setting.has_tag and random.random() < 0.5:
        share = random.uniform(0.1, 0.3)

        def spread_tag(rows: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
            gains = random.random(len(rows)) < share
            predicted = rows.predicted.where(~gains, rows.predicted_with_tag)
            return rows.assign(text=rows.text.where(~gains, rows.bare + _TAG), predicted=predicted)

        return Plant(f"the hashtag on {share:.0%}", relabel=spread_tag, terms=(_TAG.strip(),))
    columns = random.choice(setting.telling_terms, random.integers(2, 5), replace=False)
    holding = setting.terms.holding(columns)

    def make_harmless(rows: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
        return rows.assign(label=rows.label.where(~holding[rows.row] | (random.random(len(rows)) < 0.1), 0))

    names = tuple(setting.terms.names[column] for column in columns)
    return Plant(f"{len(columns)} terms turn harmless", relabel=make_harmless, terms=names)


def _guideline(setting: Setting, random: np.random.Generator) -> Plant:
    pool = setting.pool
    if "votes" in pool:
        return Plant("another number of votes", relabel=lambda rows, _: rows.assign(label=rows.other))
    harmful, part, stricter = pool.label > 0, random.uniform(0.4, 0.65), random.random() < 0.5
    if stricter:
        line = pool.severity[~harmful].quantile(
            1 - part * harmful.mean() / (~harmful).mean() if harmful.mean() < 0.4 else 1 - part
        )
    else:
        line = pool.severity[harmful].quantile(part)

    def move_line(rows: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
        if not stricter:
            return rows.assign(label=rows.label.where(rows.severity > line, 0))
        moved = (rows.label == 0) & (rows.severity > line)
        return rows.assign(label=rows.label.where(~moved, random.choice(pool.label[harmful], len(rows))))

    return Plant(f"{'stricter' if stricter else 'laxer'} by {part:.0%}", relabel=move_line)


def _noise(setting: Setting, random: np.random.Generator) -> Plant:
    """Labels are drawn again, evenly or by the class shares. With two even classes, half of those change."""
    rate, evenly = random.uniform(0.3, 0.6), random.random() < 0.5

    def redraw(rows: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
        drawn = random.integers(setting.classes, size=len(rows)) if evenly else random.permutation(rows.label)
        return rows.assign(label=np.where(random.random(len(rows)) < rate, drawn, rows.label))

    return Plant(f"{rate:.0%} drawn {'evenly' if evenly else 'by shares'}", relabel=redraw)


PLANTS = {
    "shares": _shares,
    "texts": _texts,
    "guideline": _guideline,
    "meanings": _meanings,
    "noise": _noise,
    "copies": _copies,
}
"""In the order in which they act."""


def draw_target(setting: Setting, plants: Mapping[str, Plant], size: int, random: np.random.Generator) -> pd.DataFrame:
    """Only a very large draw repeats rows, so a real one may be short."""
    none, pool = Plant(""), setting.pool
    texts = plants.get("texts", none)
    own = np.bincount(pool.label[pool.is_new], minlength=setting.classes) / pool.is_new.sum()
    mix = np.array(
        [(1 - texts.new_topic) * setting.shares, texts.new_topic * (own if texts.own_shares else setting.shares)]
    )
    mix[:, 1:] *= plants.get("shares", none).odds
    cells = [(is_new, label) for is_new in (False, True) for label in range(setting.classes)]
    members = [np.flatnonzero((pool.is_new == is_new) & (pool.label == label)) for is_new, label in cells]
    chances = mix.ravel() / mix.sum() * [len(rows) > 0 for rows in members]
    repeats = size > len(pool)
    if not repeats:
        size = int(min(size, *(len(rows) / chance for rows, chance in zip(members, chances, strict=True) if chance)))
    counts = zip(members, random.multinomial(size, chances / chances.sum()), strict=True)
    drawn = [random.choice(rows, n if repeats else min(n, len(rows)), repeats) for rows, n in counts]
    target = pool.iloc[random.permutation(np.concatenate(drawn))].reset_index(drop=True)
    for cause in PLANTS:
        if relabel := plants.get(cause, none).relabel:
            target = relabel(target, random)
    copies = int(plants.get("copies", none).copies * len(target))
    return pd.concat([target[copies:], setting.train.sample(copies, replace=repeats, random_state=random)])


def true_costs(setting: Setting, plants: Mapping[str, Plant]) -> dict[str, float]:
    """Each cause's cost alone and its cost beside the others, averaged."""

    @cache
    def score(causes: frozenset[str]) -> float:
        rows = draw_target(setting, {cause: plants[cause] for cause in causes}, _TRUTH_ROWS, np.random.default_rng(0))
        return macro_f1_of(rows.label.to_numpy(), rows.predicted.to_numpy(), setting.classes)

    none, every = frozenset[str](), frozenset(plants)
    return {c: (score(none) - score(none | {c}) + score(every - {c}) - score(every)) / 2 for c in plants}
