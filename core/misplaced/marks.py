"""Marks: what shows in coordinates by themselves. Each function takes rows of x and y."""

from __future__ import annotations

import numpy as np

from .arrays import spread
from .ground import Ground
from .spots import LARGEST_COORDINATE

# 99, 999.9, 9999 and so on, with either sign; and the limits of 16 and 32 bits.
NINES = [round(10.0**whole - 10.0**-decimals, decimals) for whole in range(2, 11) for decimals in range(8)]
PLACEHOLDERS = np.array([*NINES, 32767, 32768, 2**31 - 1, 2**31], float)
# A record is rounded if it has so many digits fewer than is usual, and is then uncertain by about a kilometre or more.
FEWER_DIGITS = 3
NEARLY = 1e-7  # of a step


def is_origin(xy: np.ndarray) -> np.ndarray:
    return (xy[:, 0] == 0) & (xy[:, 1] == 0)


def has_zero(xy: np.ndarray) -> np.ndarray:
    return (xy[:, 0] == 0) | (xy[:, 1] == 0)


def has_copy(xy: np.ndarray) -> np.ndarray:
    """One coordinate is a copy of the other."""
    return xy[:, 0] == xy[:, 1]


def is_placeholder(xy: np.ndarray) -> np.ndarray:
    """For each coordinate, whether it is a number that people and programs write for "unknown"."""
    sizes = np.abs(xy)
    known = np.sort(np.r_[PLACEHOLDERS, PLACEHOLDERS.astype(np.float32)])
    is_large = sizes >= known[0]
    large = sizes[is_large]
    is_large[is_large] = (known.take(known.searchsorted(large), mode="clip") == large) | (large > LARGEST_COORDINATE)
    return np.asarray(is_large)


def is_too_large_for_degrees(xy: np.ndarray) -> np.ndarray:
    """Both coordinates are: they are metres or feet, or have lost their decimal points."""
    return (np.abs(xy[:, 0]) > 360) & (np.abs(xy[:, 1]) > 360)


def rounding_steps(xy: np.ndarray, ground: Ground) -> np.ndarray:
    """For a row that is far coarser than most, the step to which both its coordinates are rounded; else 0."""
    steps = np.zeros(len(xy))
    if not ground.has_ellipsoid:
        return steps
    in_degrees = ground.metric.crs.is_geographic
    sample = xy[spread(np.flatnonzero(np.isfinite(xy[:, 0] + xy[:, 1]) & ~has_zero(xy)))]
    if not len(sample) or (in_degrees and np.mean(_is_multiple(sample, 1 / 60, tolerance=0.01)) > 0.1):
        return steps  # of coordinates in whole minutes, many are round by chance
    candidates = (0.01, 0.1, 1.0) if in_degrees else (1e3, 1e4, 1e5)
    rows = np.flatnonzero(_is_whole(xy[:, 0] / candidates[0]))
    for step in candidates:
        rows = rows[_is_multiple(xy[rows], step)]
        if np.mean(_is_multiple(sample, step / 10 ** (FEWER_DIGITS - 1))) < 0.5:
            steps[rows] = step
    return steps


def _is_multiple(xy: np.ndarray, step: float, tolerance: float = NEARLY) -> np.ndarray:
    is_whole = _is_whole(xy / step, tolerance)
    return is_whole[:, 0] & is_whole[:, 1]


def _is_whole(counts: np.ndarray, tolerance: float = NEARLY) -> np.ndarray:
    return np.abs(counts - np.round(counts)) < tolerance
