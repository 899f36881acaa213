"""From coordinates to a result, for one set of points or for thousands of groups."""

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
from ..space.geodesy import Ellipsoid, cartesian
from .detectors import Detector
from .fit import Fit

# Points times neighbours. A larger group gets all cores; smaller ones go to one core in batches of this size.
BATCH_ENTRIES = 300_000
# What a group costs however small it is, in the same measure.
GROUP_OVERHEAD = 1000


def largest_k(detector: Detector, points: int) -> int:
    """Refuses a job that is too large."""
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
    """Analyse the rows of each group on their own. One that is too small gives its error in place of a result."""
    outcomes: dict[Any, Fit | TooFewError] = {}
    rule_for, k_for = cache(detector.rule), cache(partial(largest_k, detector))  # many groups have the same size

    def fit(batch: list[Any]) -> None:
        located, alike = {}, defaultdict(list)
        with progress.share(0.06):
            found = _locate([groups[label] for label in batch], coordinates, ellipsoid)
        for label, locations in zip(batch, found):
            try:
                coincident = detector.counting(len(groups[label]), len(locations), as_reference)
            except TooFewError as error:
                outcomes[label] = error.with_traceback(None)
                continue
            weights = np.ones(len(locations), np.uint8) if coincident == "locations" else locations.counts.astype(float)
            index = NeighborIndex(locations.coordinates, weights, locations.tolerance, ellipsoid)
            located[label] = locations, index, coincident
            alike[rule_for(index.total)].append(label)
        for rule, labels in alike.items():
            with progress.share(0.95):
                fitted = detector.fit([located[label][1] for label in labels], rule.ks)
            for label, models in zip(labels, fitted):
                (locations, _, coincident), cutoff = located[label], rule.decide(models)
                result = Fit(
                    locations, models[cutoff.k], cutoff, coordinates.shape[1], coincident, detector.min_distance
                )
                outcomes[label] = result.as_reference() if as_reference else result

    costs = {label: len(rows) * (k_for(len(rows)) + 2) + GROUP_OVERHEAD for label, rows in groups.items()}
    large = {label: cost for label, cost in costs.items() if cost >= BATCH_ENTRIES}
    with progress.share(sum(large.values()) / (sum(costs.values()) or 1)):
        for label in progress.steps(list(large), large.values()):
            fit([label])
    progress.parallel(fit, _batches({label: cost for label, cost in costs.items() if label not in large}))
    return {label: outcomes[label] for label in groups}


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
