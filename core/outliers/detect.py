"""Finding global or local outliers: fit each group, then judge its rows by that fit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from .. import progress
from ..errors import TooFewError
from ..neighbors.locations import distinct_locations
from ..placement import Placement
from ..records import Reason, Records
from ..space.geodesy import cartesian
from .cutoff import Cutoff, Origin
from .detection import Outliers
from .detectors import Detector
from .fit import Fit, NewPoints
from .fitting import fit_groups
from .thresholds import FEWEST_FOR_FENCE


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
                fit, new_points = _against_reference(detector, fit, placed.coordinates[rows])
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


def _against_reference(detector: Detector, fit: Fit, coordinates: np.ndarray) -> tuple[Fit, NewPoints]:
    """The reference's fit with the cutoff that holds for these input points, and what it finds for them."""
    scores = fit.score_new(coordinates)
    cutoff = fit.cutoff
    if rule := detector.rule_for_input(cutoff):
        counted = scores
        if detector.coincident == "locations":
            counted = _one_for_each_location(scores, cartesian(coordinates, fit.model.index.ellipsoid))
        cutoff = replace(rule.cutoff_for(counted, fit.model.slack(counted)), from_input=True, search=fit.search)
    elif cutoff.origin is Origin.PERCENT:
        # The search found a share of the reference. Only its threshold says anything of the input.
        cutoff = Cutoff(cutoff.k, cutoff.threshold, Origin.REFERENCE, search=fit.search)
    fit = replace(fit, cutoff=cutoff)
    return fit, fit.judge_new(coordinates, scores)


def _one_for_each_location(scores: np.ndarray, points: np.ndarray) -> np.ndarray:
    with progress.share(0):
        locations = distinct_locations(points)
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
    outcomes = fit_groups(
        detector, placement.fitted.coordinates, rows_by_group, placement.metric.ellipsoid, bool(placement.reference)
    )
    for group, outcome in outcomes.items():
        if isinstance(outcome, Fit) and (outcome.cutoff.can_flag or placement.reference or not is_grouped):
            fits[group] = outcome
        elif isinstance(outcome, TooFewError) and not is_grouped:
            raise replace(outcome, layer=placement.fitted.name)
        elif placement.reference:
            fits[group] = Reason.REFERENCE_TOO_SMALL
        else:
            fits[group] = _why_too_small(outcome, len(rows_by_group[group]))
    return fits


def _why_too_small(outcome: Fit | TooFewError, points: int) -> Reason:
    has_enough_points = outcome.locations if isinstance(outcome, TooFewError) else points >= FEWEST_FOR_FENCE
    return Reason.TOO_FEW_LOCATIONS if has_enough_points else Reason.GROUP_TOO_SMALL
