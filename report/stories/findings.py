"""Which misplaced records a report lists."""

from __future__ import annotations

import numpy as np

from ...core.misplaced import Misplaced
from .base import MOST_LISTED


def listed_rows(found: Misplaced) -> np.ndarray:
    """The farthest record of each finding, the farthest first."""
    outliers = np.flatnonzero(found.is_outlier)
    distances = np.nan_to_num(found.scores[outliers], nan=np.inf)
    outliers = outliers[np.argsort(-distances, kind="stable")]
    _, first_of_finding = np.unique(found.finding_ids[outliers], return_index=True)
    return outliers[np.sort(first_of_finding)][:MOST_LISTED]
