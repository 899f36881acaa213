"""The core against scikit-learn, on ordinary and on awkward data."""

import numpy as np

from spatial_outliers import core

from .measuring import fastest, show
from .shapes import clustered

MILLION = 1_000_000
AWKWARD_LAYOUTS = ("stack", "rounded", "lattice", "lines", "degrees", "volume")


def scikit_learn(**options):
    from sklearn.neighbors import LocalOutlierFactor  # here, to keep it out of our memory figures

    return LocalOutlierFactor(**options)


def their_fit():
    points = clustered(MILLION)
    model = scikit_learn(n_neighbors=20, n_jobs=-1)
    return lambda: model.fit(points)


def laid_out(layout, count):
    points = clustered(count)
    rng = np.random.default_rng(0)
    if layout == "stack":
        points[: count * 3 // 10] = points[0]
    elif layout == "rounded":
        points = points.round(-2)
    elif layout == "lattice":
        points = rng.permutation(np.indices((count // 1000, 1000), float).reshape(2, -1).T)
    elif layout == "lines":
        starts, ends = points[:200].reshape(2, 100, 2)[:, rng.integers(100, size=count)]
        points = starts + (ends - starts) * rng.random((count, 1))
    elif layout == "degrees":
        points = points / 10_000 + (5, 42)
    elif layout == "volume":
        points = rng.normal(size=(count, 3))
    return points


def our_fit(layout="clustered", count=MILLION, neighbors=20):
    points = laid_out(layout, count)
    ellipsoid = core.WGS84 if layout == "degrees" else None

    def fit():
        result = core.local_outliers(points, neighbors, ellipsoid=ellipsoid, coincident="locations")
        return result.inlier_distances  # the plugin always asks for them

    return fit


def their_groups():
    groups = np.split(clustered(MILLION), 5000)
    model = scikit_learn(n_neighbors=10)
    return lambda: [model.fit(points) for points in groups]


def our_groups(percent):
    points = clustered(MILLION)
    labels = np.random.default_rng(0).permutation(MILLION) % 5000
    return lambda: core.outliers_by_group(core.LocalDetector(10, percent), points, labels)


def million():
    jobs = {"theirs": (their_fit,), "ours": (our_fit,), "search": (our_fit, "clustered", MILLION, None)}
    theirs, ours, search = fastest(jobs).values()
    show("k = 20: scikit-learn / ours", theirs.seconds, ours.seconds, "at least 3")
    show("k = 20: our peak memory / scikit-learn's", ours.gigabytes, theirs.gigabytes, "at most 0.5", "GB")
    show("one scikit-learn fit / our whole search", theirs.seconds, search.seconds, "at least 1")


def layouts():
    costs = fastest({layout: (our_fit, layout) for layout in ("clustered", *AWKWARD_LAYOUTS)}, repeats=2)
    for layout in AWKWARD_LAYOUTS:
        show(f"k = 20: {layout} / clustered", costs[layout].seconds, costs["clustered"].seconds, "at most 2")


def groups():
    costs = fastest({"theirs": (their_groups,), "given": (our_groups, 5), "searched": (our_groups, None)})
    for name in ("given", "searched"):
        what = f"5,000 groups, percent {name}: scikit-learn / ours"
        show(what, costs["theirs"].seconds, costs[name].seconds, "at least 2")


def ten_million():
    jobs = {count: (our_fit, "clustered", count * MILLION, None) for count in (1, 10)}
    one, ten = fastest(jobs, repeats=1).values()
    show("the search: 10 million / 1 million", ten.seconds, one.seconds, "at most 13")
    print(f"peak memory at 10 million: {ten.gigabytes:.2f} GB (target under 4)")
