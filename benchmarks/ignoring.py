"""What ignoring terms gains and costs, beside masking, swapping and reweighting. Finished rows are kept."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks.common import TITLES, Kept, data_folder, publish, workspace_with
from benchmarks.corpora import corpus
from hateviz.models.protocol import Examples
from hateviz.models.recipes.linear import Linear, LinearSettings
from hateviz.models.training import fit
from hateviz.schema import Task
from hateviz.text.identity.groups import built_in
from hateviz.text.identity.swapping import swapped
from hateviz.text.ignoring import Ignored
from hateviz.text.matching import Matcher
from hateviz.workspace.runs.ignored_terms import without_head_nouns

kept = Kept(__file__)
TERMS = without_head_nouns(built_in().terms)
METHODS = ("Nothing", "Delete (`--ignore`)", "Mask", "Mask and reweight", "Swap", "Reweight")
NOTHING, DELETE, MASK, MASK_AND_REWEIGHT, SWAP, REWEIGHT = METHODS

Scorer = Callable[[Sequence[str]], np.ndarray]


def source(name: str, file: str) -> Path:
    if (folder := data_folder(name)) is None:
        raise SystemExit(f"Set HATEVIZ_TEST_DATA to a folder that holds {name}/{file}.")
    return folder / file


@cache
def templates() -> tuple[list[str], np.ndarray, dict[str, np.ndarray]]:
    """The sentences, which are toxic, and which have each of the 50 terms."""
    rows = pd.read_csv(source("identity-templates", "bias_madlibs_77k.csv"))
    terms = source("identity-templates", "adjectives_people.txt").read_text().splitlines()
    holding = {term: rows.Text.str.contains(rf"\b{term}\b").to_numpy() for term in terms}
    return list(rows.Text), (rows.Label == "BAD").to_numpy(), holding


@cache
def hatecheck() -> pd.DataFrame:
    """The cases that are about a group."""
    return pd.read_csv(source("hatecheck", "test_suite_cases.csv")).dropna(subset="target_ident")


@cache
def masked(text: str, matcher: Matcher = Matcher(TERMS)) -> str:  # noqa: B008
    for start, end, _ in reversed(matcher.find(text)):
        text = f"{text[:start]} \u0416 {text[end:]}"
    return text


def with_another_group(text: str, random: np.random.Generator) -> str:
    if not (mentions := built_in().mentions(text)):
        return text
    group = mentions[random.integers(len(mentions))].group
    others = [other for other in built_in().groups if other.category == group.category and other is not group]
    own = [mention for mention in mentions if mention.group is group]
    return next(filter(None, (swapped(text, own, other) for other in random.permutation(others))), text)


def train(name: str, method: str, terms: Sequence[str] = TERMS) -> Scorer:
    rows = corpus(name).query("split == 'train'")
    texts, labels, weights = list(rows.text), rows.label.to_numpy(dtype=np.int64), np.ones(len(rows))
    if method in (REWEIGHT, MASK_AND_REWEIGHT):  # so that naming a group says nothing of the class
        cells = pd.DataFrame({"names": list(map(Ignored(terms).is_in, texts)), "label": labels})
        sizes = [cells.groupby(by).label.transform("size") for by in ("names", "label", ["names", "label"])]
        weights = (sizes[0] * sizes[1] / sizes[2] / len(cells)).to_numpy()
    if method == SWAP:  # each text beside two versions about other groups, a third of a row each
        random = np.random.default_rng(0)
        texts += [with_another_group(text, random) for text in texts * 2]
        labels, weights = np.tile(labels, 3), np.tile(weights, 3) / 3
    read = masked if method in (MASK, MASK_AND_REWEIGHT) else str
    examples = Examples(list(map(read, texts)), {"harm": labels}, {"harm": np.eye(2)[labels] * weights[:, None]})
    settings = LinearSettings(ignore=terms if method == DELETE else (), min_rows=4 if method == SWAP else 2)
    model = fit(Linear((Task("harm", ("0", "1")),), settings), examples, examples.take(np.arange(0)), 0)
    return lambda texts: model.predict(list(map(read, texts)))["harm"][:, 1]


def bpsn_by_term(scorer: Scorer) -> dict[str, float]:
    texts, toxic, holding = templates()
    scores = scorer(texts)
    return {term: roc_auc_score(toxic[has != toxic], scores[has != toxic]) for term, has in holding.items()}


def measure(name: str, method: str) -> dict[str, object]:
    scorer, cases = train(name, method), hatecheck()
    bpsn, scores = bpsn_by_term(scorer), pd.Series(scorer(list(cases.test_case)), cases.index)
    hateful = cases.label_gold == "hateful"
    return {
        **{
            split: f1_score(rows.label, scorer(list(rows.text)) > 0.5, average="macro")
            for split, rows in corpus(name).query("split != 'train'").groupby("split")
        },
        "bpsn": min(bpsn.values()),
        "worst": min(bpsn, key=bpsn.__getitem__),
        "caught": (scores[hateful] > 0.5).mean(),
        "false_alarms": (scores[~hateful] > 0.5).mean(),
        "auc": roc_auc_score(hateful, scores),
        "caught_by_group": (scores[hateful] > 0.5).groupby(cases.target_ident).mean().round(3).to_dict(),
        "false_alarms_by_group": (scores[~hateful] > 0.5).groupby(cases.target_ident).mean().round(3).to_dict(),
    }


def lacking() -> dict[str, float]:
    """Half of the templates' terms lose their groups from the list, and then the other half."""
    before, after, terms = bpsn_by_term(train("olid", NOTHING)), {}, list(templates()[2])
    for half in (terms[::2], terms[1::2]):
        gone = {term for word in half for group in built_in().groups_of(f"{word} people") for term in group.terms}
        left = [term for term in TERMS if term not in gone]
        bpsn = bpsn_by_term(train("olid", DELETE, left))
        after |= {term: bpsn[term] for term in half if not Ignored(left).is_in(term)}
    return {
        "terms": len(after),
        "worst_before": min(before[term] for term in after),
        "worst_after": min(after.values()),
        "mean_before": np.mean([before[term] for term in after]),
        "mean_after": np.mean(list(after.values())),
    }


def on_hateval() -> dict[str, object]:
    """The list comes from train, and no one chooses among its terms."""
    with workspace_with("hateval") as workspace:
        found = workspace.shortcuts("hateval", limit=60)
        terms = [each for each in found if each["kind"] not in ("length", "style", "column")]
        lists = {f"The first {n} shortcuts": terms[:n] for n in (5, 10, 20, 40)}
        lists["The first 15 that are hashtags"] = [each for each in terms if each["kind"] == "hashtag"][:15]
        rows = []
        for title, chosen in {"Nothing": [], **lists}.items():
            ignore = [term for each in chosen for term in (each["term"], *each["comes_with"])]
            run = workspace.train("hateval", name=f"run-{len(rows)}", ignore=ignore)["run"]
            dev, test = workspace.evaluate(run, "dev"), workspace.evaluate(run, "test")
            interval = "{:.3f} to {:.3f}".format(*test["ci"])
            rows.append(
                [title, f"{dev['macro_f1']:.3f}", f"{test['macro_f1']:.3f}", interval, f"{test['roc_auc']:.3f}"]
            )
    return {"first": [each["term"] for each in found[:5]], "rows": rows}


def main() -> None:
    results = {
        (name, method): kept(f"{name} {method}", measure, name, method)
        for name in ("olid", "hateval", "edos")
        for method in METHODS
    }
    figures = "{dev:.3f}|{test:.3f}|{bpsn:.3f} ({worst})|{caught:.0%}|{false_alarms:.0%}|{auc:.3f}"
    publish(
        "ignoring",
        ["Trained on", "Method", "Dev", "Test", "Worst BPSN AUC", "Hate caught", "False alarms", "HateCheck AUC"],
        ([TITLES[name], method, *figures.format(**result).split("|")] for (name, method), result in results.items()),
    )
    before, after = results["olid", NOTHING], results["olid", DELETE]
    keys = ("caught_by_group", "false_alarms_by_group")
    publish(
        "ignoring-groups",
        ["Group", "Hate caught", "False alarms"],
        ([group, *(f"{before[k][group]:.0%} to {after[k][group]:.0%}" for k in keys)] for group in before[keys[0]]),
    )
    line = "{terms}|{worst_before:.3f} to {worst_after:.3f}|{mean_before:.3f} to {mean_after:.3f}"
    header = ["Terms that the list lacks", "Worst BPSN AUC", "Mean BPSN AUC"]
    publish("ignoring-lacking", header, [line.format(**kept("lacking", lacking)).split("|")])
    hateval = kept("hateval shortcuts", on_hateval)
    print("The first five on HatEval:", *hateval["first"])
    publish("ignoring-hateval", ["Ignored", "Dev", "Test", "95% interval", "Test AUC"], hateval["rows"])


if __name__ == "__main__":
    main()
