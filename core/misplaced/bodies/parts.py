"""A main body that falls into two parts, of which the coordinates alone cannot say that one is wrong."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import lengths, spread
from ..ground import Ground
from .linkage import spanning_trees
from .survey import Survey

SAMPLE = 300
SMALLEST_PART = 0.2
# The gap between the parts is at least so many times as wide as either.
WIDE = 2


class Parts(NamedTuple):
    smaller_share: float  # of the body's spots
    gap: float


def two_parts(layer: Survey, ground: Ground) -> Parts | None:
    positions = layer.spots.positions[spread(np.flatnonzero(layer.body.holds), SAMPLE)]
    if len(positions) < 10:
        return None
    turns, steps = spanning_trees(positions, np.zeros(len(positions), np.intp))
    is_first = turns < turns[steps.argmax()]
    width = max(lengths(np.ptp(positions[is_part], axis=0)) for is_part in (is_first, ~is_first))
    share = float(min(is_first.mean(), 1 - is_first.mean()))
    if share < SMALLEST_PART or steps.max() < WIDE * width:
        return None
    return Parts(share, float(ground.distances(steps.max(keepdims=True))[0]))
