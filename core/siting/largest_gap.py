"""The goal "gap": the next site goes to the worst-served point."""

from __future__ import annotations

import numpy as np

from ..neighbors.tree import Tree
from .mesh import Mesh
from .network import Network
from .options import NewSite


def close_largest_gap(network: Network) -> NewSite | None:
    """The best next site, or None if no site would help."""
    if not network.largest_circle:
        return _nearest_to_worst_served(network)
    if network.options.mesh:
        return NewSite(network.largest_circle.xy, network.options.mesh.crs)
    return _loneliest_candidate(network)


def _loneliest_candidate(network: Network) -> NewSite | None:
    gaps = network.gaps_at(network.options.positions)
    if gaps.max(initial=0) <= network.least_gain:
        return None
    return network.options.site_at(int(gaps.argmax()))


def _nearest_to_worst_served(network: Network) -> NewSite | None:
    rows = network.improvable_rows()
    if not len(rows):
        return None
    worst = rows[network.demand.gaps[rows].argmax()]
    position = network.demand.positions[[worst]]
    options = network.options
    is_outside_area = network.least_gaps[worst] > network.least_gain  # a point inside is an option itself
    if options.mesh and is_outside_area:
        return _nearest_in_area(network, options.mesh, position)
    return options.site_at(options.nearest_to(position)[0])


def _nearest_in_area(network: Network, mesh: Mesh, position: np.ndarray) -> NewSite:
    target = Tree(position)

    def closeness(positions: np.ndarray) -> np.ndarray:
        return -network.distances_to(target, positions)

    closest = mesh.maximum(closeness, closeness(mesh.positions))
    return NewSite(closest.xy, mesh.crs)
