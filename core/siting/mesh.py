"""The area's cells as measured on the ground: to average over the area, and to find its best point."""

from __future__ import annotations

from math import ceil, fsum, log2, sqrt
from typing import Callable, NamedTuple

import numpy as np

from .. import progress
from ..space.area import Area
from ..space.cells import Cells

# A thorough search misses no point whose value is better by this share.
TOLERANCE = 5e-4

# Takes an array with a row for each point, and gives one with an entry for each.
PointFunction = Callable[[np.ndarray], np.ndarray]


class Maximum(NamedTuple):
    value: float
    xy: np.ndarray


class Mesh:
    """About `count` cells over an area. `to_positions` takes x and y in the area's CRS, and may give NaN."""

    def __init__(self, area: Area, count: int, to_positions: PointFunction) -> None:
        cells = _cut(area, count)
        positions = to_positions(cells.centres)
        # From each centre to the cell's right edge and its top edge. Half the step is measured, to stay well inside.
        step_right, step_up = np.diag(cells.half_size / 2)
        right = 2 * (to_positions(cells.centres + step_right) - positions)
        up = 2 * (to_positions(cells.centres + step_up) - positions)
        on_earth = ~np.isnan(right + up).any(axis=1)

        # On the ground, a cell is close to a parallelogram.
        right_squared = (right * right).sum(axis=1)[on_earth]
        up_squared = (up * up).sum(axis=1)[on_earth]
        skew = (right * up).sum(axis=1)[on_earth]
        to_far_corner = np.sqrt(right_squared + up_squared + 2 * np.abs(skew))

        self.crs = area.crs
        self.cells = cells.only(on_earth)
        self.positions = positions[on_earth]
        self.sizes = 4 * np.sqrt(np.maximum(right_squared * up_squared - skew**2, 0))
        self.radii = 1.05 * to_far_corner  # the scale varies a little within a cell
        self._to_positions = to_positions

    def maximum(self, value_at: PointFunction, values: np.ndarray, rough: bool = False) -> Maximum:
        """Find where in the area a function of position is greatest. `values` are those at `self.positions`.

        The function may change by at most 1 per unit of distance. So no point of a cell exceeds the value at its
        centre plus its radius, and only the cells that could still beat the best are quartered.
        A rough search follows just a few of those.
        """
        rounds = 10 if rough else 20
        followed = 12 if rough else 200
        cells = self.cells
        radii = self.radii
        best = Maximum(-np.inf, np.full(2, np.nan))
        for _ in range(rounds):
            better = np.flatnonzero(cells.inside & (values > best.value))
            if len(better):
                winner = better[values[better].argmax()]
                best = Maximum(float(values[winner]), cells.centres[winner])

            hopeful = values + radii > best.value
            within_tolerance = radii[hopeful].max(initial=0) < TOLERANCE * abs(best.value)
            if rough or within_tolerance:
                rows = np.flatnonzero(hopeful)
                best_first = rows[np.argsort(-values[rows], kind="stable")]
                hopeful[best_first[followed:]] = False
            if not hopeful.any():
                break

            cells, parents = cells.only(hopeful).quartered()
            radii = radii[hopeful][parents] / 2
            values = self._values_of(cells, value_at)
        return best

    def _values_of(self, cells: Cells, value_at: PointFunction) -> np.ndarray:
        positions = self._to_positions(cells.centres)
        on_earth = ~np.isnan(positions[:, 0])
        values = np.full(len(positions), -np.inf)
        values[on_earth] = value_at(positions[on_earth])
        return values


def _cut(area: Area, count: int) -> Cells:
    """About `count` cells that are nearly square in the area's CRS."""
    perimeter = fsum(np.hypot(*(area.ends - area.starts).T))
    least_side = perimeter / (20 * count)  # or a sliver would have countless cells along its edges
    side = max(sqrt(area.size / count), least_side)
    extent = np.ptp(area.starts, axis=0)
    columns_and_rows = np.ceil(extent / side)

    # Start from one cell that is so large that quartering it this often gives cells of the right size.
    levels = ceil(log2(columns_and_rows.max()))
    half_size = extent / columns_and_rows * 2.0 ** (levels - 1)
    cells = Cells.single(area, area.starts.min(axis=0) + half_size, half_size)
    for _ in progress.steps(range(levels), costs=2.0 ** np.arange(levels)):
        cells, _parents = cells.quartered()
    return cells
