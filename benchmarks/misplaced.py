"""Misplaced records, by their coordinates alone, beside CoordinateCleaner's rule: accuracy, fixes and speed."""

import itertools
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

from spatial_outliers.core import WGS84, local_outliers
from spatial_outliers.core.misplaced import Background, Cause, MisplacedDetector, find_misplaced
from spatial_outliers.core.records import Records
from spatial_outliers.core.space.metric import Crs

from . import misplaced_sets as sets
from .accuracy import f1, row
from .measuring import fastest, show
from .shapes import clustered

SEEDS = range(3)


def find(points, sensitivity="medium"):
    crs = Crs("degrees", "wkt", ellipsoid=WGS84) if points.in_degrees else Crs()
    labels = tuple(range(points.groups.max() + 1))
    layer = Records.of(points.xy, crs=crs, groups=points.groups, labels=labels, grouped_by="group")
    return find_misplaced(
        MisplacedDetector(sensitivity), layer, "automatic", lambda xy, source, target: xy, Background()
    )


def coordinate_cleaner(points):
    """A location's mean distance to the others of its group is above Q3 + 5 IQR; in groups of seven or more."""
    flagged = np.zeros(len(points.xy), bool)
    for group in np.unique(points.groups):
        locations, of_row = np.unique(points.xy[points.groups == group], axis=0, return_inverse=True)
        if len(locations) >= 7:
            positions = points.cartesian(locations)
            blocks = (cdist(block, positions) for block in np.array_split(positions, 1 + len(positions) // 500))
            means = np.concatenate([(WGS84.ground_distance(b) if points.in_degrees else b).mean(1) for b in blocks])
            first, third = np.percentile(means, [25, 75])
            flagged[points.groups == group] = (means > third + 5 * (third - first))[of_row.ravel()]
    return flagged


METHODS = {
    "low": lambda points: find(points, "low").is_outlier,
    "medium": lambda points: find(points).is_outlier,
    "high": lambda points: find(points, "high").is_outlier,
    "Q3 + 5 IQR": coordinate_cleaner,
}


def scored_f1(flagged, points):
    return f1(flagged & (points.errors != sets.UNCLEAR), points.errors == 1)


def table(title, named_sets, measure, style):
    """Sets of one name are averaged."""
    print()
    row(title, METHODS, "")
    values = {}
    for name, points in named_sets:
        values.setdefault(name, []).append([measure(flag(points), points) for flag in METHODS.values()])
    means = [np.mean(each, axis=0) for each in values.values()]
    for name, mean in zip([*values, "mean"], [*means, np.mean(means, axis=0)]):
        row(name, mean, style)


def fixes(named_sets):
    print()
    row("Planted slips", ["detached", "put right", "fixes offered", "right"], "")
    totals = np.zeros(4, int)
    for name, points in named_sets:
        counts = np.zeros(4, int)
        for seed, cause in itertools.product(SEEDS, sets.SLIPS):
            spoilt, detached = sets.with_slips(points, cause, np.random.default_rng(seed))
            found = find(spoilt)
            is_offered = ~np.isnan(found.fixes[:, 0])
            is_right = np.isclose(found.fixes, points.xy, rtol=1e-9, atol=0).all(axis=1)
            put_right = (is_right & (found.causes == Cause[cause.upper()]))[detached]
            counts += len(detached), put_right.sum(), is_offered.sum(), is_right.sum()
        row(name, counts, "d")
        totals += counts
    print(f"{totals[1] / totals[0]:.1%} put right; {totals[3] / totals[2]:.1%} of the fixes offered are right")


def accuracy(folder=None):
    rng = np.random.default_rng(0)
    clean = list(sets.clean_sets(rng))
    table("F1, planted", [(name, sets.with_errors(each, rng)) for name, each in clean for _ in SEEDS], scored_f1, ".2f")
    table("Flagged, none planted", clean, lambda flagged, _: flagged.mean(), ".3%")
    fixes(clean)
    if folder:
        errors, clean = (list(sets.read_folder(Path(folder) / part)) for part in ("errors", "clean"))
        table("F1, real errors", errors, scored_f1, ".2f")
        table("Flagged, real and clean", clean, lambda flagged, _: flagged.mean(), ".3%")
        fixes(clean)


def million(layout, local=False):
    xy = clustered(1_000_000) / 10_000 + (15, 42)
    if local:
        return lambda: local_outliers(xy, 20, ellipsoid=WGS84)
    labels = np.floor(xy * {"64 groups": 0.7, "7,308 groups": 10}.get(layout, 0)) @ [1, 1e4]
    if layout != "clean":
        xy[:5000, 0] *= -1
        xy[5000:10_000] = np.random.default_rng(0).uniform(-80, 80, (5000, 2))
    points = sets.PointSet.clean(xy, labels)
    return lambda: find(points)


def speed():
    layouts = ("clean", "1 % errors", "64 groups", "7,308 groups")
    costs = fastest({"local": (million, "clean", True)} | {layout: (million, layout) for layout in layouts})
    for layout in layouts:
        what = f"{layout} ({costs[layout].gigabytes:.2f} GB) / local outliers"
        show(what, costs[layout].seconds, costs["local"].seconds, "2")
