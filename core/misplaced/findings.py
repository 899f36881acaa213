"""A finding is some records that went wrong together, such as a stack or a huddle."""

from __future__ import annotations

import numpy as np

from .case import Case
from .causes import CAUSES, Cause
from .spots import huddles


def finding_numbers(case: Case) -> np.ndarray:
    """For each row a number from 0, or -1 if it has no cause. A finding has one group and one cause."""
    spots = case.survey.spots
    rows = np.flatnonzero(case.verdicts.causes != Cause.NONE)
    keys = spots.of_row[rows].astype(np.int64)  # off the globe, each spot is a finding
    is_placed = spots.on_globe[keys]
    placed = keys[is_placed]
    groups = spots.groups[placed]
    kinds = groups * len(CAUSES) + case.verdicts.causes[rows[is_placed]]
    keys[is_placed] = len(spots) + huddles(spots.positions[placed], kinds, case.survey.near[groups])
    numbers = np.full(len(case.records), -1, np.int32)
    numbers[rows] = np.unique(keys, return_inverse=True)[1]
    return numbers
