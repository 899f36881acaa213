"""A cutoff says which scores are those of outliers. A rule finds the cutoff for a set of scores."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

import numpy as np

from .model import Model
from .search_table import SearchTable


class Origin(Enum):
    """Where a threshold came from."""

    FIXED = auto()
    PERCENT = auto()  # given or searched
    SENSITIVITY = auto()
    TOUCHING = auto()  # a sensitivity, among shapes of which most touch
    NOTHING_STOOD_OUT = auto()
    BLATANT = auto()  # searched, and over half of the scores are blatant: more than a percent may flag
    REFERENCE = auto()  # searched among the points of the reference
    CAPPED = auto()  # searched, and then lowered to judge new points


@dataclass(frozen=True)
class Cutoff:
    """A threshold for the scores at one k, and how it was arrived at."""

    k: int
    threshold: float
    origin: Origin
    inclusive: bool = False  # whether a score that equals the threshold is an outlier
    percent: float | None = None
    can_flag: bool = True  # false where the scores are too few for the rule to flag any
    from_input: bool = False  # there is a reference, but the threshold was taken from the scores of the input
    search: SearchTable | None = None
    for_new_points: Cutoff | None = None  # a lower cutoff, if this one is too high to judge new points by

    def flags(self, scores: np.ndarray, slack: np.ndarray | float) -> np.ndarray:
        """Which scores are those of outliers. One within `slack` of the threshold counts as equal to it."""
        if self.inclusive:
            return scores + slack >= self.threshold
        return scores - slack > self.threshold


class Rule(Protocol):
    """A way to find a cutoff. Rules are hashable, so that groups with the same rule can be fitted together."""

    @property
    def ks(self) -> tuple[int, ...]:
        """The values of k that it needs scores at."""

    def find_cutoff(self, models: Mapping[int, Model]) -> Cutoff:
        """The cutoff, given a model for each of `ks`."""
