"""The functions for Python users. docs/python.md describes their arguments."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .checks import as_coordinates
from .detectors import Detector, GlobalDetector, LocalDetector
from .errors import InvalidArgumentError, TooFewError
from .fit import Fit
from .fitting import fit_groups
from .neighbors.geodesy import Ellipsoid
from .points import rows_by_label
from .progress import Progress, reporting

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def local_outliers(
    points: ArrayLike,
    neighbors: int | None = None,
    percent: float | None = None,
    *,
    threshold: float | None = None,
    search: str = "recommended",
    coincident: str = "locations",
    min_distance: float = 0.0,
    ellipsoid: Ellipsoid | None = None,
    progress: Progress | None = None,
    workers: int | None = None,
) -> Fit:
    """Find the points that are isolated for their surroundings, by the local outlier factor.

    Whichever of `neighbors` and `percent` (or `threshold`) is left out is searched for. With an
    `ellipsoid`, such as WGS84, the points are longitude, latitude and optionally height. A point
    that is nearer than `min_distance` to an inlier is not flagged, whatever its score.
    """
    detector = LocalDetector(neighbors, percent, threshold, search, coincident, ellipsoid, min_distance)
    return _detect(detector, points, progress, workers)


def global_outliers(
    points: ArrayLike,
    neighbors: int = 1,
    percent: float | None = None,
    *,
    threshold: float | None = None,
    sensitivity: str = "medium",
    coincident: str = "locations",
    ellipsoid: Ellipsoid | None = None,
    progress: Progress | None = None,
    workers: int | None = None,
) -> Fit:
    """Find the points that are far from everything, by the distance to their k-th neighbour.

    A `percent` or a `threshold` replaces the `sensitivity`. With an `ellipsoid`, such as WGS84,
    the points are longitude, latitude and optionally height, and distances are in metres.
    """
    detector = GlobalDetector(neighbors, percent, threshold, sensitivity, coincident, ellipsoid)
    return _detect(detector, points, progress, workers)


def outliers_by_group(
    detector: Detector,
    points: ArrayLike,
    labels: ArrayLike,
    *,
    progress: Progress | None = None,
    workers: int | None = None,
) -> dict[Any, Fit | TooFewError]:
    """Analyse the points of each label. A group that is too small gives its error in place of a result."""
    coordinates, labels = as_coordinates(points, detector.ellipsoid), np.asarray(labels)
    if labels.shape != coordinates.shape[:1]:
        raise InvalidArgumentError(f"Give one label per point, not {labels.size} for the shape {coordinates.shape}.")
    try:
        groups = rows_by_label(labels)
    except TypeError as error:
        raise InvalidArgumentError("Labels must be all text or all numbers. Give missing ones a label too.") from error
    with reporting(progress, workers):
        return fit_groups(detector, coordinates, groups, detector.ellipsoid)


def _detect(detector: Detector, points: ArrayLike, progress: Progress | None, workers: int | None) -> Fit:
    coordinates = as_coordinates(points, detector.ellipsoid)
    with reporting(progress, workers):
        outcome = fit_groups(detector, coordinates, {None: np.arange(len(coordinates))}, detector.ellipsoid)[None]
        if isinstance(outcome, TooFewError):
            raise outcome
    return outcome
