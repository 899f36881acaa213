"""How little the local outliers of real files change when the rows change a little.

Overlap is the number of points that two runs both flag, divided by the number that either flags.
"""

import csv
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.neighbors import LocalOutlierFactor

from spatial_outliers.core import WGS84, local_outliers

from .accuracy import f1, row

DRAWS = 5
DROPPED = 0.02
JUMP = 3  # times as many flags in one run as in another
MAINLAND = (-125, 24), (-66, 50)  # the corners of the 48 contiguous states


def scikit_learn(points, ellipsoid):
    return LocalOutlierFactor().fit_predict(ellipsoid.geocentric(points) if ellipsoid else points) == -1


METHODS = {
    "recommended": lambda points, ellipsoid: local_outliers(points, ellipsoid=ellipsoid).is_outlier,
    "scikit-learn": scikit_learn,
}


class File(NamedTuple):
    name: str
    points: np.ndarray
    ellipsoid: object
    truth: object  # None unless the file has a column is_outlier


def read(path):
    """A CSV file with the columns lon and lat, or x and y."""
    with path.open(newline="", encoding="utf-8") as file:
        records = list(csv.DictReader(file))
    x, y = next(
        pair
        for pair in [("lon", "lat"), ("lng", "lat"), ("longitude", "latitude"), ("x", "y")]
        if pair[0] in records[0]
    )
    records = [record for record in records if record[x] and record[y]]
    points = np.array([(record[x], record[y]) for record in records], float)
    truth = np.array([record["is_outlier"] == "1" for record in records]) if "is_outlier" in records[0] else None
    return File(path.stem[:28], points, WGS84 if y != "y" else None, truth)


def overlap(one, other):
    either = (one | other).sum()
    return (one & other).sum() / either if either else 1.0


def after_dropping(flag, points, ellipsoid):
    """The mean overlap with runs that lack a few rows, whether the count ever jumps, and the share flagged."""
    rng = np.random.default_rng(0)
    flagged = flag(points, ellipsoid)
    overlaps = []
    counts = [flagged.sum()]
    for _ in range(DRAWS):
        kept = rng.random(len(points)) >= DROPPED
        again = flag(points[kept], ellipsoid)
        overlaps.append(overlap(flagged[kept], again))
        counts.append(again.sum())
    return np.mean(overlaps), max(counts) >= JUMP * max(min(counts), 1), flagged.mean()


def dropping(files):
    row(f"Overlap without {DROPPED:.0%} of rows", METHODS, "")
    measures = []
    for name, points, ellipsoid, _ in files:
        measures.append([after_dropping(flag, points, ellipsoid) for flag in METHODS.values()])
        row(name, [f"jumps {mean:.2f}" if jumps else f"{mean:.2f}" for mean, jumps, _ in measures[-1]], "")
    overlaps, jumps, shares = np.transpose(measures, (2, 0, 1))
    row(f"mean of {len(measures)} files", overlaps.mean(axis=0), ".3f")
    row("files that jump", jumps.sum(axis=0), ".0f")
    row("share flagged", shares.mean(axis=0), ".2%")


def mainland(files):
    """For files of the United States, whether far-off states change what is flagged on the mainland."""
    row("Overlap on the US mainland", METHODS, "")
    for name, points, ellipsoid, _ in files:
        is_inside = ((MAINLAND[0] < points) & (points < MAINLAND[1])).all(axis=1)
        if ellipsoid and 0.8 < is_inside.mean() < 1:
            pairs = [(flag(points, WGS84)[is_inside], flag(points[is_inside], WGS84)) for flag in METHODS.values()]
            row(name, [overlap(*pair) for pair in pairs], ".2f")


def labelled(files):
    row("F1, labelled noise", METHODS, "")
    scores = []
    for name, points, ellipsoid, truth in files:
        scores.append([f1(flag(points, ellipsoid), truth) for flag in METHODS.values()])
        row(name, scores[-1], ".2f")
    row("mean", np.mean(scores, axis=0), ".3f")


def run(folder):
    if not folder:
        print("This needs real files: give --real FOLDER.")
        return
    warnings.filterwarnings("ignore", "Duplicate values")
    files = [read(path) for path in sorted(Path(folder).rglob("*.csv"))]
    with_truth = [file for file in files if file.truth is not None]
    without = [file for file in files if file.truth is None]
    if without:
        dropping(without)
        print()
        mainland(without)
    if with_truth:
        print()
        labelled(with_truth)
