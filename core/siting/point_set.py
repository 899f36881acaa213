"""A layer's points as the search takes them: distinct, weighted, and in an order that does not depend on the rows'."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..errors import WeightsError
from ..neighbors.locations import distinct_locations
from ..placement import converted
from ..records import Records
from ..space.area import Area
from ..space.crs import Transform
from ..space.distance import Metric
from ..space.geodesy import cartesian
from ..space.round_trip import truly_inside


@dataclass(frozen=True)
class PointSet:
    """The arrays have one entry for each distinct location."""

    source: Records  # in its own CRS
    converted: Records  # in the metric's coordinates
    rows: np.ndarray  # the record that stands for the location
    coordinates: np.ndarray
    positions: np.ndarray
    weights: np.ndarray  # summed over the location's records

    @classmethod
    def of(cls, source: Records, metric: Metric, transform: Transform, weights: np.ndarray | None = None) -> PointSet:
        """Rows whose weight is NaN or 0 are left out."""
        placed = converted(replace(source, coordinates=source.coordinates[:, :2]), metric, transform)
        placed.check_any_usable()
        coordinates = placed.coordinates

        if weights is None:
            weights = np.ones(len(coordinates))
        rows = np.flatnonzero(placed.usable & (weights > 0))
        impossible = int(np.count_nonzero((weights < 0) | np.isinf(weights)))
        if impossible or not len(rows):
            raise WeightsError(source.name, impossible)
        rows = rows[weights[rows].argsort(kind="stable")]  # the rounding of a sum depends on the order of its terms
        relative_weights = weights[rows] / weights[rows].max()  # so that no sum overflows

        locations = distinct_locations(coordinates[rows])
        _, firsts = np.unique(locations.of_point, return_index=True)
        return cls(
            source=source,
            converted=placed,
            rows=rows[firsts],
            coordinates=locations.coordinates,
            positions=cartesian(locations.coordinates, metric.ellipsoid),
            weights=np.bincount(locations.of_point, relative_weights),
        )

    def within(self, area: Area, transform: Transform) -> PointSet:
        """The locations that lie in the area or on its boundary."""
        xy = self.source.coordinates[self.rows, :2]
        covered = area.covers(transform(xy, self.source.crs, area.crs), transform)
        kept = truly_inside(covered, xy, self.source.crs, area.crs, transform)
        return replace(
            self,
            rows=self.rows[kept],
            coordinates=self.coordinates[kept],
            positions=self.positions[kept],
            weights=self.weights[kept],
        )
