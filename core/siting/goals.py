"""The best next site for each goal: to shorten the average distance, or to close the largest gap.

The average is found by hill climbing from the neighbourhoods with the most to gain, which has no proven bound. Points
far from any site are merged during the climb, but not for the final choice or the figures.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from .. import progress
from ..neighbors.kdtree import Tree
from .network import Demand, Network, NewSite, Options
from .study_area import Mesh

# Up to this many options are all tried.
FEW_OPTIONS = 2000
# Up to this many points of demand are never merged.
FEW_POINTS = 2000
# Among more options, the search starts from this many.
SEEDS = 600
# How many options each round of a climb keeps.
FIRST_CLIMB = (64, 32, 16, 8, 4, 4)
FINAL_CLIMB = (8, 4, 4)


def shorten_average_gap(network: Network) -> NewSite | None:
    """The best next site, or None if no site would help."""
    rows = network.improvable_rows()
    if not len(rows):
        return None
    options = network.options
    demand = network.demand.only(rows)
    possible_gains = demand.weights * (demand.gaps - network.least_gaps[rows])

    seeds = _seeds(options, demand, possible_gains)
    progress.advance(0.4)
    finalists = _climb(network, seeds, _simplified(demand, demand.gaps), FIRST_CLIMB, first_stride=1 / 4)
    local_demand = _seen_from(options.positions[finalists], demand)
    finalists = _climb(network, finalists, local_demand, FINAL_CLIMB, first_stride=1 / 16)

    # Merging points can hide a gain, but the option nearest to the neediest point is sure to help.
    neediest = demand.positions[[possible_gains.argmax()]]
    finalists = np.concatenate([finalists, options.nearest_to(neediest)])
    winner = finalists[demand.gains(options.positions[finalists]).argmax()]
    return _refined(options, int(winner), local_demand)


def _seeds(options: Options, demand: Demand, possible_gains: np.ndarray) -> np.ndarray:
    """The options to start from: those in the neighbourhoods that have the most to gain."""
    if len(options.positions) <= FEW_OPTIONS:
        return np.arange(len(options.positions))
    neighbourhoods = replace(demand, weights=possible_gains).merged(demand.gaps)
    neediest = _highest(neighbourhoods.weights, SEEDS)
    return options.nearest_to(neighbourhoods.positions[neediest])


def _climb(
    network: Network, tried: np.ndarray, demand: Demand, kept_counts: tuple[int, ...], first_stride: float
) -> np.ndarray:
    """In each round, keep the best options and try those a stride away. A stride is a share of an option's gap."""
    options = network.options
    dimensions = options.positions.shape[1]
    directions = np.concatenate([np.eye(dimensions), -np.eye(dimensions)])

    def best_of(numbers: np.ndarray, count: int) -> np.ndarray:
        gains = demand.gains(options.positions[numbers])
        return numbers[_highest(gains, count)]

    for round_number, count in enumerate(kept_counts):
        kept = best_of(tried, count)
        positions = options.positions[kept]
        strides = first_stride * 0.6**round_number * network.gaps_at(positions)
        around = positions[:, None] + strides[:, None, None] * directions
        tried = np.union1d(kept, options.nearest_to(around.reshape(-1, dimensions)))
    return best_of(tried, kept_counts[-1])


def _seen_from(finalists: np.ndarray, demand: Demand) -> Demand:
    """The demand that a site near these positions could help, in full detail close to them and merged far away."""
    distances = np.min([demand.distances_to(position) for position in finalists], axis=0)
    in_reach = np.flatnonzero(distances <= distances.min() + 1.25 * demand.gaps)
    scales = np.clip(distances, demand.gaps / 1000, demand.gaps)
    return _simplified(demand.only(in_reach), scales[in_reach])


def _refined(options: Options, winner: int, demand: Demand) -> NewSite:
    """The winning option, or a better point beside it if a site may go between the options."""
    mesh = options.mesh
    if not mesh:
        return options.site_at(winner)
    total_weight = demand.weights.sum()

    def mean_gain(positions: np.ndarray) -> np.ndarray:
        return demand.gains(positions) / total_weight

    position = options.positions[winner]
    close = cdist(position[None], mesh.positions)[0] < 5 * mesh.radii
    gains = np.full(len(mesh.positions), -np.inf)
    gains[close] = mean_gain(mesh.positions[close])
    best = mesh.maximum(mean_gain, gains, rough=True)
    is_better = best.value > mean_gain(position[None])[0] * (1 + 1e-9)  # by more than a rounding error
    return NewSite(best.xy, mesh.crs) if is_better else options.site_at(winner)


def _simplified(demand: Demand, scales: np.ndarray) -> Demand:
    """Merge points that are much closer together than their scale, unless there are few."""
    return demand.merged(scales / 8) if len(scales) > FEW_POINTS else demand


def _highest(values: np.ndarray, count: int) -> np.ndarray:
    """The indices of the `count` highest values, highest first."""
    position = max(len(values) - count, 0)
    contenders = np.flatnonzero(values >= np.partition(values, position)[position])
    return contenders[np.argsort(-values[contenders], kind="stable")[:count]]


def close_largest_gap(network: Network) -> NewSite | None:
    """The best next site, or None if no site would help."""
    options = network.options
    if not network.largest_circle:
        return _nearest_to_worst_served(network)
    if options.mesh:
        return NewSite(network.largest_circle.xy, options.mesh.crs)
    gaps = network.gaps_at(options.positions)
    return options.site_at(int(gaps.argmax())) if gaps.max(initial=0) > network.least_gain else None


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
