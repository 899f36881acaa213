"""Finding global or local outliers: fit each group, then judge its rows by that fit."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil

import numpy as np
from scipy.linalg import null_space
from scipy.spatial import ConvexHull

from .. import progress
from ..columns import Column, counted, measured, texts
from ..detection import Detection
from ..errors import TooFewError
from ..neighbors.locations import locations_of
from ..placement import Placement
from ..records import Reason, Records
from ..space.geodesy import Ellipsoid, cartesian
from ..space.geometry import Geometries, Shapes, as_shapes
from .detectors import Detector, GlobalDetector, LocalDetector
from .fitting import Fit, fit_groups
from .thresholds import FEWEST_FOR_FENCE, Basis, Cutoff, fence, percent_cutoff

NamesOfRows = Callable[[np.ndarray], Sequence[str]]

NEAR_MISSES = 5
# With a reference, an input needs this many features for its own quartiles to set the threshold.
FEWEST_FOR_OWN_FENCE = 20

# A hull with more corners is thinned. Every point of a ring is a corner, and the work would be quadratic.
MOST_CORNERS = 500


@dataclass(frozen=True, eq=False)
class Outliers(Detection):
    """`fits` has an entry for each group that was judged. It is empty where the scores were read back from a layer."""

    detector: Detector
    fits: Mapping[int, Fit]  # of its own points, or of the reference's

    def columns(self, reference_names: NamesOfRows | None = None) -> list[Column]:
        shared = [*self._verdict_columns(), texts("OUT_NOTE", self.notes())]
        nearest = [self._nearest_column(reference_names)] if self.reference and reference_names else []
        if isinstance(self.detector, LocalDetector):
            return [measured("LOF", self.scores), *shared, measured("OUT_DIST", self.inlier_distances), *nearest]
        return [measured("NTHDIST", self.scores), *shared, *nearest]

    def _nearest_column(self, names_of: NamesOfRows) -> Column:
        is_judged = self.records.usable
        rows, positions = np.unique(self.nearest_rows[is_judged], return_inverse=True)
        names = np.full(len(is_judged), None)
        names[is_judged] = np.array(names_of(rows), object)[positions]
        return texts("NEAREST", names)

    @cached_property
    def nearest_rows(self) -> np.ndarray:
        """For each judged row, the nearest row of the reference in its group. Of several on one spot, the first."""
        nearest = np.full(len(self.records), -1)
        for placement in progress.steps(self.placements):
            in_reference = placement.fitted.rows_by_group(placement.groups)
            for group, rows in progress.steps(list(self.records.rows_by_group(placement.groups).items())):
                index = self.fits[group].model.index
                _, firsts = np.unique(index.locations.of_point, return_index=True)
                nearest[rows] = in_reference[group][firsts[index.nearest_locations(placement.records.geometries(rows))]]
        return nearest

    @property
    def reference(self) -> Records | None:
        return self.map_placement.reference

    @property
    def fit(self) -> Fit | None:
        """The only one, in a run without groups."""
        return None if self.records.grouped_by else self.fits.get(0)

    @cached_property
    def inlier_distances(self) -> np.ndarray:
        """From each point that scored as a local outlier to the nearest inlier; NaN for the others."""
        distances = np.full(len(self.records), np.nan)
        if not isinstance(self.detector, LocalDetector):
            return distances
        with progress.share(0):
            for placement in self.placements:
                for group, rows in self.records.rows_by_group(placement.groups).items():
                    fit = self.fits[group]
                    if placement.reference:
                        points = placement.records.geometries(rows)
                        distances[rows] = fit.new_inlier_distances(points, self.scores[rows])
                    else:
                        distances[rows] = fit.inlier_distances
        return distances

    @cached_property
    def stacked(self) -> int:
        """How many of the input's points share their location with another, whatever their groups."""
        placed = self.map_placement.records
        if not placed.usable.any():
            return 0
        if self.fit and not self.reference:
            counts = self.fit.locations.counts
        else:
            with progress.share(0):
                counts = locations_of(placed.geometries(np.flatnonzero(placed.usable)), self.metric.ellipsoid).counts
        return int(counts[counts > 1].sum())

    @cached_property
    def near_misses(self) -> np.ndarray:
        """The rows of the five inliers that came nearest to their group's threshold, the nearest first."""
        rows = np.flatnonzero(self.records.usable & ~self.is_outlier)
        thresholds = self.thresholds[self.records.groups[rows]]
        shares = np.divide(self.scores[rows], thresholds, out=np.ones(len(rows)), where=thresholds > 0)
        return rows[np.argsort(-shares, kind="stable")[:NEAR_MISSES]]

    @cached_property
    def is_on_edge(self) -> np.ndarray:
        """True for each outlier that is nearer to the edge of the data than to its k-th neighbour.

        It may have neighbours beyond the edge that the layer leaves out. All false with a reference.
        """
        on_edge = np.zeros(len(self.records), bool)
        if self.reference or not self.is_outlier.any() or not self.fits:
            return on_edge
        k_distances = np.empty(len(self.records))
        for group, rows in self.records.rows_by_group().items():
            k_distances[rows] = self.fits[group].k_distances
        vertices, rows = self.map_placement.records.vertices()
        of_outliers = np.flatnonzero(self.is_outlier[rows])
        rows = rows[of_outliers]
        on_edge[rows[distances_to_edge(vertices, of_outliers, self.metric.ellipsoid) < k_distances[rows]]] = True
        return on_edge

    def _ranks_in(self, group: int, rows: np.ndarray) -> np.ndarray:
        fit = self.fits[group]
        return fit.rank(self.scores[rows]) if self.reference else fit.ranks

    def _setting_columns(self) -> list[Column]:
        neighbors = np.zeros(len(self.thresholds), np.int32)
        neighbors[list(self.fits)] = [fit.neighbors for fit in self.fits.values()]
        return [counted("NEIGHBORS", neighbors, neighbors > 0), *super()._setting_columns()]


def find_outliers(detector: Detector, records: Records, placements: Sequence[Placement]) -> Outliers:
    """Judge each group on its own, or against the reference's group of the same label."""
    reference = placements[0].reference
    fits: dict[int, Fit | Reason] = {}
    with progress.share(len(reference) / (len(reference) + len(records)) if reference else 0.95):
        for placement in progress.steps(placements, [int(each.groups.sum()) for each in placements]):
            fits |= _fit(detector, placement)
    return judge(detector, records, placements, fits)


def judge(
    detector: Detector, records: Records, placements: Sequence[Placement], fits: Mapping[int, Fit | Reason]
) -> Outliers:
    """Give every row its verdict. `fits` has, for each group with usable rows, its fit or why it has none."""
    reasons = records.reasons.copy()
    scores = np.full(len(records), np.nan)
    is_outlier = np.zeros(len(records), bool)
    thresholds = np.full(len(records.labels), np.nan)
    used: dict[int, Fit] = {}
    for placement in progress.steps(placements):
        placed = placement.records
        np.copyto(reasons, placed.reasons, where=placement.groups[records.groups])
        rows_by_group = placed.rows_by_group(placement.groups)
        for group, rows in progress.steps(list(rows_by_group.items()), map(len, rows_by_group.values())):
            fit = fits[group]
            if isinstance(fit, Reason):
                reasons[rows] = fit
                continue
            new = placed.geometries(rows) if placement.reference else None  # else they are the fitted ones
            group_scores = fit.scores if new is None else fit.score_new(new)
            cutoff = fit.cutoff if new is None else _cutoff_for_input(detector, fit, new, group_scores)
            if records.grouped_by and not cutoff.can_flag:
                reasons[rows] = Reason.REFERENCE_TOO_SMALL
                continue
            if records.grouped_by and detector.percent:
                cutoff = cutoff.in_group_of(len(rows))
            if cutoff is not fit.cutoff:
                fit = replace(fit, cutoff=cutoff)
            used[group] = fit
            scores[rows] = group_scores
            is_outlier[rows] = fit.is_outlier if new is None else fit.judge_new(new, group_scores)
            thresholds[group] = fit.threshold
    judged = replace(records, reasons=reasons)
    return Outliers(judged, tuple(placements), scores, is_outlier, thresholds, detector, dict(sorted(used.items())))


def cutoff_at(sensitivity: str, found: Outliers) -> Cutoff:
    """The cutoff that this sensitivity would give, for global outliers without groups."""
    fit = found.fits[0]
    detector = GlobalDetector(fit.neighbors, sensitivity=sensitivity, coincident=found.detector.coincident)
    fit = replace(fit, cutoff=detector.cutoff_for(fit.model))
    if not found.reference:
        return fit.cutoff
    rows = np.flatnonzero(found.records.usable)
    return _cutoff_for_input(detector, fit, found.map_placement.records.geometries(rows), found.scores[rows])


def _cutoff_for_input(detector: Detector, fit: Fit, geometries: Geometries, scores: np.ndarray) -> Cutoff:
    """The cutoff for rows that have these scores against the fit of a reference."""
    cutoff = fit.cutoff
    if detector.percent is not None:
        return replace(percent_cutoff(detector.percent, scores, fit.model.slack(scores)), from_input=True)
    if cutoff.basis is Basis.PERCENT:
        # The search found a share of the reference. Only its threshold says anything of the input.
        return Cutoff(cutoff.threshold, Basis.REFERENCE, lacks_gap=cutoff.lacks_gap)
    if isinstance(detector, LocalDetector) or detector.threshold is not None:
        return cutoff

    # How far centres are from each other says little of how far donors are from centres. It serves only where the
    # input has too few features, or too few locations, for quartiles of its own.
    index = fit.model.index
    can_serve = cutoff.can_flag and _usual_dimension(geometries) == _usual_dimension(index.shapes)
    if can_serve and len(scores) < FEWEST_FOR_OWN_FENCE:
        return cutoff
    if detector.coincident == "locations":
        scores = _one_for_each_location(scores, geometries, index.ellipsoid)
    own = fence(detector.sensitivity, scores, as_shapes(geometries) if index.shapes else None, index.ellipsoid)
    return cutoff if can_serve and not own.can_flag else replace(own, from_input=True)


def _usual_dimension(geometries: Geometries | None) -> int:
    return int(np.bincount(geometries.dimensions).argmax()) if isinstance(geometries, Shapes) else 0


def _one_for_each_location(scores: np.ndarray, geometries: Geometries, ellipsoid: Ellipsoid | None) -> np.ndarray:
    with progress.share(0):
        locations = locations_of(geometries, ellipsoid)
    by_location = np.empty(len(locations))
    by_location[locations.of_point] = scores
    return by_location


def _fit(detector: Detector, placement: Placement) -> dict[int, Fit | Reason]:
    """For each group of the placement that has usable rows, its fit or why it has none."""
    is_grouped = bool(placement.records.grouped_by)
    rows_by_group = placement.records.rows_by_group(placement.groups)
    fits: dict[int, Fit | Reason] = dict.fromkeys(rows_by_group, Reason.NO_REFERENCE)
    if placement.reference:
        in_reference = placement.reference.rows_by_group(placement.groups)
        rows_by_group = {group: rows for group, rows in in_reference.items() if group in fits}
    fitted = placement.fitted
    geometries = fitted.shapes or (as_shapes(fitted.coordinates) if placement.records.shapes else fitted.coordinates)
    outcomes = fit_groups(detector, geometries, rows_by_group, placement.metric.ellipsoid, bool(placement.reference))
    for group, outcome in outcomes.items():
        if isinstance(outcome, Fit) and (outcome.cutoff.can_flag or placement.reference or not is_grouped):
            fits[group] = outcome
        elif isinstance(outcome, TooFewError) and not is_grouped:
            raise replace(outcome, layer=fitted.name)
        elif placement.reference:
            fits[group] = Reason.REFERENCE_TOO_SMALL
        else:
            fits[group] = _why_too_small(outcome, len(rows_by_group[group]))
    return fits


def _why_too_small(outcome: Fit | TooFewError, points: int) -> Reason:
    has_enough_points = outcome.locations if isinstance(outcome, TooFewError) else points >= FEWEST_FOR_FENCE
    return Reason.TOO_FEW_LOCATIONS if has_enough_points else Reason.GROUP_TOO_SMALL


def distances_to_edge(coordinates: np.ndarray, rows: np.ndarray, ellipsoid: Ellipsoid | None) -> np.ndarray:
    """From the points in these rows to the hull of all the points. Heights play no part."""
    xy = _flattened(coordinates[:, :2], ellipsoid) if ellipsoid else coordinates[:, :2]
    try:
        corners = xy[ConvexHull(xy).vertices]
    except RuntimeError:  # they lie on one line, which is all edge
        return np.zeros(len(rows))
    corners = corners[:: ceil(len(corners) / MOST_CORNERS)]
    x, y = xy[rows].T
    distances = np.full(len(rows), np.inf)
    for start, end in zip(corners, np.roll(corners, -1, axis=0)):
        progress.allow_cancel()
        dx, dy = (end - start) / np.hypot(*(end - start))
        inwards = dx * (y - start[1]) - dy * (x - start[0])  # the corners run anticlockwise
        np.minimum(distances, inwards, out=distances)
    return np.maximum(distances, 0)


def _flattened(lon_lat: np.ndarray, ellipsoid: Ellipsoid) -> np.ndarray:
    """Metres in an azimuthal equidistant map around the middle of the points, so that 180° is no edge."""
    with progress.share(0):
        points = cartesian(lon_lat, ellipsoid)
    middle = points.mean(axis=0)
    across = points @ null_space(middle[None])[:, :2]
    upwards = points @ middle / (np.linalg.norm(middle) or 1)
    from_middle = np.arctan2(np.hypot(*across.T), upwards) * np.linalg.norm(points, axis=1)
    bearing = np.arctan2(*across.T)
    return from_middle[:, None] * np.column_stack([np.sin(bearing), np.cos(bearing)])
