"""Which misplaced records a report lists."""

from __future__ import annotations

import numpy as np

from ...core.misplaced import Misplaced
from .base import MOST_LISTED

# Of one finding's records that have no fix.
MOST_UNFIXED = 10


def listed_rows(found: Misplaced) -> np.ndarray:
    """The records of the findings, in the order of the findings, and within each the farthest first.

    Where they are too many, each finding gets its first record before any gets a second.
    """
    rows = np.flatnonzero(found.finding_ids >= 0)
    distances = np.nan_to_num(found.scores[rows], nan=np.inf)
    rows = rows[np.lexsort((-distances, found.finding_ids[rows]))]
    finding_ids = found.finding_ids[rows]
    place_in_finding = np.arange(len(rows)) - np.searchsorted(finding_ids, finding_ids)
    has_fix = ~np.isnan(found.fixes[rows, 0])
    wanted = np.flatnonzero(has_fix | (place_in_finding < MOST_UNFIXED))
    listed = wanted[np.argsort(place_in_finding[wanted], kind="stable")[:MOST_LISTED]]
    return rows[np.sort(listed)]
