"""What all kinds of model have in common."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from ..neighbors.index import NeighborIndex


class Model(Protocol):
    """Scores of the fitted locations, and a way to score new points against them."""

    @property
    def index(self) -> NeighborIndex: ...

    @property
    def k(self) -> int: ...

    @property
    def scores(self) -> np.ndarray: ...

    def score(self, queries: np.ndarray) -> np.ndarray: ...

    def slack(self, scores: np.ndarray | float) -> np.ndarray | float:
        """How far the rounding of the coordinates could have moved these scores."""
