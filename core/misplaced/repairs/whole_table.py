"""A slip that most of a table suffered. The other records cannot show it, so it takes the world map."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

import numpy as np

from ...records import Records
from ..arrays import lengths, spread
from ..causes import Cause
from ..claims import Claim
from ..ground import Ground
from ..homes import GAIN
from ..marks import has_zero, is_too_large_for_degrees
from ..places.background import Background
from ..places.gazetteer import WORLD_NEAR_KM, WorldMap
from ..places.maps import AGREEING, NAMED, named_rows, nearest_named
from ..slips import shifted_by
from ..spots import GroupTree

# Land alone shows a swap only if this share of the table is the right way round, since some surveys are at sea.
FEWEST_RIGHT = 0.1
ON_LAND = 0.9
PARTLY_AT_SEA = 0.75
# Lost decimal points can be put back alike only if the largest coordinate is less than this many times the least.
NARROW = 3
# A record suffered the slip if undoing it brings the record this many times nearer to those that the map confirms.
NEARER = 3


def slip_of_most(records: Records, background: Background, ground: Ground) -> Claim | None:
    """The rows that suffered it, with their fixes; None if there is no such slip."""
    world = background.world
    xy = records.coordinates
    rows = np.flatnonzero(records.usable & ~has_zero(xy))
    if world is None or not records.crs.is_geographic or not len(rows):
        return None
    found = _confirmed_by_names(rows, xy, background, world, ground) or _confirmed_by_land(rows, xy, world, ground)
    if found is None:
        return None
    cause, repaired, confirmed = found
    anchors = ground.positions(repaired[confirmed])
    before = _chords_to(anchors, ground.positions(xy[rows]))
    after = _chords_to(anchors, ground.positions(repaired[rows]))
    rows = rows[NEARER * after < before]
    fixes = repaired[rows]
    one_finding = np.zeros(len(rows), int)
    return Claim(cause, rows, ground.chords(xy[rows], fixes), fixes, findings=one_finding, facts={"repaired": fixes})


def _confirmed_by_names(
    rows: np.ndarray, xy: np.ndarray, background: Background, world: WorldMap, ground: Ground
) -> tuple[Cause, np.ndarray, np.ndarray] | None:
    """The slip whose undoing puts most records in the countries or states that they name; and some that it does."""
    near = WORLD_NEAR_KM * ground.kilometre
    for column, gazetteer in product(background.columns, (world.countries, world.states)):
        named, share = named_rows(column, gazetteer, rows)
        if share < NAMED / 2 or (share < NAMED and len(np.unique(column.codes[named])) < 2):
            continue
        if np.mean(nearest_named(column, gazetteer, named, xy[named], ground)[0] <= near) >= 0.5:
            return None
        for cause, repaired in _undone(rows, xy):
            is_there = nearest_named(column, gazetteer, named, repaired[named], ground)[0] <= near
            if is_there.mean() >= (AGREEING if cause is Cause.DECIMAL else 0.5):
                return cause, repaired, named[is_there]
    return None


def _confirmed_by_land(
    rows: np.ndarray, xy: np.ndarray, world: WorldMap, ground: Ground
) -> tuple[Cause, np.ndarray, np.ndarray] | None:
    """A swap, if the larger part is partly at sea, and once swapped lies on land among the smaller part."""
    sample = spread(rows, 300)
    swapped = xy[:, ::-1]
    positions = ground.positions(xy[sample])
    mirrored = ground.positions(swapped[sample])
    is_placed = ~np.isnan(positions[:, 0] + mirrored[:, 0])
    if is_placed.mean() < 0.5:
        return None
    centre = np.median(positions[is_placed], axis=0)
    is_larger = is_placed & (lengths(positions - centre) < lengths(mirrored - centre))
    smaller = positions[is_placed & ~is_larger]
    if len(smaller) < FEWEST_RIGHT * len(sample) or not is_larger.any():
        return None
    before = np.median(_chords_to(positions[is_larger], smaller))
    after = np.median(_chords_to(mirrored[is_larger], smaller))
    if GAIN * after > before:
        return None
    larger = sample[is_larger]
    was_on_land = world.is_on_land(xy[larger], ground).mean()
    is_on_land = world.is_on_land(swapped[larger], ground).mean()
    return (Cause.SWAPPED, swapped, larger) if was_on_land <= PARTLY_AT_SEA and is_on_land >= ON_LAND else None


def _undone(rows: np.ndarray, xy: np.ndarray) -> Iterator[tuple[Cause, np.ndarray]]:
    """The whole table with each slip undone."""
    is_large = is_too_large_for_degrees(xy)
    if is_large[rows].mean() < 0.5:
        yield Cause.SWAPPED, xy[:, ::-1]
        for signs in ([-1, 1], [1, -1], [-1, -1]):
            yield Cause.SIGN, xy * signs
        return
    # Without its point, a number shows only its digits. Shift each to where its digits are nearest to the others'.
    logarithms = np.log10(np.abs(np.where(is_large[:, None], xy, np.nan)))
    middles = np.angle(np.nanmean(np.exp(2j * np.pi * logarithms), axis=0)) / (2 * np.pi) % 1
    powers = np.round(middles - logarithms)
    if (np.nanquantile(np.abs(logarithms + powers - middles), 0.98, axis=0) < np.log10(NARROW) / 2).all():
        for whole_digits in product(range(3), range(2)):
            yield Cause.DECIMAL, shifted_by(xy, powers + whole_digits)


def _chords_to(anchors: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """From each position to the nearest anchor; infinite off the globe."""
    chords = np.full(len(positions), np.inf)
    placed = np.flatnonzero(~np.isnan(positions[:, 0]))
    chords[placed], _ = GroupTree(anchors, np.zeros(len(anchors))).nearest(positions[placed], np.zeros(len(placed)))
    return chords
