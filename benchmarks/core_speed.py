"""The core against scikit-learn, against version 1.0.0, and against itself on awkward data."""

import numpy as np

from .measuring import core_from, fastest, released, show
from .shapes import clustered

MILLION = 1_000_000
AWKWARD_LAYOUTS = ("stack", "rounded", "lattice", "lines", "degrees", "volume")


def scikit_learn(**options):
    from sklearn.neighbors import LocalOutlierFactor  # here, to keep it out of our memory figures

    return LocalOutlierFactor(**options)


def their_fit():
    points, model = clustered(MILLION), scikit_learn(n_neighbors=20, n_jobs=-1)
    return lambda: model.fit(points)


def laid_out(layout, count):
    points, rng = clustered(count), np.random.default_rng(0)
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


def our_fit(layout="clustered", count=MILLION, neighbors=20, release=None):
    core, points = core_from(release), laid_out(layout, count)
    ellipsoid = core.WGS84 if layout == "degrees" else None

    def fit():
        result = core.local_outliers(points, neighbors, ellipsoid=ellipsoid, coincident="locations")
        return release or result.inlier_distances  # the plugin always asks for them; 1.0.0 had none

    return fit


def our_cells(release=None):
    """A million cells, in the order that a raster's are scored in."""
    result = core_from(release).local_outliers(clustered(100_000), 20)
    down, across, row, column = np.indices((250, 250, 4, 4)).reshape(4, -1)
    centres = np.column_stack([4 * across + column, 4 * down + row]) * 50.0 + 25_000
    return lambda: result.score(centres)


def their_groups():
    groups, model = np.split(clustered(MILLION), 5000), scikit_learn(n_neighbors=10)
    return lambda: [model.fit(points) for points in groups]


def our_groups(count, size, neighbors=None, percent=None, release=None):
    core, points = core_from(release), clustered(count * size)
    labels = np.random.default_rng(0).permutation(len(points)) % count
    return lambda: core.outliers_by_group(core.LocalDetector(neighbors, percent), points, labels)


def beside_release(prepare, *arguments, repeats=3):
    """The costs of version 1.0.0 and of this clone. `prepare` takes the release's folder after the arguments."""
    with released() as folder:
        costs = fastest({"then": (prepare, *arguments, folder), "now": (prepare, *arguments)}, repeats)
    return costs["then"], costs["now"]


def million():
    layouts = {"stack": "at most 1.5", "lattice": "at most 2", "degrees": "at most 1.5"}
    with released() as folder:
        costs = fastest(
            {
                "theirs": (their_fit,),
                "ours": (our_fit,),
                "ours then": (our_fit, "clustered", MILLION, 20, folder),
                "search": (our_fit, "clustered", MILLION, None),
                "search then": (our_fit, "clustered", MILLION, None, folder),
                **{layout: (our_fit, layout) for layout in layouts},
            }
        )
    theirs, ours, search = costs["theirs"], costs["ours"], costs["search"]
    show("k = 20: scikit-learn / ours", theirs.seconds, ours.seconds, "at least 3.4")
    show("k = 20: 1.0.0 / ours", costs["ours then"].seconds, ours.seconds, "at least 1")
    show("k = 20: our peak memory / scikit-learn's", ours.gigabytes, theirs.gigabytes, "at most 0.5", "GB")
    show("one scikit-learn fit / our whole search", theirs.seconds, search.seconds, "at least 1")
    show("the search: 1.0.0 / ours", costs["search then"].seconds, search.seconds, "at least 1.3")
    for layout, target in layouts.items():
        show(f"{layout} / clustered", costs[layout].seconds, ours.seconds, target)


def shapes():
    for layout in AWKWARD_LAYOUTS:
        for name, neighbors in {"k = 20": 20, "the search": None}.items():
            then, now = beside_release(our_fit, layout, MILLION, neighbors, repeats=2)
            show(f"{layout}, {name}: 1.0.0 / ours", then.seconds, now.seconds, "at least 0.9")
    then, now = beside_release(our_cells)
    show("a million raster cells: 1.0.0 / ours", then.seconds, now.seconds, "at least 1")


def groups():
    costs = fastest(
        {"theirs": (their_groups,), "given": (our_groups, 5000, 200, 10, 5), "searched": (our_groups, 5000, 200, 10)}
    )
    for name in ("given", "searched"):
        show(
            f"5,000 groups, percent {name}: scikit-learn / ours",
            costs["theirs"].seconds,
            costs[name].seconds,
            "at least 2",
        )
    then, now = beside_release(our_groups, 10_000, 50, None, None)
    show("10,000 groups of 50, the search: 1.0.0 / ours", then.seconds, now.seconds, "at least 2")


def ten_million():
    costs = fastest({"one": (our_fit,), "ten": (our_fit, "clustered", 10 * MILLION)}, repeats=2)
    show("10 million / 1 million", costs["ten"].seconds, costs["one"].seconds, "at most 13")
    print(f"peak memory at 10 million: {costs['ten'].gigabytes:.2f} GB (target under 4)")
    then, now = beside_release(our_fit, "clustered", 10 * MILLION, None, repeats=1)
    show("10 million, the search: 1.0.0 / ours", then.seconds, now.seconds, "at least 1.3")
    show("its peak memory: ours / 1.0.0's", now.gigabytes, then.gigabytes, "about 3 GB", "GB")
