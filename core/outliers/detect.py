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
from .fitting import Fit, NewPoints, fit_groups, fit_groups_of_shapes
from .thresholds import FEWEST_FOR_FENCE, Basis, Cutoff, Fence, Percent

NamesOfRows = Callable[[np.ndarray], Sequence[str]]

NEAR_MISSES = 5

# A hull with more corners is thinned. Every point of a ring is a corner, and the work would be quadratic.
MOST_CORNERS = 500


@dataclass(frozen=True, eq=False)
class Outliers(Detection):
    """Both mappings have an entry for each group that was judged, by its number.

    They are empty where the scores were read back from a layer.
    """

    detector: Detector
    fits: Mapping[int, Fit]  # of its own points, or of the reference's
    scored: Mapping[int, Fit | NewPoints]  # what was found for its rows; without a reference, the fit itself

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
        with progress.share(0):
            for group, rows in self.records.rows_by_group().items():
                distances[rows] = self.scored[group].inlier_distances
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
        return self.scored[group].ranks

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
    scored: dict[int, Fit | NewPoints] = {}
    for placement in progress.steps(placements):
        placed = placement.records
        np.copyto(reasons, placed.reasons, where=placement.groups[records.groups])
        rows_by_group = placed.rows_by_group(placement.groups)
        for group, rows in progress.steps(list(rows_by_group.items()), map(len, rows_by_group.values())):
            fit = fits[group]
            if isinstance(fit, Reason):
                reasons[rows] = fit
                continue
            if placement.reference:
                fit, new_points = _against_reference(detector, fit, placed.geometries(rows), bool(records.grouped_by))
                if records.grouped_by and not fit.cutoff.can_flag:
                    reasons[rows] = Reason.REFERENCE_TOO_SMALL
                    continue
            elif records.grouped_by and detector.percent:
                fit = replace(fit, cutoff=fit.cutoff.in_group_of(len(rows)))
            used[group] = fit
            scored[group] = new_points if placement.reference else fit
            scores[rows] = scored[group].scores
            is_outlier[rows] = scored[group].is_outlier
            thresholds[group] = fit.threshold
    return Outliers(
        records=replace(records, reasons=reasons),
        placements=tuple(placements),
        scores=scores,
        is_outlier=is_outlier,
        thresholds=thresholds,
        detector=detector,
        fits=dict(sorted(used.items())),
        scored=scored,
    )


def cutoff_at(sensitivity: str, found: Outliers) -> Cutoff:
    """The cutoff that this sensitivity would give, for global outliers without groups."""
    fit = found.fits[0]
    detector = GlobalDetector(fit.neighbors, sensitivity=sensitivity, coincident=found.detector.coincident)
    fit = replace(fit, cutoff=Fence(fit.neighbors, sensitivity).find_cutoff({fit.neighbors: fit.model}))
    if not found.reference:
        return fit.cutoff
    rows = np.flatnonzero(found.records.usable)
    return _cutoff_for_input(detector, fit, found.map_placement.records.geometries(rows), found.scores[rows])


def _against_reference(detector: Detector, fit: Fit, geometries: Geometries, is_group: bool) -> tuple[Fit, NewPoints]:
    """The reference's fit with the cutoff that holds for these rows of the input, and what it finds for them."""
    scores = fit.score_new(geometries)
    cutoff = _cutoff_for_input(detector, fit, geometries, scores)
    fit = replace(fit, cutoff=cutoff.in_group_of(len(scores)) if is_group else cutoff)
    return fit, fit.judge_new(geometries, scores)


def _cutoff_for_input(detector: Detector, fit: Fit, geometries: Geometries, scores: np.ndarray) -> Cutoff:
    index = fit.model.index
    cutoff = fit.cutoff
    is_alike = _usual_dimension(geometries) == _usual_dimension(index.shapes)
    rule = detector.rule_for_input(cutoff, len(scores), is_alike)
    if rule is None:
        if cutoff.basis is not Basis.PERCENT:
            return cutoff
        # The search found a share of the reference. Only its threshold says anything of the input.
        return Cutoff(cutoff.k, cutoff.threshold, Basis.REFERENCE, lacks_gap=cutoff.lacks_gap)
    if isinstance(rule, Percent):
        return replace(rule.cutoff_for(scores, fit.model.slack(scores)), from_input=True)
    if detector.coincident == "locations":
        scores = _one_for_each_location(scores, geometries, index.ellipsoid)
    own = (
        rule.cutoff_for_shapes(scores, as_shapes(geometries), index.ellipsoid)
        if index.shapes
        else rule.cutoff_for(scores)
    )
    # Many features may stand on too few locations to have quartiles.
    return cutoff if is_alike and cutoff.can_flag and not own.can_flag else replace(own, from_input=True)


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
    ellipsoid = placement.metric.ellipsoid
    if fitted.shapes or placement.records.shapes:
        shapes = as_shapes(fitted.shapes or fitted.coordinates)
        outcomes = fit_groups_of_shapes(detector, shapes, rows_by_group, ellipsoid, bool(placement.reference))
    else:
        outcomes = fit_groups(detector, fitted.coordinates, rows_by_group, ellipsoid, bool(placement.reference))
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
