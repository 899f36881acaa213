"""What the search for misplaced records gives: columns by row and a summary by group."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np

from ..outliers.analysis import Counts
from ..placement import Metric, Placement
from ..records import Frozen, Reason, Records

if TYPE_CHECKING:
    from .detector import MisplacedDetector


class Cause(IntEnum):
    NONE = 0
    SWAPPED = 1
    SIGN = 2
    DECIMAL = 3
    DEGREES = 4
    ZERO = 5
    EQUAL = 6
    IMPOSSIBLE = 7
    OTHER_GROUP = 8
    FAR = 9

    @property
    def code(self) -> str:
        """Its public name, the same in every language."""
        return self.name.lower()


@dataclass(frozen=True)
class MisplacedGroup:
    label: Hashable
    counts: Counts
    metric: Metric
    limit: float  # a wider gap than this detaches a record without any other evidence; NaN if it has a reason
    reason: Reason  # why it could not be judged; its records off the globe are outliers all the same


@dataclass(frozen=True, eq=False)
class Misplaced(Frozen):
    """The arrays have a row for each of `points`, and mean nothing where that has a reason."""

    detector: MisplacedDetector
    points: Records
    map_placement: Placement  # one for all groups; its coordinates are NaN off the globe
    scores: np.ndarray  # the distance to the main body of the group: 0 within it, NaN off the globe
    is_outlier: np.ndarray
    ranks: np.ndarray  # within the group: outliers first, then the widest gap first
    causes: np.ndarray
    fixes: np.ndarray  # x and y in the layer's CRS; NaN unless just one repair fits
    map_fixes: np.ndarray  # the same in the coordinates of the frame
    fix_distances: np.ndarray  # from the best repair to the body, even if it has a rival; else NaN
    hosts: np.ndarray  # for OTHER_GROUP, the index of the label that it lies among; else -1
    finding_ids: np.ndarray  # from 0, shared by a stack or huddle of one group and cause; -1 for an inlier
    finding_sizes: np.ndarray  # the records in its finding
    stack_sizes: np.ndarray  # the records of its group on its very spot
    groups: tuple[MisplacedGroup, ...]  # one for each of the points' labels
    counts: Counts

    @property
    def frames(self) -> tuple[Placement, ...]:
        return (self.map_placement,)

    @property
    def metric(self) -> Metric:
        return self.map_placement.metric
