"""What the ranks in a layer give away: which scores the run took for ties, and which rows it judged together.

A rank is one more than the number of scores in the group that are higher and do not tie. So among a group's scores,
from the highest down, the one at a row's rank is the highest that ties with that row's own.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np

from ...core.outliers.models import MOST_SLACK
from ...core.sorting import rows_by_label


def widest_tie(scores: np.ndarray, ranks: np.ndarray, scales: np.ndarray) -> float | None:
    """The largest gap between two scores that tie, divided by their scale. As slack, it gives just the run's ties.

    None if these are not the very scores that were ranked together.
    """
    if not ((ranks >= 1) & (ranks <= len(scores))).all():
        return None
    gaps = np.sort(scores)[len(scores) - ranks.astype(np.intp)] - scores
    if _is_wide(gaps, scores).any():
        return None
    return float(np.divide(gaps, scales, out=np.zeros(len(scores)), where=scales > 0).max(initial=0))


def could_be_groups(values: Sequence[Hashable], scores: np.ndarray, ranks: np.ndarray) -> bool:
    """Whether, among the rows with each value, the ranks start at 1 and rise as the scores fall."""
    for rows in rows_by_value(values).values():
        falling = rows[np.argsort(-scores[rows])]
        is_lower = _is_wide(np.diff(scores[falling]), scores[falling[1:]])
        if ranks[falling[0]] != 1 or (np.diff(ranks[falling])[is_lower] <= 0).any():
            return False
    return True


def rows_by_value(values: Sequence[Hashable]) -> dict[Hashable, np.ndarray]:
    numbers: dict[Hashable, int] = {}
    labels = np.array([numbers.setdefault(value, len(numbers)) for value in values], np.intp)
    return dict(zip(numbers, rows_by_label(labels).values()))


def _is_wide(gaps: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Too wide for a tie, or for the rounding of a file."""
    return np.abs(gaps) > MOST_SLACK * (1 + scores)
