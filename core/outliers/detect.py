"""Finding global or local outliers: fit each group, then judge its rows by that fit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from .. import progress
from ..errors import TooFewError
from ..neighbors.shape_index import locations_of
from ..placement import Placement
from ..records import Reason, Records
from ..space.geodesy import Ellipsoid
from ..space.shapes import Places, Shapes, as_shapes
from .cutoff import Cutoff, Origin
from .detectors import Detector, GlobalDetector
from .fit import Fit, NewPoints
from .fitting import fit_groups, fit_groups_of_shapes
from .result import Outliers
from .thresholds import FEWEST_FOR_FENCE, Fence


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
                fit, new_points = _against_reference(detector, fit, placed.places(rows))
                if records.grouped_by and not fit.cutoff.can_flag:
                    reasons[rows] = Reason.REFERENCE_TOO_SMALL
                    continue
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
    return _cutoff_for_input(detector, fit, found.map_placement.records.places(rows), found.scores[rows])


def _against_reference(detector: Detector, fit: Fit, places: Places) -> tuple[Fit, NewPoints]:
    """The reference's fit with the cutoff that holds for these places of the input, and what it finds for them."""
    scores = fit.score_new(places)
    fit = replace(fit, cutoff=_cutoff_for_input(detector, fit, places, scores))
    return fit, fit.judge_new(places, scores)


def _cutoff_for_input(detector: Detector, fit: Fit, places: Places, scores: np.ndarray) -> Cutoff:
    index = fit.model.index
    cutoff = fit.cutoff
    rule = detector.rule_for_input(cutoff, is_alike=_usual_dimension(places) == _usual_dimension(index.shapes))
    if rule is None:
        if cutoff.origin is not Origin.PERCENT:
            return cutoff
        # The search found a share of the reference. Only its threshold says anything of the input.
        return Cutoff(cutoff.k, cutoff.threshold, Origin.REFERENCE, search=fit.search)
    if detector.coincident == "locations":
        scores = _one_for_each_location(scores, places, index.ellipsoid)
    if isinstance(rule, Fence) and index.shapes:
        cutoff = rule.cutoff_for_shapes(scores, as_shapes(places), index.ellipsoid)
    else:
        cutoff = rule.cutoff_for(scores, fit.model.slack(scores))
    return replace(cutoff, from_input=True, search=fit.search)


def _usual_dimension(places: Places | None) -> int:
    return int(np.bincount(places.dimensions).argmax()) if isinstance(places, Shapes) else 0


def _one_for_each_location(scores: np.ndarray, places: Places, ellipsoid: Ellipsoid | None) -> np.ndarray:
    with progress.share(0):
        locations = locations_of(places, ellipsoid)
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
