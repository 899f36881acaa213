"""Which scores are those of outliers, and the rules that decide it: a value, a percent, Tukey's fence."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Enum, auto
from math import ceil, floor, isnan

import numpy as np

from ..space.geodesy import Ellipsoid, cartesian, on_ground
from ..space.geometry import Shapes
from .models import Model

FENCE_FACTORS = {"low": 2.0, "medium": 1.5, "high": 1.0}
# With fewer scores than this, none can ever lie beyond a fence.
FEWEST_FOR_FENCE = 4
# A fence is at least this many times Q3. On a regular grid Q1 is all but Q3, and centimetres would make outliers.
FENCE_FLOOR = 1.01
# Where most shapes touch, the quartiles are taken over the highest scores: those above 0, but at least this share
# of all and this many. Fewer would say nothing of what is usual.
LEAST_SHARE_USED = 0.1
FEWEST_USED = 20
# Without this factor, floating point makes 0.7 % of 11,000 come to 76.999...
ROUNDED_UP = 1 + 1e-14


class Basis(Enum):
    """Where a threshold came from."""

    FIXED = auto()
    PERCENT = auto()  # given or searched
    SENSITIVITY = auto()
    TOUCHING = auto()  # a sensitivity, among shapes of which most touch
    NOTHING_STOOD_OUT = auto()
    MAJORITY = auto()  # searched, and over half stand out, which is more than PERCENT allows
    REFERENCE = auto()  # searched among the points of the reference
    CAPPED = auto()  # searched, and then lowered to judge new points


@dataclass(frozen=True)
class Cutoff:
    """A threshold for some scores, and how it was arrived at."""

    threshold: float
    basis: Basis
    inclusive: bool = False  # whether a score that equals the threshold is an outlier
    percent: float | None = None
    can_flag: bool = True  # false where the scores are too few for the rule to flag any
    from_input: bool = False  # there is a reference, but the threshold was taken from the scores of the input
    lacks_gap: bool = False  # a search flagged the highest scores, but found no natural cut below them

    def flags(self, scores: np.ndarray, slack: np.ndarray | float) -> np.ndarray:
        """Which scores are those of outliers. One within `slack` of the threshold counts as equal to it."""
        if self.inclusive:
            return scores + slack >= self.threshold
        return scores - slack > self.threshold

    def in_group_of(self, features: int) -> Cutoff:
        """A percent flags at least one feature of a layer, but not of each group: many small ones would add up."""
        is_too_small = self.percent is not None and features * self.percent * ROUNDED_UP < 100
        return replace(self, inclusive=False) if is_too_small else self


def given_cutoff(model: Model, percent: float | None, threshold: float | None) -> Cutoff | None:
    """The cutoff that a fixed threshold or a percent of the features gives, if either is set."""
    if threshold is not None:
        return Cutoff(threshold, Basis.FIXED)
    if percent is None:
        return None
    scores = model.index.by_feature(model.scores)
    return percent_cutoff(percent, scores, model.slack(scores))


def percent_cutoff(percent: float, scores: np.ndarray, slack: np.ndarray | float) -> Cutoff:
    """Flag the highest scores and those within `slack` of them, unless such ties would make outliers the majority."""
    position = len(scores) - count_for_percent(len(scores), percent)
    lowest = float(np.partition(scores, position)[position])
    with_ties = Cutoff(lowest, Basis.PERCENT, inclusive=True, percent=percent)
    is_majority = 2 * np.count_nonzero(with_ties.flags(scores, slack)) > len(scores)
    return replace(with_ties, inclusive=False) if is_majority else with_ties


def fence(sensitivity: str, scores: np.ndarray, shapes: Shapes | None, ellipsoid: Ellipsoid | None) -> Cutoff:
    """Flag the scores that lie some interquartile ranges above the third quartile.

    Where most shapes touch, as parcels do, that would flag every street and every sliver. The fence is then that of
    the gaps, and no lower than the size of a usual shape.
    """
    ascending = np.sort(scores)
    basis = Basis.SENSITIVITY
    least = 0.0
    if shapes and 2 * (gaps := int(np.count_nonzero(scores))) < len(scores):
        ascending = ascending[-max(gaps, ceil(LEAST_SHARE_USED * len(scores)), FEWEST_USED) :]
        basis = Basis.TOUCHING
        least = _median_size(shapes, ellipsoid)
    first, third = quartiles(ascending)
    threshold = max(third + FENCE_FACTORS[sensitivity] * (third - first), FENCE_FLOOR * third, least)
    return Cutoff(threshold, basis, can_flag=len(scores) >= FEWEST_FOR_FENCE and not isnan(threshold))


def quartiles(ascending: np.ndarray) -> tuple[float, float]:
    last = len(ascending) - 1
    first, third = np.interp([0.25 * last, 0.75 * last], np.arange(len(ascending)), ascending).tolist()
    return first, third


def count_for_percent(total: int, percent: float) -> int:
    """How many of `total` a percent is: rounded down, but at least 1."""
    return max(1, floor(total * percent / 100 * ROUNDED_UP))


def percent_for_count(total: int, outliers: int) -> float:
    """The percent with the fewest digits that selects exactly this many, and is close to the true share."""
    leading_zeros = max(0, len(str(total // outliers)) - 2)
    decimals = leading_zeros + 1
    while True:
        percent = ceil(100 * outliers * 10**decimals / total) / 10**decimals
        if count_for_percent(total, percent) == outliers:
            return float(percent)
        decimals += 1


def _median_size(shapes: Shapes, ellipsoid: Ellipsoid | None) -> float:
    """The size of a shape is the diagonal of the box around its largest part."""
    lows, highs = (shapes.unwrapped() if ellipsoid else shapes).path_boxes()
    diagonals = np.linalg.norm(cartesian(highs, ellipsoid) - cartesian(lows, ellipsoid), axis=1)
    return float(np.median(np.maximum.reduceat(on_ground(diagonals, ellipsoid), shapes.first_paths)))
