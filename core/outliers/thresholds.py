"""The rules that set a threshold at a given k: a fixed value, a percent, or Tukey's fence."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import count
from math import ceil, floor

import numpy as np

from .cutoff import Cutoff, Origin
from .model import Model

FENCE_FACTORS = {"low": 2.0, "medium": 1.5, "high": 1.0}
# With fewer scores than this, none can ever lie beyond a fence.
FEWEST_FOR_FENCE = 4
# The lowest fence, as a multiple of Q3. The quartiles of a grid all but coincide, and centimetres would count.
FENCE_FLOOR = 1.01


@dataclass(frozen=True)
class _AtOneK:
    k: int

    @property
    def ks(self) -> tuple[int, ...]:
        return (self.k,)


@dataclass(frozen=True)
class Fixed(_AtOneK):
    threshold: float

    def decide(self, models: Mapping[int, Model]) -> Cutoff:
        return Cutoff(self.k, self.threshold, Origin.FIXED)


@dataclass(frozen=True)
class Percent(_AtOneK):
    """The highest scores with all their ties, unless the ties would make outliers the majority."""

    percent: float

    def decide(self, models: Mapping[int, Model]) -> Cutoff:
        model = models[self.k]
        scores = model.index.counted(model.scores)
        position = len(scores) - count_for_percent(len(scores), self.percent)
        lowest = float(np.partition(scores, position)[position])
        with_ties = Cutoff(self.k, lowest, Origin.PERCENT, inclusive=True, percent=self.percent)
        is_majority = 2 * np.count_nonzero(with_ties.flags(scores, model.slack(scores))) > len(scores)
        return replace(with_ties, inclusive=False) if is_majority else with_ties


@dataclass(frozen=True)
class Fence(_AtOneK):
    sensitivity: str

    def decide(self, models: Mapping[int, Model]) -> Cutoff:
        model = models[self.k]
        first, third = quartiles(np.sort(model.index.counted(model.scores)))
        threshold = max(third + FENCE_FACTORS[self.sensitivity] * (third - first), FENCE_FLOOR * third)
        return Cutoff(self.k, threshold, Origin.SENSITIVITY, can_flag=model.index.total >= FEWEST_FOR_FENCE)


def given_rule(k: int, percent: float | None, threshold: float | None) -> Fixed | Percent | None:
    """The rule that the user set, if any."""
    if threshold is not None:
        return Fixed(k, threshold)
    return None if percent is None else Percent(k, percent)


def quartiles(ascending: np.ndarray) -> tuple[float, float]:
    """Q1 and Q3, linearly interpolated. np.quantile would cost more than scoring a small group."""

    def at(share: float) -> float:
        below, fraction = divmod(share * (len(ascending) - 1), 1)
        low, high = ascending[int(below) : int(below) + 2]
        return float(low + fraction * (high - low))

    return at(0.25), at(0.75)


def count_for_percent(total: int, percent: float) -> int:
    # The nudge keeps 0.7 % of 11,000 at 77, which floating point makes 76.999...
    return max(1, floor(total * percent / 100 * (1 + 1e-14)))


def percent_for_count(total: int, outliers: int) -> float:
    """The percent with the fewest digits that selects exactly this many, and is close to the true share."""
    first_decimal = max(0, len(str(total // outliers)) - 2) + 1
    candidates = (ceil(100 * outliers * 10**digits / total) / 10**digits for digits in count(first_decimal))
    return float(next(percent for percent in candidates if count_for_percent(total, percent) == outliers))
