"""What `find_outliers` returns: the detection of global or local outliers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import progress
from ..columns import Column, counted, measured, texts
from ..detection import Detection
from ..neighbors.shape_index import locations_of
from ..records import Records
from .detectors import Detector, LocalDetector
from .edge import distances_to_edge
from .fit import Fit, NewPoints

NEAR_MISSES = 5


@dataclass(frozen=True, eq=False)
class Outliers(Detection):
    """Both mappings have an entry for each group that was judged, by its number."""

    detector: Detector
    fits: Mapping[int, Fit]  # of its own points, or of the reference's
    scored: Mapping[int, Fit | NewPoints]  # what was found for its rows; without a reference, the fit itself

    def columns(self) -> list[Column]:
        shared = [*self._verdict_columns(), texts("OUT_NOTE", self.notes())]
        if isinstance(self.detector, LocalDetector):
            return [measured("LOF", self.scores), *shared, measured("OUT_DIST", self.inlier_distances)]
        return [measured("NTHDIST", self.scores), *shared]

    @property
    def reference(self) -> Records | None:
        return self.map_placement.reference

    @property
    def fit(self) -> Fit | None:
        """The only one, in a run without groups."""
        return None if self.records.grouped_by else self.fits.get(0)

    @cached_property
    def inlier_distances(self) -> np.ndarray:
        """From each point that scored as a local outlier to the nearest inlier; NaN for the others."""
        distances = np.full(len(self.records), np.nan)
        with progress.share(0):
            for group, rows in self.records.rows_by_group().items():
                distances[rows] = self.scored[group].inlier_distances
        return distances

    @cached_property
    def stacked(self) -> int:
        """How many of the input's points share their location with another, whatever their groups."""
        placed = self.map_placement.records
        if not placed.usable.any():
            return 0
        if self.fit and not self.reference:
            counts = self.fit.locations.counts
        else:
            with progress.share(0):
                counts = locations_of(placed.places(np.flatnonzero(placed.usable)), self.metric.ellipsoid).counts
        return int(counts[counts > 1].sum())

    @cached_property
    def near_misses(self) -> np.ndarray:
        """The rows of the five inliers that came nearest to their group's threshold, the nearest first."""
        rows = np.flatnonzero(self.records.usable & ~self.is_outlier)
        thresholds = self.thresholds[self.records.groups[rows]]
        shares = np.divide(self.scores[rows], thresholds, out=np.ones(len(rows)), where=thresholds > 0)
        return rows[np.argsort(-shares, kind="stable")[:NEAR_MISSES]]

    @cached_property
    def is_on_edge(self) -> np.ndarray:
        """True for each outlier that is nearer to the edge of the data than to its k-th neighbour.

        It may have neighbours beyond the edge that the layer leaves out. All false with a reference.
        """
        on_edge = np.zeros(len(self.records), bool)
        if self.reference or not self.is_outlier.any():
            return on_edge
        k_distances = np.empty(len(self.records))
        for group, rows in self.records.rows_by_group().items():
            k_distances[rows] = self.fits[group].k_distances
        vertices, rows = self.map_placement.records.vertices()
        of_outliers = np.flatnonzero(self.is_outlier[rows])
        rows = rows[of_outliers]
        on_edge[rows[distances_to_edge(vertices, of_outliers, self.metric.ellipsoid) < k_distances[rows]]] = True
        return on_edge

    def _ranks_in(self, group: int, rows: np.ndarray) -> np.ndarray:
        return self.scored[group].ranks

    def _setting_columns(self) -> list[Column]:
        neighbors = np.zeros(len(self.thresholds), np.int32)
        neighbors[list(self.fits)] = [fit.neighbors for fit in self.fits.values()]
        return [counted("NEIGHBORS", neighbors, neighbors > 0), *super()._setting_columns()]
