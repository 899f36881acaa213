"""The functions for Python users."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from . import frames
from .errors import InvalidArgumentError, TooFewError
from .misplaced import MisplacedDetector, find_misplaced
from .outliers.detect import find_outliers, judge
from .outliers.fitting import Detector, Fit, GlobalDetector, LocalDetector, fit_groups
from .placement import Placement, place_groups
from .progress import Progress, reporting
from .records import Records, reason_texts
from .results import MisplacedResult, Result, SitesResult
from .siting.plan import plan_sites
from .space.geodesy import Ellipsoid
from .space.metric import Metric

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from shapely.geometry.base import BaseGeometry


def local_outliers(
    points: ArrayLike,
    neighbors: int | None = None,
    percent: float | None = None,
    *,
    threshold: float | None = None,
    search: str = "recommended",
    coincident: str = "locations",
    min_distance: float = 0.0,
    groups: ArrayLike | None = None,
    reference: ArrayLike | None = None,
    reference_groups: ArrayLike | None = None,
    use_z: bool = False,
    distances: str = "automatic",
    ellipsoid: Ellipsoid | None = None,
    progress: Progress | None = None,
    workers: int | None = None,
) -> Result:
    """Find the points that are isolated for their surroundings, by the local outlier factor (LOF).

    Args:
        points: A GeoDataFrame, a GeoSeries, or an (n, 2) or (n, 3) array. Rows without a place are not judged.
        neighbors: How many nearby points each point is compared with. None: searched.
        percent: Flag this share of the rows, at most 50. None: searched, unless there is a threshold.
        threshold: Flag every point whose LOF is above this, instead of a percent.
        search: "recommended", or "published" (Xu, Kakde and Chaudhuri, 2019), which always flags something.
        coincident: "locations" counts each location once, and "features" every point.
        min_distance: A point that is nearer than this to an inlier is not flagged. In metres if there is a CRS.
        groups: A label for each point, or the name of a column, or several names. Each group is judged apart.
        reference: Other points, which supply the neighbours and, unless there is a percent, the threshold.
            An array is in the CRS of `points`.
        reference_groups: The `groups` of the reference. None: its columns of the same names.
        use_z: Include the heights of geometries. The third column of an array always counts.
        distances: "planar", "ellipsoid", or "automatic": planar only where the CRS is true to scale.
        ellipsoid: For points without a CRS, such as WGS84: they are longitude, latitude and height. None: planar.
        progress: Called with the fraction done, on the calling thread. Raise from it to cancel.
        workers: The most threads to use. None or -1: all cores.

    Returns:
        A Result with a value for every row: `scores`, `is_outlier`, `ranks`, `notes`, or all in `to_frame()`.
    """
    detector = LocalDetector(neighbors, percent, threshold, search, coincident, ellipsoid, min_distance)
    with reporting(progress, workers):
        return _detect(detector, points, groups, reference, reference_groups, use_z, distances)


def global_outliers(
    points: ArrayLike,
    neighbors: int = 1,
    percent: float | None = None,
    *,
    threshold: float | None = None,
    sensitivity: str = "medium",
    coincident: str = "locations",
    groups: ArrayLike | None = None,
    reference: ArrayLike | None = None,
    reference_groups: ArrayLike | None = None,
    use_z: bool = False,
    distances: str = "automatic",
    ellipsoid: Ellipsoid | None = None,
    progress: Progress | None = None,
    workers: int | None = None,
) -> Result:
    """Find the points, lines or polygons that are far from everything, by the distance to their k-th neighbour.

    Args:
        points: A GeoDataFrame, a GeoSeries, or an (n, 2) or (n, 3) array. Rows without a place are not judged.
            Lines and polygons are measured from edge to edge, and are at 0 from what they touch or contain.
        neighbors: Which neighbour the distance is measured to; 1 is the nearest.
        percent: Flag this share of the rows, at most 50, instead of using the sensitivity.
        threshold: Flag every distance above this, instead of using the sensitivity. In metres if there is a CRS.
        sensitivity: "low", "medium" or "high": 2, 1.5 or 1 interquartile ranges above the third quartile.
        coincident: "locations" counts each location once, and "features" every point.
        groups: A label for each point, or the name of a column, or several names. Each group is judged apart.
        reference: Other points, lines or polygons, which supply the neighbours. An array is in the CRS of
            `points`. Where those are fewer than 20 and of the same kind, it supplies the sensitivity's threshold too.
        reference_groups: The `groups` of the reference. None: its columns of the same names.
        use_z: Include the heights of points. The third column of an array always counts.
        distances: "planar", "ellipsoid", or "automatic": planar only where the CRS is true to scale.
        ellipsoid: For points without a CRS, such as WGS84: they are longitude, latitude and height. None: planar.
        progress: Called with the fraction done, on the calling thread. Raise from it to cancel.
        workers: The most threads to use. None or -1: all cores.

    Returns:
        A Result with a value for every row: `scores`, `is_outlier`, `ranks`, `notes`, or all in `to_frame()`.
    """
    detector = GlobalDetector(neighbors, percent, threshold, sensitivity, coincident, ellipsoid)
    with reporting(progress, workers):
        return _detect(detector, points, groups, reference, reference_groups, use_z, distances)


def misplaced_records(
    points: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    place_fields: str | Sequence[str] | None = None,
    places: Any = None,
    places_field: str | None = None,
    sensitivity: str = "medium",
    min_distance: float = 0.0,
    distances: str = "automatic",
    ellipsoid: Ellipsoid | None = None,
    progress: Progress | None = None,
    workers: int | None = None,
) -> MisplacedResult:
    """Find the records that are in the wrong place, say why, and propose a fix.

    Args:
        points: A GeoDataFrame, a GeoSeries, or an (n, 2) array. Rows without a place are not judged.
            The other columns of a frame are evidence: a record is held against the state or town that it names.
            A line or a polygon is judged by a point on it, and its fix is where that point belongs.
        groups: A label for each point, or the name of a column, or several names. Each is judged on its own too.
        place_fields: The columns that name places. None finds them from the data, and [] uses none.
        places: A GeoDataFrame of named polygons or points, such as districts or towns.
        places_field: Its column of names. None finds it by matching values.
        sensitivity: "low", "medium" or "high". Higher flags records that are less far from the rest.
        min_distance: A record that is nearer than this to where it should lie is not flagged. In metres with a CRS.
        distances: "planar", "ellipsoid", or "automatic": planar only where the CRS is true to scale.
        ellipsoid: For points without a CRS, such as WGS84: they are longitude and latitude. None: planar.
        progress: Called with the fraction done, on the calling thread. Raise from it to cancel.
        workers: The most threads to use. None or -1: all cores.

    Returns:
        A MisplacedResult with a value for every row: `is_outlier`, `suspicions`, `ranks`, `causes`, `fixes`, `notes`,
        or all in `to_frame()`.
    """
    detector = MisplacedDetector(sensitivity, min_distance)
    crs = frames.crs_for(points, ellipsoid, distances)
    geometries = frames.without_words(points, groups, place_fields)
    records = frames.read_records(geometries, "points", crs, groups, with_shapes=True)
    records = replace(records, shapes=None)  # a shape is judged by a point on it
    with reporting(progress, workers):
        background = frames.read_background(points, place_fields, places, places_field, crs, distances)
        found = find_misplaced(detector, records, distances, frames.transform, background)
    return MisplacedResult(found, frames.index_of(points))


def suggest_sites(
    existing: ArrayLike | None = None,
    count: int = 5,
    *,
    area: ArrayLike | BaseGeometry | None = None,
    goal: str = "average",
    demand: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    candidates: ArrayLike | None = None,
    distances: str = "automatic",
    ellipsoid: Ellipsoid | None = None,
    progress: Progress | None = None,
    workers: int | None = None,
) -> SitesResult:
    """Propose where to add sites, in building order. Each takes the existing and the earlier ones into account.

    Frames may be in any CRS. An array or a single polygon is in that of the existing sites.

    Args:
        existing: A GeoDataFrame, a GeoSeries, or an (n, 2) array. Rows without a place are left out.
            None: the first site is the weighted median of the demand, whose CRS then holds.
        count: How many sites to add. There are fewer if no further one would help.
        area: Where new sites must lie: a GeoDataFrame or a GeoSeries of polygons, a shapely polygon, or an array
            of one polygon's corners. None: the convex hull of all the points given.
        goal: "average" shortens the average distance to the nearest site, and "gap" closes the largest gap.
        demand: The points to serve. None: all of the area, evenly.
        weights: A number for each point of the demand, or the name of its column. 0 or NaN leaves the point out.
        candidates: Records to choose among. None: anywhere in the area.
        distances: "planar", "ellipsoid", or "automatic": planar only where the CRS is true to scale.
        ellipsoid: For points without a CRS, such as WGS84: they are longitude and latitude. None: planar.
        progress: Called with the fraction done, on the calling thread. Raise from it to cancel.
        workers: The most threads to use. None or -1: all cores.

    Returns:
        A SitesResult: `coordinates`, `gaps`, `mean_distances`, `max_distances`, or all in `to_frame()`.
    """
    if weights is not None and demand is None:
        raise InvalidArgumentError("weights belong to the points to serve. Give those as demand.")
    main = demand if existing is None else existing
    crs = frames.crs_for(main, ellipsoid, distances)
    crs_of = partial(frames.read_crs, main=crs, distances=distances)
    served = amounts = None
    if demand is not None:
        served, amounts = frames.read_weighted(demand, "demand", crs if demand is main else crs_of(demand), weights)
    offered = None if candidates is None else frames.read_records(candidates, "candidates", crs_of(candidates))
    with reporting(progress, workers):
        plan = plan_sites(
            None if existing is None else frames.read_records(existing, "existing sites", crs),
            count,
            goal,
            frames.transform,
            area=None if area is None else frames.read_area(area, crs_of(area)),
            demand=served,
            weights=amounts,
            candidates=offered,
            distances=distances,
        )
    return SitesResult(plan, frames.index_of(candidates), frames.has_geometry(main))


def outliers_by_group(
    detector: Detector,
    points: ArrayLike,
    labels: ArrayLike,
    *,
    progress: Progress | None = None,
    workers: int | None = None,
) -> dict[Any, Result | TooFewError]:
    """Analyse the points of each label, with a result for each. For one result over all rows, use `groups=`.

    Args:
        detector: A LocalDetector or a GlobalDetector.
        points: An (n, 2) or (n, 3) array of finite numbers.
        labels: One for each point.
        progress: Called with the fraction done, on the calling thread. Raise from it to cancel.
        workers: The most threads to use. None or -1: all cores.

    Returns:
        By label, a Result for its rows in their original order, or a TooFewError if the group is too small.
    """
    crs = frames.crs_for(None, detector.ellipsoid, "automatic")
    records = frames.read_records(frames.as_array(points), "points", crs, labels).on_globe()
    if not records.usable.all():
        row = records.usable.argmin()
        raise InvalidArgumentError(f"Row {row} has no place: {reason_texts(records.reasons)[row]}. Remove such rows.")

    def result_of(rows: np.ndarray, fit: Fit | TooFewError) -> Result | TooFewError:
        if isinstance(fit, TooFewError):
            return fit
        own = Records.of(records.coordinates[rows], crs=crs, name="points")
        placement = Placement(Metric(crs, crs.is_geographic), np.ones(1, bool), own, None)
        return Result(judge(detector, own, [placement], {0: fit}), None)

    groups = records.rows_by_group()
    with reporting(progress, workers):
        fits = fit_groups(detector, records, groups, detector.ellipsoid, as_reference=False)
        return {label: result_of(groups[group], fits[group]) for group, label in enumerate(records.labels)}


def _detect(
    detector: Detector, data: Any, groups: Any, reference: Any, reference_groups: Any, use_z: bool, distances: str
) -> Result:
    if reference_groups is not None and (groups is None or reference is None):
        raise InvalidArgumentError("reference_groups needs both groups and a reference.")
    if reference is not None and groups is not None and reference_groups is None:
        reference_groups = frames.same_columns(reference, data, groups)
        if reference_groups is None:
            message = "The reference has no labels, so all points are judged against all of it. Give reference_groups."
            warnings.warn(message, stacklevel=3)
            groups = None
    crs = frames.crs_for(data, detector.ellipsoid, distances)
    with_shapes = isinstance(detector, GlobalDetector)
    records = frames.read_records(data, "points", crs, groups, use_z, with_shapes)
    if not len(records):
        detector.counts_features(0, 0, as_reference=False)  # raises the detector's own TooFewError
    fitted = None
    if reference is not None:
        fitted = frames.read_like(records, reference, "reference", distances, reference_groups, with_shapes)
    placements = place_groups(records, fitted, distances, frames.transform)
    names = () if reference is None else frames.names_in(reference, reference_groups)
    return Result(find_outliers(detector, records, placements), frames.index_of(data), names)
