"""How often the intervals of chosen thresholds and of seeds hold the truth: `python -m benchmarks.coverage`."""

import itertools

import numpy as np
from scipy.special import ndtr

from hateviz.analysis import operating_points, seeds
from hateviz.errors import HatevizError

TARGETS = [("precision", 0.5, None), ("precision", 0.8, None), ("precision", 0.9, None), ("precision", 0.5, 0.005)]
TARGETS += [("recall", 0.8, None), ("recall", 0.95, None), ("false_alarms", 0.01, None), ("false_alarms", 0.001, None)]


def thresholds(rows, share, distance, lookalikes, target, trials, seed=0):
    """How many trials got a threshold, and in how many of those each interval held the true rate.

    Scores are normal, with the class `distance` above the rest. For each row of the class, `lookalikes` others score
    just as it does. Those cap precision, and a flat precision is where choosing flatters most.
    """
    random, (figure, aim, prevalence) = np.random.default_rng(seed), target
    alike, held = lookalikes * share / (1 - share), []
    for _ in range(trials):
        is_class = random.random(rows) < share
        scores = random.normal(size=rows) + distance * (is_class | (random.random(rows) < alike))
        curve = operating_points.curve(scores, is_class)
        try:
            cut = curve.log_odds[operating_points.choose(curve, figure, aim, prevalence)]
        except HatevizError:
            continue
        point = operating_points.measure(scores > cut, is_class, prevalence or share, chosen_here=True)
        recall = ndtr(distance - cut)
        alarms = alike * recall + (1 - alike) * ndtr(-cut)
        here, there = (p * recall / (p * recall + (1 - p) * alarms) for p in (share, prevalence or share))
        intervals = point["precision_ci"], point["recall_ci"], point["false_alarm_ci"], point["at_prevalence"]["ci"]
        truths = here, recall, alarms, there
        held.append([low <= truth <= high for truth, (low, high) in zip(truths, intervals, strict=True)])
    return len(held), np.sum(held, axis=0) if held else np.zeros(4)


def equal_recipes(rows, count, spread, trials, seed=0):
    """How often two recipes that are equally good are called different: as means of `count` seeds, and by one each."""
    random, called = np.random.default_rng(seed), []
    for _ in range(trials):
        labels, hardness = (random.random(rows) < 0.3).astype(int), random.normal(size=rows)
        skills = 1 + spread * random.normal(size=(2, count, 1))
        first, second = np.where(
            0.8 * hardness + 0.6 * random.normal(size=(2, count, rows)) < skills, labels, 1 - labels
        )
        results = [seeds.compare(labels, list(first[:n]), list(second[:n]), 2) for n in (count, 1)]
        called.append([result["p"] < 0.05 and not result["ci"][0] <= 0 <= result["ci"][1] for result in results])
    return np.mean(called, axis=0)


def main(trials=200):
    settings = list(itertools.product((1000, 5000), (0.01, 0.02, 0.05), (2, 3.5), (0, 0.2)))
    print("Target | answered | precision, recall, false alarms, at prevalence: held overall | in the worst setting")
    for target in TARGETS:
        results = [thresholds(*setting, target, trials) for setting in settings]
        answered = sum(count for count, _ in results)
        overall = sum(held for _, held in results) / answered
        worst = np.min([held / count for count, held in results if count >= trials / 4], axis=0)
        print(target, f"| {answered / trials / len(settings):.0%} |", overall.round(3), "|", worst.round(3))
    for count, spread in itertools.product((2, 3, 5), (0.02, 0.2)):
        print(
            f"{count} seeds, spread {spread}: false findings, and by one seed each",
            equal_recipes(1000, count, spread, trials),
        )


if __name__ == "__main__":
    main()
