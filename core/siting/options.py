"""Where a new site may go."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..neighbors.tree import Tree
from ..space.crs import Crs
from .mesh import Mesh
from .point_set import PointSet


@dataclass(frozen=True)
class NewSite:
    xy: np.ndarray
    crs: Crs  # of the layer or the area that it was taken from
    row: int | None = None  # in that layer


class Options:
    """The points that a search tries, by number: first the listed ones, and then the mesh's centres in the area.

    The listed points are the candidates, or else the points to serve. With a mesh, a site may also go anywhere
    between the options.
    """

    def __init__(self, listed: PointSet | None, mesh: Mesh | None) -> None:
        self._listed = listed
        self.mesh = mesh
        positions = []
        if listed:
            positions.append(listed.positions)
        if mesh:
            positions.append(mesh.positions[mesh.cells.inside])
        self.positions = np.concatenate(positions)
        self.tree = Tree(self.positions)

    def nearest_to(self, positions: np.ndarray) -> np.ndarray:
        """The numbers of the options that are the nearest to one of these positions."""
        _, numbers = self.tree.nearest(positions, 1)
        return np.unique(numbers)

    def site_at(self, option: int) -> NewSite:
        if self._listed:
            if option < len(self._listed.rows):
                row = int(self._listed.rows[option])
                return NewSite(self._listed.source.coordinates[row, :2], self._listed.source.crs, row)
            option -= len(self._listed.rows)
        if not self.mesh:
            raise IndexError(option)
        return NewSite(self.mesh.cells.centres[self.mesh.cells.inside][option], self.mesh.crs)
