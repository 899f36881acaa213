"""Marks: what shows in a pair of coordinates by itself. Each function flags rows of x and y."""

from __future__ import annotations

import numpy as np


def is_origin(xy: np.ndarray) -> np.ndarray:
    return (xy[:, 0] == 0) & (xy[:, 1] == 0)


def has_zero(xy: np.ndarray) -> np.ndarray:
    return (xy[:, 0] == 0) | (xy[:, 1] == 0)


def has_copy(xy: np.ndarray) -> np.ndarray:
    """One coordinate is a copy of the other."""
    return xy[:, 0] == xy[:, 1]
