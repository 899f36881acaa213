"""F1 of both searches and of scikit-learn's fixed setting (k = 20, LOF > 1.5), on generated sets."""

import warnings
from collections import defaultdict

import numpy as np
from sklearn.neighbors import LocalOutlierFactor

from spatial_outliers.core import local_outliers

from . import shapes

SEEDS = range(4)
HELD_OUT_SEEDS = range(100, 104)
METHODS = {
    "recommended": lambda points: local_outliers(points).is_outlier,
    "as published": lambda points: local_outliers(points, search="published").is_outlier,
    "scikit-learn": lambda points: LocalOutlierFactor().fit_predict(points) == -1,
}


def f1(flagged, truth):
    return 2 * (flagged & truth).sum() / (flagged.sum() + truth.sum())


def row(name, values, style):
    print(f"{name:28}", *(f"{value:>14{style}}" for value in values))


def compare(title, seeds, *family):
    scores = defaultdict(list)
    for seed in seeds:
        for shape, points, truth in shapes.labelled_sets(seed, *family):
            scores[shape].append([f1(flag(points), truth) for flag in METHODS.values()])
    everything = np.concatenate(list(scores.values()))
    row(title, METHODS, "")
    for shape, values in scores.items():
        row(shape, np.mean(values, axis=0), ".2f")
    row(f"all {len(everything)} sets", everything.mean(axis=0), ".3f")
    row("worst set", everything.min(axis=0), ".2f")
    row("sets below 0.4", (everything < 0.4).sum(axis=0), "d")
    print()


def run():
    warnings.filterwarnings("ignore", "Duplicate values")
    compare("Mean F1, tuning shapes", SEEDS, shapes.SHAPES, shapes.SIZES)
    compare("Mean F1, more tuning shapes", SEEDS, shapes.MORE_SHAPES + shapes.FURTHER_SHAPES, shapes.MORE_SIZES)
    compare("Mean F1, held-out shapes", HELD_OUT_SEEDS, shapes.HELD_OUT_SHAPES, shapes.MORE_SIZES)

    print("Share flagged among 3,000 points with no strays, mean of 20 sets")
    rng = np.random.default_rng(0)
    for name, draw in {
        "uniform": lambda rng, count: rng.random((count, 2)),
        "towns": shapes.towns,
        "roads": shapes.roads,
    }.items():
        sets = [draw(rng, 3000) for _ in range(20)]
        row(name, [np.mean([flag(points).mean() for points in sets]) for flag in METHODS.values()], ".2%")
