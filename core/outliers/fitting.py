"""From coordinates to a fit, for one group or for thousands."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from functools import cache, partial
from itertools import groupby
from typing import Any

import numpy as np

from .. import progress
from ..errors import TooFewError, TooLargeError
from ..limits import MAX_POINTS_TIMES_NEIGHBORS
from ..neighbors.index import NeighborIndex
from ..neighbors.locations import Locations, distinct_locations_of_each
from ..neighbors.shape_index import index_of, locations_of
from ..space.geodesy import Ellipsoid, cartesian
from ..space.shapes import Shapes
from .cutoff import Rule
from .detectors import Detector
from .fit import Fit

# Points times neighbours. A larger group gets all cores; smaller ones go to one core in batches of this size.
BATCH_ENTRIES = 300_000
# What a group costs however small it is, in the same measure.
GROUP_OVERHEAD = 1000


def largest_k(detector: Detector, points: int) -> int:
    """The largest k that the detector would try. Refuses a job that is too large."""
    k = max(detector.rule(points).ks)
    if points * k > MAX_POINTS_TIMES_NEIGHBORS:
        raise TooLargeError(points, k, MAX_POINTS_TIMES_NEIGHBORS)
    return k


def fit_groups(
    detector: Detector,
    coordinates: np.ndarray,
    groups: Mapping[Any, np.ndarray],
    ellipsoid: Ellipsoid | None,
    as_reference: bool = False,
) -> dict[Any, Fit | TooFewError]:
    """Fit the rows of each group on their own. A group that is too small gives its error in place of a fit."""
    k_for = cache(partial(largest_k, detector))  # many groups have the same size
    costs = {label: len(rows) * (k_for(len(rows)) + 2) + GROUP_OVERHEAD for label, rows in groups.items()}
    large = {label: cost for label, cost in costs.items() if cost >= BATCH_ENTRIES}
    small = {label: cost for label, cost in costs.items() if cost < BATCH_ENTRIES}

    def fit(batch: list[Any]) -> dict[Any, Fit | TooFewError]:
        with progress.share(0.06):
            located = _locate([groups[label] for label in batch], coordinates, ellipsoid)
        return _fit_batch(detector, dict(zip(batch, located)), coordinates.shape[1], ellipsoid, as_reference)

    outcomes: dict[Any, Fit | TooFewError] = {}
    with progress.share(sum(large.values()) / (sum(costs.values()) or 1)):
        for label in progress.steps(list(large), large.values()):
            outcomes |= fit([label])
    for of_batch in progress.parallel(fit, _batches(small)):
        outcomes |= of_batch
    return {label: outcomes[label] for label in groups}


def fit_groups_of_shapes(
    detector: Detector,
    shapes: Shapes,
    groups: Mapping[Any, np.ndarray],
    ellipsoid: Ellipsoid | None,
    as_reference: bool,
) -> dict[Any, Fit | TooFewError]:
    """Like `fit_groups`, but one group at a time: a few shapes may have millions of vertices."""
    outcomes: dict[Any, Fit | TooFewError] = {}
    for label, rows in progress.steps(list(groups.items()), map(len, groups.values())):
        largest_k(detector, len(rows))
        with progress.share(0.06):
            locations = locations_of(shapes.take(rows), ellipsoid)
        outcomes |= _fit_batch(detector, {label: locations}, 2, ellipsoid, as_reference)
    return outcomes


def _fit_batch(
    detector: Detector, groups: dict[Any, Locations], dimensions: int, ellipsoid: Ellipsoid | None, as_reference: bool
) -> dict[Any, Fit | TooFewError]:
    """Groups with the same rule are scored together, which is far faster than one by one."""
    outcomes: dict[Any, Fit | TooFewError] = {}
    coincident: dict[Any, str] = {}
    indexes_by_rule: dict[Rule, dict[Any, NeighborIndex]] = defaultdict(dict)
    rule_for = cache(detector.rule)
    for label, locations in groups.items():
        try:
            coincident[label] = detector.counting(len(locations.of_point), len(locations), as_reference)
        except TooFewError as error:
            outcomes[label] = error.with_traceback(None)
            continue
        counts_once = coincident[label] == "locations"
        weights = np.ones(len(locations), np.uint8) if counts_once else locations.counts.astype(float)
        index = index_of(locations, weights, ellipsoid)
        indexes_by_rule[rule_for(index.total)][label] = index

    for rule, indexes in indexes_by_rule.items():
        with progress.share(0.95):
            models_by_group = detector.fit(list(indexes.values()), rule.ks)
        for label, models in zip(indexes, models_by_group):
            cutoff = rule.find_cutoff(models)
            fit = Fit(groups[label], models[cutoff.k], cutoff, dimensions, coincident[label], detector.min_distance)
            outcomes[label] = fit.as_reference() if as_reference else fit
    return outcomes


def _locate(groups: list[np.ndarray], coordinates: np.ndarray, ellipsoid: Ellipsoid | None) -> list[Locations]:
    """The distinct locations of each group of rows."""
    found = []
    for size, of_size in groupby(groups, len):
        rows = np.array(list(of_size))
        with progress.share(0.2):
            points = cartesian(coordinates.take(rows.ravel(), axis=0), ellipsoid)
        found += distinct_locations_of_each(points.reshape(len(rows), size, points.shape[1]))
    return found


def _batches(costs: dict[Any, int]) -> list[list[Any]]:
    """Groups of similar size share a batch, because they tend to try the same values of k."""
    batches: dict[int, list[Any]] = {}
    total = 0
    for label in sorted(costs, key=costs.__getitem__):
        batches.setdefault(total // BATCH_ENTRIES, []).append(label)
        total += costs[label]
    return list(batches.values())
