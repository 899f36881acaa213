"""Finding global or local outliers: fit each group, then judge its rows by that fit."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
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
from ..sorting import rank
from ..space.geodesy import Ellipsoid, cartesian
from ..space.geometry import Geometries, Shapes, as_shapes
from .fitting import Detector, Fit, GlobalDetector, LocalDetector, fit_groups
from .thresholds import FEWEST_FOR_FENCE, Basis, Cutoff, fence, percent_cutoff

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

    @property
    def reference(self) -> Records | None:
        return self.map_placement.reference

    @property
    def fit(self) -> Fit | None:
        """The only one, in a run without groups."""
        return None if self.records.grouped_by else self.fits.get(0)

    def columns(self, reference_names: Callable[[np.ndarray], Sequence[str]] | None = None) -> list[Column]:
        is_local = isinstance(self.detector, LocalDetector)
        score = measured("LOF" if is_local else "NTHDIST", self.scores)
        columns = [score, *self._verdict_columns(), texts("OUT_NOTE", self.notes())]
        if is_local:
            columns.append(measured("OUT_DIST", self.inlier_distances))
        if self.reference and reference_names:
            is_judged = self.records.usable
            rows, positions = np.unique(self.nearest_rows[is_judged], return_inverse=True)
            names = np.full(len(is_judged), None)
            names[is_judged] = np.array(reference_names(rows), object)[positions]
            columns.append(texts("NEAREST", names))
        return columns

    def summary_columns(self, *settings: Column) -> list[Column]:
        ks = np.array([self.fits[group.number].neighbors if group.number in self.fits else 0 for group in self.groups])
        return super().summary_columns(counted("NEIGHBORS", ks, ks > 0), *settings)

    @cached_property
    def nearest_rows(self) -> np.ndarray:
        """For each judged row, the nearest row of the reference in its group. Of several on one spot, the first."""
        nearest = np.full(len(self.records), -1)
        in_reference = {group: rows for _, group, rows in _groups(self.map_placement.fitted, self.placements)}
        for placed, group, rows in _groups(self.records, self.placements):
            index = self.fits[group].model.index
            _, firsts = np.unique(index.locations.of_point, return_index=True)
            nearest[rows] = in_reference[group][firsts[index.nearest_locations(placed.geometries(rows))]]
        return nearest

    @cached_property
    def inlier_distances(self) -> np.ndarray:
        """From each point that scored as a local outlier to the nearest inlier; NaN for the others."""
        distances = np.full(len(self.records), np.nan)
        if isinstance(self.detector, LocalDetector):
            with progress.share(0):
                for placed, group, rows in _groups(self.records, self.placements):
                    fit = self.fits[group]
                    if len(flagged := rows[fit.flags(self.scores[rows])]):
                        distances[flagged] = fit.inlier_distances(placed.coordinates[flagged])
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
            k_distances[rows] = self.fits[group].model.k_distances[self.fits[group].locations.of_point]
        vertices, rows = self.map_placement.records.vertices()
        xy = _flattened(vertices, self.metric.ellipsoid) if self.metric.ellipsoid else vertices
        of_outliers = self.is_outlier[rows]
        rows = rows[of_outliers]
        on_edge[rows[_distances_to_hull(xy[of_outliers], xy) < k_distances[rows]]] = True
        return on_edge

    def _ranks_in(self, group: int, rows: np.ndarray) -> np.ndarray:
        model = self.fits[group].model
        if self.reference or model.index.has_stacks:
            return rank(self.scores[rows], model.slack(self.scores[rows]))
        # Each location counts once.
        return rank(model.scores, model.slack(model.scores)).take(model.index.locations.of_point)


def find_outliers(detector: Detector, records: Records, placements: Sequence[Placement]) -> Outliers:
    """Judge each group on its own, or against the reference's group of the same label."""
    reference = placements[0].reference
    reasons = records.reasons.copy()
    outcomes: dict[int, Fit | TooFewError] = {}
    with progress.share(len(reference) / (len(reference) + len(records)) if reference else 0.95):
        for placement in progress.steps(placements, [int(each.groups.sum()) for each in placements]):
            np.copyto(reasons, placement.records.reasons, where=placement.groups[records.groups])
            outcomes |= _fit(detector, placement)
    if not records.grouped_by and isinstance(error := outcomes.get(0), TooFewError):
        raise replace(error, layer=(reference or records).name)
    return judge(detector, replace(records, reasons=reasons), placements, outcomes)


def judge(
    detector: Detector, records: Records, placements: Sequence[Placement], outcomes: Mapping[int, Fit | TooFewError]
) -> Outliers:
    """Give each usable row its verdict by the fit of its group, or else the reason why it gets none."""
    reference = placements[0].reference
    reasons = records.reasons.copy()
    scores = np.full(len(records), np.nan)
    is_outlier = np.zeros(len(records), bool)
    thresholds = np.full(len(records.labels), np.nan)
    fits: dict[int, Fit] = {}
    for placed, group, rows in _groups(records, placements):
        fit = outcomes.get(group)
        if not isinstance(fit, Fit):
            reasons[rows] = _too_few(fit.locations, reference) if fit else Reason.NO_REFERENCE
            continue
        group_scores = fit.model.score(placed.geometries(rows)) if reference else fit.scores
        cutoff = _cutoff_for_input(fit, placed, rows, group_scores) if reference else fit.cutoff
        if records.grouped_by and not cutoff.can_flag:
            reasons[rows] = _too_few(len(rows) >= FEWEST_FOR_FENCE, reference)
            continue
        if records.grouped_by and detector.percent:
            cutoff = cutoff.in_group_of(len(rows))
        fits[group] = fit = replace(fit, cutoff=cutoff)
        scores[rows] = group_scores
        thresholds[group] = fit.threshold
        flagged = rows[fit.flags(group_scores)]
        is_outlier[flagged] = True
        if detector.min_distance and len(flagged):
            distances = fit.inlier_distances(placed.coordinates[flagged])
            is_outlier[flagged[distances + fit.locations.tolerance < detector.min_distance]] = False
    judged = replace(records, reasons=reasons)
    return Outliers(judged, tuple(placements), scores, is_outlier, thresholds, detector, dict(sorted(fits.items())))


def _groups(records: Records, placements: Sequence[Placement]) -> Iterator[tuple[Records, int, np.ndarray]]:
    """A step for each group that has usable rows: the input as placed for that group, its number, and those rows."""
    found = [(each.records, *group) for each in placements for group in records.rows_by_group(each.groups).items()]
    return progress.steps(found, [len(rows) for _, _, rows in found])


def _fit(detector: Detector, placement: Placement) -> dict[int, Fit | TooFewError]:
    """Fit the groups of the placement that have rows to judge: those rows themselves, or else the reference's."""
    placed, fitted = placement.records, placement.fitted
    has_rows = np.bincount(placed.groups[placed.usable], minlength=len(placement.groups)) > 0
    if placed.shapes and not fitted.shapes:  # only an index of shapes can measure from an edge
        fitted = replace(fitted, shapes=as_shapes(fitted.coordinates))
    groups = fitted.rows_by_group(placement.groups & has_rows)
    return fit_groups(detector, fitted, groups, placement.metric.ellipsoid, bool(placement.reference))


def _too_few(has_enough_points: bool, reference: Records | None) -> Reason:
    if reference:
        return Reason.REFERENCE_TOO_SMALL
    return Reason.TOO_FEW_LOCATIONS if has_enough_points else Reason.GROUP_TOO_SMALL


def cutoff_at(sensitivity: str, found: Outliers) -> Cutoff:
    """The cutoff that this sensitivity would give, for global outliers without groups."""
    fit = GlobalDetector(sensitivity=sensitivity, coincident=found.detector.coincident).fit_to(found.fits[0].model)
    if not found.reference:
        return fit.cutoff
    rows = np.flatnonzero(found.records.usable)
    return _cutoff_for_input(fit, found.map_placement.records, rows, found.scores[rows])


def _cutoff_for_input(fit: Fit, placed: Records, rows: np.ndarray, scores: np.ndarray) -> Cutoff:
    """The cutoff for rows that have these scores against the fit of a reference."""
    detector = fit.detector
    cutoff = fit.as_reference().cutoff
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
    geometries = placed.geometries(rows)
    can_serve = cutoff.can_flag and _usual_dimension(geometries) == _usual_dimension(index.shapes)
    if can_serve and len(scores) < FEWEST_FOR_OWN_FENCE:
        return cutoff
    if detector.coincident == "locations":
        locations = locations_of(geometries, index.ellipsoid)
        scores = scores[np.unique(locations.of_point, return_index=True)[1]]
    own = fence(detector.sensitivity, scores, as_shapes(geometries) if index.shapes else None, index.ellipsoid)
    return cutoff if can_serve and not own.can_flag else replace(own, from_input=True)


def _usual_dimension(geometries: Geometries | None) -> int:
    return int(np.bincount(geometries.dimensions).argmax()) if isinstance(geometries, Shapes) else 0


def _distances_to_hull(points: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """From each of the points to the convex hull of `xy`, which holds them."""
    try:
        corners = xy[ConvexHull(xy).vertices]
        sides = ConvexHull(corners[:: ceil(len(corners) / MOST_CORNERS)]).equations
    except RuntimeError:  # they lie on one line, which is all edge
        return np.zeros(len(points))
    distances = np.full(len(points), np.inf)
    for *outwards, offset in sides:
        progress.allow_cancel()
        np.minimum(distances, -offset - points @ outwards, out=distances)
    return np.maximum(distances, 0)


def _flattened(lon_lat: np.ndarray, ellipsoid: Ellipsoid) -> np.ndarray:
    """Metres in an azimuthal equidistant map around the middle of the points, so that 180° is no edge."""
    points = cartesian(lon_lat, ellipsoid)
    middle = points.mean(axis=0)
    across = points @ null_space(middle[None])[:, :2]
    upwards = points @ middle / (np.linalg.norm(middle) or 1)
    from_middle = np.arctan2(np.hypot(*across.T), upwards) * np.linalg.norm(points, axis=1)
    bearing = np.arctan2(*across.T)
    return from_middle[:, None] * np.column_stack([np.sin(bearing), np.cos(bearing)])
