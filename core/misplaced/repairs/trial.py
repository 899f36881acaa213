"""Trying every repair on some records, and keeping the best of each."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ... import progress
from ...sorting import rows_by_label
from ..arrays import spread
from ..case import Case
from ..causes import Cause
from ..homes import BLOCK, Repairs, is_backed_by_huddle
from ..marks import has_copy, has_zero, is_too_large_for_degrees
from ..slips import could_be_utm
from ..spots import huddles
from .witnesses import Witnesses


@dataclass(frozen=True, eq=False)
class Trial:
    """Its arrays have an entry for each row that was tried."""

    rows: np.ndarray
    causes: np.ndarray  # of the best repair; NONE where nothing fits
    xy: np.ndarray  # where that puts the record
    chords: np.ndarray  # from there to its home
    rivals: np.ndarray  # the coordinates of all its repairs, if there is no telling which is right; else None
    leaps: np.ndarray  # how far the repair carries it, in radii of its home; infinite from off the globe
    is_backed: np.ndarray  # at least half of its huddle has a repair
    is_named: np.ndarray  # it names a place that has a say
    is_on_map: np.ndarray  # and a map knows that place

    @property
    def fits(self) -> np.ndarray:
        return self.causes != Cause.NONE

    @property
    def has_rivals(self) -> np.ndarray:
        return self.rivals.astype(bool)


def try_repairs(case: Case, rows: np.ndarray) -> Trial | None:
    """None if there is nothing to try. A coordinate that is 0 or a copy is lost, and no repair brings it back."""
    rows = rows[~has_zero(case.xy[rows]) & ~has_copy(case.xy[rows])]
    if not len(rows):
        return None
    witnesses = Witnesses(case, rows)
    causes = np.zeros(len(rows), np.uint8)
    xy = np.full((len(rows), 2), np.nan)
    chords = np.full(len(rows), np.inf)
    rivals = np.full(len(rows), None)
    tried = np.flatnonzero(~_may_be_metres(case, rows, witnesses))
    for block in progress.steps(progress.slices(len(tried), BLOCK)):
        repairs, repair_chords = _fitting(case, witnesses, rows, tried[block])
        entries, best = np.unique(repairs.entries, return_index=True)
        causes[entries] = repairs.causes[best]
        xy[entries] = repairs.xy[best]
        chords[entries] = repair_chords[best]
        for entry, places in _rivals(repairs, repair_chords, witnesses).items():
            rivals[entry] = places.tolist()

    causes[_is_shifted_to_zero(case.xy[rows], xy, causes) & ~witnesses.is_named] = Cause.NONE
    jumps = case.ground.chords(case.xy[rows], xy)
    leaps = np.divide(jumps, np.maximum(witnesses.radii, 1e-9), out=jumps, where=np.isfinite(jumps))
    is_backed = _is_backed(case, rows, causes != Cause.NONE)
    return Trial(rows, causes, xy, chords, rivals, leaps, is_backed, witnesses.is_named, witnesses.is_on_map)


def _may_be_metres(case: Case, rows: np.ndarray, witnesses: Witnesses) -> np.ndarray:
    """Metres in UTM look much like degrees that lost their points, but are about a tenth off."""
    spots = case.layer.spots
    placed = spots.xy[spread(np.flatnonzero(spots.on_globe & ~has_zero(spots.xy)))]
    if not case.ground.metric.crs.is_geographic or not len(placed):
        return np.zeros(len(rows), bool)
    has_own_bounds = witnesses.is_named[:, None] & ~np.isnan(witnesses.lows)
    lows = np.where(has_own_bounds, witnesses.lows, np.quantile(placed, 0.01, axis=0))
    highs = np.where(has_own_bounds, witnesses.highs, np.quantile(placed, 0.99, axis=0))
    return could_be_utm(case.xy[rows], lows, highs)


def _fitting(case: Case, witnesses: Witnesses, rows: np.ndarray, entries: np.ndarray) -> tuple[Repairs, np.ndarray]:
    """The distinct repairs that fit these entries, with their chords; sorted by entry, and then the nearest first."""
    largest = np.maximum(np.abs(witnesses.lows[entries]), np.abs(witnesses.highs[entries]))
    possible = Repairs.of(case.xy[rows[entries]], largest, case.ground)
    repairs, chords = witnesses.accept(replace(possible, entries=entries[possible.entries]))
    _, distinct = np.unique(np.column_stack([repairs.entries, repairs.xy]), axis=0, return_index=True)
    kept = np.sort(distinct[witnesses.are_gains(repairs.taken(distinct))])
    kept = kept[np.lexsort((chords[kept], repairs.entries[kept]))]
    return repairs.taken(kept), chords[kept]


def _rivals(repairs: Repairs, chords: np.ndarray, witnesses: Witnesses) -> dict[int, np.ndarray]:
    """By entry, the coordinates of its repairs, where a second one fits nearly as well as the best."""
    _, best, best_of = np.unique(repairs.entries, return_index=True, return_inverse=True)
    is_rival = chords <= witnesses.crowding(repairs.taken(best))[best_of]
    # The two readings of minutes are one repair: `from_minutes` chooses between them for the whole table.
    is_minutes = repairs.causes == Cause.MINUTES
    is_rival &= ~(is_minutes & is_minutes[best][best_of])
    is_rival[best] = True
    contested = repairs.taken(is_rival & (np.bincount(best_of, is_rival)[best_of] > 1))
    if not len(contested.entries):
        return {}
    return {entry: contested.xy[own] for entry, own in rows_by_label(contested.entries).items()}


def _is_shifted_to_zero(before: np.ndarray, after: np.ndarray, causes: np.ndarray) -> np.ndarray:
    """Near the equator or Greenwich, any one number fits once its decimal point is moved far enough."""
    is_shifted = before != after
    is_small = np.abs(after) < np.minimum(np.abs(before), 1)
    return np.asarray((causes == Cause.DECIMAL) & (is_shifted.sum(axis=1) == 1) & (is_shifted & is_small).any(axis=1))


def _is_backed(case: Case, rows: np.ndarray, has_repair: np.ndarray) -> np.ndarray:
    """Off the globe each record stands alone; but those too large for degrees may all be metres, and vote as one."""
    spots = case.by_group.spots
    groups = spots.groups[spots.of_row[rows]]
    limits = case.by_group.body.limits[groups]
    limits[np.isnan(limits)] = np.nan_to_num(case.layer.body.limits[0], nan=case.ground.kilometre)
    huddle_of = len(rows) + np.where(is_too_large_for_degrees(case.xy[rows]), 0, 1 + np.arange(len(rows)))
    is_placed = ~case.is_off_globe[rows]
    huddle_of[is_placed] = huddles(case.positions(rows[is_placed]), groups[is_placed], limits[is_placed])
    _, voters = np.unique(spots.of_row[rows], return_index=True)
    return is_backed_by_huddle(huddle_of, voters, has_repair[voters])
