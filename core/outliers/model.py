"""A model holds the scores of the fitted locations at one k, and can score new points against them."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from ..neighbors.index import NeighborIndex
from ..space.shapes import Places


class Model(Protocol):
    """What the local and the global model have in common."""

    @property
    def index(self) -> NeighborIndex: ...

    @property
    def k(self) -> int: ...

    @property
    def scores(self) -> np.ndarray:
        """One for each location of the index."""

    @property
    def k_distances(self) -> np.ndarray:
        """From each location of the index to its k-th neighbour."""

    def score(self, places: Places) -> np.ndarray:
        """The scores of new places in the metric's coordinates, which leave the fitted ones unchanged."""

    def slack(self, scores: np.ndarray | float) -> np.ndarray | float:
        """How far the rounding of the coordinates could have moved these scores."""
