"""The main body of each group, and how wide a gap detaches a site from it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .linkage import Linkage, gaps, quantile
from .sites import FEWEST, Sites, equal_runs

# A gap detaches if it exceeds both so many radii of the body and so many of its ordinary gaps.
LIMIT_RADII, LIMIT_GAPS = 1, 8
# Within either of these, a place is still among the records of the body.
NEAR_RADII, NEAR_GAPS = 0.25, 2
RADIUS_SHARE, GAP_SHARE = 0.98, 0.9
# Wide gaps that recur, for one site in twenty, are the countryside around a city.
RECURRING, COUNTRYSIDE_SHARE = 5, 0.95
TOWN_SHARE = 1 / 3
# The gaps of other groups, or of a countryside without towns, stretch a limit no more than this.
MOST_STRETCH = 8
# Thousands of scattered errors are stepping stones for each other, so no chain counts beyond so many limits.
FARTHEST = 5


@dataclass(frozen=True, eq=False)
class Body:
    holds: np.ndarray  # a flag for each site
    limits: np.ndarray  # for each group, the widest gap that does not detach
    near: np.ndarray  # for each group, the distance within which a place is among its records


def majority(sites: Sites, linkage: Linkage, spot: float) -> tuple[Body, np.ndarray]:
    """A first body that anything less than half of a group cannot sway, and flags for the tightest half of it."""
    holds, is_core = np.zeros((2, len(sites.groups)), bool)
    scales = np.full(len(sites.labels), np.nan)
    for rows in equal_runs(linkage.groups):
        site_gaps = gaps(linkage.links[rows], rows.shape[1] // 2 + 1)
        least = site_gaps.min(axis=1)
        scale = np.maximum(least, quantile(linkage.radii[rows], 0.5))
        scale[scale == 0] = spot
        scales[linkage.groups[rows[:, 0]]] = scale
        holds[linkage.members[rows]] = site_gaps <= scale[:, None]
        is_core[linkage.members[rows]] = site_gaps == least[:, None]
    return Body(holds, scales, scales), is_core


def main_body(sites: Sites, linkage: Linkage, spot: float, factor: float) -> Body:
    """Every cluster of over a fifth of a group, with all that hangs on to one.

    `factor` scales the limits. `spot` stands in for them where the body is a single spot.
    """
    site_gaps, (limits, near) = np.full(len(sites.groups), np.inf), np.full((2, len(sites.labels)), np.nan)
    is_few = sites.total(np.bincount(linkage.members, minlength=len(site_gaps)) > 0) < FEWEST
    floors = np.zeros(len(limits))
    for rows in equal_runs(linkage.groups):
        groups, links, radii = linkage.groups[rows[:, 0]], linkage.links[rows], linkage.radii[rows]
        found = gaps(links, min(max(rows.shape[1] // 5 + 1, 2), rows.shape[1]))
        floors[groups] = spot * (quantile(radii, 0.75) == 0)
        limits[groups], near[groups] = _grow(found, links, radii, is_few[groups], floors[groups])
        site_gaps[linkage.members[rows]] = np.maximum(found, radii / FARTHEST)
    # A group that was sampled in one corner of its ground borrows the limit of the median group.
    limits = np.clip(quantile(limits[None, ~np.isnan(limits)], 0.5), limits, MOST_STRETCH * limits)
    limits = np.maximum(factor * limits, floors)
    return Body(site_gaps <= limits[sites.groups], limits, np.maximum(near, floors))


def _grow(
    site_gaps: np.ndarray, links: np.ndarray, radii: np.ndarray, is_few: np.ndarray, floors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """From the best-attached three quarters, take in what is within the limit and measure again, until nothing is.

    So real outskirts widen the limit, while remote errors never get a say in it.
    """
    sorted_links, size = np.sort(links, axis=1), links.shape[1]
    recurring = sorted_links[:, -min(RECURRING, size)]
    # All the sites of an island share one gap, but it takes several islands to make that gap ordinary.
    widest_ordinary = sorted_links[:, -min(RECURRING, 1 + size // 10)]
    countryside = LIMIT_GAPS * np.minimum(quantile(site_gaps, COUNTRYSIDE_SHARE), recurring)
    sorted_gaps, each = np.sort(site_gaps, axis=1), np.arange(len(links))
    limits = np.maximum(quantile(site_gaps, 0.75), floors)
    while True:
        inside = site_gaps <= limits[:, None]
        last = inside.sum(axis=1) - 1
        radius = np.sort(np.where(inside, radii, np.inf), axis=1)[each, np.ceil(RADIUS_SHARE * last).astype(np.intp)]
        gap = np.minimum(sorted_gaps[each, (GAP_SHARE * last).astype(np.intp)], widest_ordinary)
        gap = np.maximum(gap, radius * is_few)  # a few stacks have no gaps to go by
        cap = np.where(_has_towns(links, radii, radius), np.inf, MOST_STRETCH * radius)
        wanted = LIMIT_RADII * radius, LIMIT_GAPS * gap, np.minimum(countryside, cap)
        limits = np.max([limits, *wanted], axis=0)
        if np.count_nonzero(site_gaps <= limits[:, None]) == np.count_nonzero(inside):
            return limits, np.maximum(NEAR_RADII * radius, NEAR_GAPS * gap)


def _has_towns(links: np.ndarray, radii: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """Whether wide gaps often lead to several sites close together. Scattered errors come singly, or in stacks."""
    is_wide = links > radius[:, None]
    # Within a cell the link is 0 however large the cell, but the radii still tell its sites apart.
    steps = np.maximum(links[:, 1:], np.abs(np.diff(radii, axis=1)))
    towns = (is_wide[:, :-1] & (steps <= radius[:, None])).sum(axis=1)
    return (towns >= RECURRING) & (towns >= TOWN_SHARE * is_wide.sum(axis=1))
