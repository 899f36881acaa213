"""Ranking scores."""

from __future__ import annotations

import numpy as np

from . import progress


def rank(scores: np.ndarray, slack: np.ndarray | float = 0.0) -> np.ndarray:
    """One more than the number of higher scores, so that ties share a rank. A score within `slack` is a tie."""
    order = scores.argsort()
    progress.allow_cancel()
    not_higher = scores[order].searchsorted((scores + slack)[order], side="right")
    ranks = np.empty(len(scores), np.int32)
    ranks[order] = 1 + len(scores) - not_higher
    progress.allow_cancel()
    return ranks
