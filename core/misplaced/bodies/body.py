"""The main body of each group, and how wide a gap detaches a spot from it.

A spot's gap is the longest step on the easiest path from it to a large cluster of its group. The constants were
chosen on the sets of the benchmark, where the mean F1 moves by less than 0.05 for any sensible choice.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...sorting import quantile
from ..arrays import groups_by_size
from ..spots import FEWEST, Spots
from .linkage import Linkage, gaps

# The radius holds this share of the body: the outskirts, but not the last straggler.
RADIUS_SHARE = 0.98
# The ordinary gap is the one that this share of the body stays within.
GAP_SHARE = 0.9
# A gap detaches if it exceeds both of these. The first guards large samples, and the second small or sparse ones.
LIMIT_RADII = 1
LIMIT_GAPS = 8
# Within either of these, a location is near the body: that is where the next true record would fall.
NEAR_RADII = 0.25
NEAR_GAPS = 2
# One city may hold most of a country's records. Gaps that one spot in twenty exceeds are then the countryside,
# provided that so many steps are as wide.
COUNTRYSIDE_SHARE = 0.95
RECURRING = 5
# The countryside has towns if this share of the wide steps leads to several spots close together.
TOWN_SHARE = 1 / 3
# The gaps of other groups, or of a countryside without towns, stretch a limit no more than this many times.
MOST_STRETCH = 8
# Thousands of scattered errors are stepping stones for each other, so no chain counts beyond so many limits.
FARTHEST = 5


@dataclass(frozen=True, eq=False)
class Body:
    holds: np.ndarray  # a flag for each spot
    limits: np.ndarray  # for each group, the widest gap that does not detach
    near: np.ndarray  # for each group, the distance within which a location is among its records


def majority(spots: Spots, linkage: Linkage, least_limit: float) -> tuple[Body, np.ndarray]:
    """A first body, which less than half of a group cannot sway, and flags for the tightest half of each group."""
    holds = np.zeros(len(spots), bool)
    is_core = np.zeros(len(spots), bool)
    limits = np.full(spots.group_count, np.nan)
    for rows in groups_by_size(linkage.groups):
        spot_gaps = gaps(linkage.links[rows], rows.shape[1] // 2 + 1)
        narrowest = spot_gaps.min(axis=1)
        limit = np.maximum(narrowest, quantile(linkage.radii[rows], 0.5))
        limit[limit == 0] = least_limit
        limits[linkage.groups[rows[:, 0]]] = limit
        holds[linkage.members[rows]] = spot_gaps <= limit[:, None]
        is_core[linkage.members[rows]] = spot_gaps == narrowest[:, None]
    return Body(holds, limits, near=limits), is_core


def main_body(spots: Spots, linkage: Linkage, least_limit: float, factor: float) -> Body:
    """Every cluster of over a fifth of a group, with all that hangs on to one.

    `factor` scales the limits. `least_limit` stands in for them where the body is a single spot.
    """
    spot_gaps = np.full(len(spots), np.inf)
    limits = np.full(spots.group_count, np.nan)
    near = np.full(spots.group_count, np.nan)
    floors = np.zeros(spots.group_count)
    is_member = np.bincount(linkage.members, minlength=len(spots)) > 0
    is_few = spots.total(is_member) < FEWEST
    for rows in groups_by_size(linkage.groups):
        groups = linkage.groups[rows[:, 0]]
        links = linkage.links[rows]
        radii = linkage.radii[rows]
        size = rows.shape[1]
        over_a_fifth = min(max(size // 5 + 1, 2), size)
        found = gaps(links, over_a_fifth)
        floors[groups] = least_limit * (quantile(radii, 0.75) == 0)
        limits[groups], near[groups] = _grow(found, links, radii, is_few[groups], floors[groups])
        spot_gaps[linkage.members[rows]] = np.maximum(found, radii / FARTHEST)
    # A group that was sampled in one corner of its ground borrows the limit of the median group.
    median_limit = quantile(limits[None, ~np.isnan(limits)], 0.5)
    limits = np.clip(median_limit, limits, MOST_STRETCH * limits)
    limits = np.maximum(factor * limits, floors)
    return Body(spot_gaps <= limits[spots.groups], limits, np.maximum(near, floors))


def _grow(
    spot_gaps: np.ndarray, links: np.ndarray, radii: np.ndarray, is_few: np.ndarray, floors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The limit of each group, and what is near it. The arrays have a row for each group.

    The body starts as the best-attached three quarters, takes in what is within its limit, and is measured again
    until it stops growing. So real outskirts widen the limit, while remote errors never get a say in it.
    """
    count, size = links.shape
    each = np.arange(count)
    sorted_links = np.sort(links, axis=1)
    sorted_gaps = np.sort(spot_gaps, axis=1)
    recurring = sorted_links[:, -min(RECURRING, size)]
    countryside = LIMIT_GAPS * np.minimum(quantile(spot_gaps, COUNTRYSIDE_SHARE), recurring)
    # All the spots of an island share one gap, but it takes several islands to make that gap ordinary.
    widest_ordinary = sorted_links[:, -min(RECURRING, 1 + size // 10)]
    limits = np.maximum(quantile(spot_gaps, 0.75), floors)
    while True:
        is_inside = spot_gaps <= limits[:, None]
        last = is_inside.sum(axis=1) - 1
        inside_radii = np.sort(np.where(is_inside, radii, np.inf), axis=1)
        radius = inside_radii[each, np.ceil(RADIUS_SHARE * last).astype(np.intp)]
        gap = np.minimum(sorted_gaps[each, (GAP_SHARE * last).astype(np.intp)], widest_ordinary)
        gap = np.maximum(gap, radius * is_few)  # a few stacks have no gaps to go by
        widest_countryside = np.where(_has_towns(links, radii, radius), np.inf, MOST_STRETCH * radius)
        wanted = [LIMIT_RADII * radius, LIMIT_GAPS * gap, np.minimum(countryside, widest_countryside)]
        limits = np.max([limits, *wanted], axis=0)
        if np.count_nonzero(spot_gaps <= limits[:, None]) == np.count_nonzero(is_inside):
            return limits, np.maximum(NEAR_RADII * radius, NEAR_GAPS * gap)


def _has_towns(links: np.ndarray, radii: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """Whether wide gaps often lead to several spots close together. Scattered errors come singly, or in stacks."""
    is_wide = links > radius[:, None]
    # Within a cell the link is 0 however large the cell, but the radii still tell its spots apart.
    next_steps = np.maximum(links[:, 1:], np.abs(np.diff(radii, axis=1)))
    towns = (is_wide[:, :-1] & (next_steps <= radius[:, None])).sum(axis=1)
    return (towns >= RECURRING) & (towns >= TOWN_SHARE * is_wide.sum(axis=1))
