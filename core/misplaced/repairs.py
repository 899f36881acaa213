"""Undoing slips of the pen, and seeing whether that puts a site back among its fellows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .. import progress
from ..space.crs import Transform
from ..space.distance import Metric
from ..space.geodesy import is_on_globe
from .body import Body
from .causes import Cause
from .sites import GroupTree, Sites

# A repair must bring a site this many times nearer to the body, or it may well fit by chance.
GAIN = 10
# A second repair spoils the fix unless it lands farther from any site than the best does from this many.
# If both are on equally crowded ground, that happens by luck once in 2 ** RIVAL times.
RIVAL = 5
SPARSE = 10
VOTERS = 50
BLOCK = 20_000


@dataclass(frozen=True, eq=False)
class Repairs:
    """A row for each site that was tried."""

    causes: np.ndarray  # NONE where nothing fits
    fixes: np.ndarray  # NaN unless just one repair fits
    chords: np.ndarray  # from the best repair to the body


class Repairer:
    """Tries sites against a body."""

    def __init__(self, sites: Sites, body: Body, outside: np.ndarray, metric: Metric, transform: Transform) -> None:
        """Only sites among those `outside` can be tried."""
        self._sites, self._body, self._metric, self._transform = sites, body, metric, transform
        inside = np.flatnonzero(body.holds & sites.in_groups_of(outside))
        self._tree = GroupTree(sites, inside)
        # A few sites cover little of their ground, so the next one may well lie outside them.
        self._near = body.near * (1 + SPARSE / np.maximum(sites.total(sites.records * body.holds), 1))
        self._lows, self._highs = _bounds(sites, sites.positions, inside)
        self._largest = np.abs(_bounds(sites, sites.xy, inside)).max(axis=0)
        placed = outside[sites.on_globe[outside]]
        self.chords = np.where(body.holds, 0, np.inf)  # from each site to the body
        with progress.share(0.5):
            self.chords[placed] = self._tree.nearest(sites.positions[placed], sites.groups[placed])[0]

    def repair(self, chosen: np.ndarray) -> Repairs:
        """Sites that huddle together went astray together, so a repair counts only if most of them have one.

        Otherwise a real remote town would lose those few records whose mirror image happens to fit.
        """
        sites = self._sites
        placed = chosen[sites.on_globe[chosen]]
        huddles = sites.huddles(placed, sites.groups[placed], self._body.limits)
        order, sizes = huddles.argsort(kind="stable"), np.bincount(huddles)
        voters = order[np.arange(len(order)) % (1 + sizes // VOTERS)[huddles[order]] == 0]
        with progress.share(0.5):
            votes = np.where(self._try(placed[voters]).causes != Cause.NONE, 1, -1)
        is_tried = ~sites.on_globe[chosen]
        is_tried[~is_tried] = np.bincount(huddles[voters], votes, len(sizes))[huddles] >= 0

        repairs, tried = _nothing(len(chosen)), np.flatnonzero(is_tried)
        for rows in progress.steps([tried[block] for block in progress.slices(len(tried), BLOCK)]):
            found = self._try(chosen[rows])
            repairs.causes[rows], repairs.fixes[rows], repairs.chords[rows] = found.causes, found.fixes, found.chords
        return repairs

    def _try(self, chosen: np.ndarray) -> Repairs:
        best = _nothing(len(chosen))
        groups, original = self._sites.groups[chosen], self._sites.xy[chosen]
        near = self._near[groups]
        within = np.minimum(near, self.chords[chosen] / GAIN)
        lows, highs = self._lows[groups] - near[:, None], self._highs[groups] + near[:, None]
        rivals = np.full(len(chosen), np.inf)
        for cause, xy in self._candidates(chosen):
            progress.advance(0.1)
            rows = np.flatnonzero(np.isfinite(xy[:, 0] + xy[:, 1]))
            rows = rows[(xy[rows] != best.fixes[rows]).any(axis=1) & (xy[rows] != original[rows]).any(axis=1)]
            positions = self._positions(xy[rows])
            in_box = ((positions >= lows[rows]) & (positions <= highs[rows])).all(axis=1)
            rows, positions = rows[in_box], positions[in_box]
            with progress.share(0):
                chords = self._tree.nearest(positions, groups[rows])[0]
            rivals[rows] = np.minimum(rivals[rows], np.maximum(chords, best.chords[rows]))
            is_better = chords < best.chords[rows]
            rows = rows[is_better]
            best.causes[rows], best.fixes[rows], best.chords[rows] = cause, xy[rows], chords[is_better]
        misses = best.chords > within
        best.causes[misses], best.chords[misses] = Cause.NONE, np.inf
        best.fixes[misses] = np.nan
        contested = np.flatnonzero(~misses & (rivals <= near))
        crowding = self._tree.nearest(self._positions(best.fixes[contested]), groups[contested], RIVAL)[0]
        best.fixes[contested[rivals[contested] <= crowding]] = np.nan
        return best

    def _candidates(self, chosen: np.ndarray) -> Iterator[tuple[Cause, np.ndarray]]:
        """Where each site would be if it had suffered each slip; NaN where it cannot have."""
        xy, crs = self._sites.xy[chosen], self._metric.crs
        for signs in ([-1, 1], [1, -1], [-1, -1]):
            yield Cause.SIGN, xy * signs
        for signs in ([1, 1], [-1, 1], [1, -1], [-1, -1]):
            yield Cause.SWAPPED, xy[:, ::-1] * signs

        # The highest power of ten that leaves a coordinate no larger than about those of the body, and the next.
        largest = self._largest[self._sites.groups[chosen]]
        powers = np.floor(np.log10(np.maximum(2 * largest, 1e-30) / np.maximum(np.abs(xy), 1e-30)))
        for shifts in (powers, powers - 1):
            for shift in (shifts * [1, 0], shifts * [0, 1], shifts[:, :1], shifts[:, 1:]):
                yield Cause.DECIMAL, _shifted(xy, shift)
        # A shift for each coordinate would fit too much; but off the globe, both may have lost their point.
        yield Cause.DECIMAL, np.where(self._sites.on_globe[chosen, None], np.nan, _shifted(xy, powers))

        if crs.base:
            for degrees in (xy, xy[:, ::-1]):
                projected, possible = np.full_like(xy, np.nan), is_on_globe(degrees)
                if possible.any():
                    projected[possible] = self._transform(degrees[possible] / crs.base.unit, crs.base, crs)
                yield Cause.DEGREES, projected

    def _positions(self, xy: np.ndarray) -> np.ndarray:
        measured = self._metric.convert(xy, self._metric.crs, self._transform) if len(xy) else xy  # NaN off the globe
        return self._metric.ellipsoid.geocentric(measured) if self._metric.ellipsoid else measured


def _shifted(xy: np.ndarray, powers: np.ndarray) -> np.ndarray:
    """Divides rather than multiplying by 0.1, which is not exact."""
    return xy * 10 ** np.maximum(powers, 0) / 10 ** np.maximum(-powers, 0)


def _nothing(count: int) -> Repairs:
    return Repairs(np.zeros(count, np.uint8), np.full((count, 2), np.nan), np.full(count, np.inf))


def _bounds(sites: Sites, values: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest of the chosen sites' values, for each group."""
    groups, values = sites.groups[chosen], values.take(chosen, axis=0)
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    lows, highs = np.full((2, len(sites.labels), values.shape[1]), np.nan)
    lows[groups[starts]], highs[groups[starts]] = (
        np.minimum.reduceat(values, starts),
        np.maximum.reduceat(values, starts),
    )
    return lows, highs
