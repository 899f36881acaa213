"""A finding is some records that went wrong together, such as a stack or a huddle."""

from __future__ import annotations

import numpy as np

from .case import Case
from .causes import CAUSES
from .spots import huddles

LARGE = 10  # records in a finding


def finding_numbers(case: Case, causes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each row a number from 0, or -1 if it has no cause.

    Errors come before the causes that are only noted. Large findings come first, by size, and then the farthest.
    """
    rows = np.flatnonzero(causes)
    keys = _keys(case, rows)
    distances = np.nan_to_num(scores[rows], nan=np.inf)
    _, key_of, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    large_sizes = np.where(sizes >= LARGE, sizes, 0)[key_of]
    order = np.lexsort((keys, -distances, -large_sizes, ~case.verdicts.is_error[rows]))
    _, first, finding_of = np.unique(keys[order], return_index=True, return_inverse=True)
    numbers = np.full(len(causes), -1, np.int32)
    numbers[rows[order]] = first.argsort().argsort()[finding_of]
    return numbers


def _keys(case: Case, rows: np.ndarray) -> np.ndarray:
    """Unless the evidence says otherwise, a finding is a huddle of one group and cause, or a spot off the globe."""
    spots = case.by_group.spots
    spot_of = spots.of_row[rows]
    causes = case.verdicts.causes[rows].astype(np.int64)
    steps = case.by_group.body.near[spots.groups[spot_of]]
    keys = spot_of * np.int64(len(CAUSES)) + causes
    can_huddle = spots.on_globe[spot_of] & (steps > 0)
    placed = spot_of[can_huddle]
    kinds = spots.groups[placed] * np.int64(len(CAUSES)) + causes[can_huddle]
    huddle_of = huddles(spots.positions[placed], kinds, steps[can_huddle]).astype(np.int64)
    keys[can_huddle] = len(spots) * len(CAUSES) + huddle_of
    given = case.verdicts.detail("finding", rows)
    return np.where(given >= 0, -1 - given, keys)
