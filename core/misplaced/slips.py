"""Slips of the pen: where a record would lie if each were undone, and a slip that most of a table suffered."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from ..records import Records
from ..space.geodesy import is_on_globe
from . import settings
from .causes import Cause
from .ground import Ground, Tree, lengths, spread
from .maps import Match, WorldMap
from .marks import has_zero, is_too_large_for_degrees
from .place_names import LOOKED_UP, Background

MIRRORS = (Cause.SIGN, Cause.SWAPPED)


def undone(xy: np.ndarray, largest: np.ndarray, ground: Ground) -> Iterator[tuple[Cause, np.ndarray]]:
    """Each slip, with the coordinates that undo it; NaN where a record cannot have suffered it.

    `largest` holds the largest size that x and y have where each record should lie.
    """
    for signs in ([-1, 1], [1, -1], [-1, -1]):
        yield Cause.SIGN, xy * signs
    for signs in ([1, 1], [-1, 1], [1, -1], [-1, -1]):
        yield Cause.SWAPPED, xy[:, ::-1] * signs
    # The highest power of ten that leaves a coordinate no larger than about those of the others.
    highest = np.floor(np.log10(np.maximum(2 * largest, 1e-30) / np.maximum(np.abs(xy), 1e-30)))
    # A shift of its own for each coordinate would fit too much; but off the globe, both may have lost their point.
    yield Cause.DECIMAL, np.where(np.isnan(ground.measured(xy)), _shifted(xy, highest), np.nan)
    for powers in (highest, highest - 1, highest - 2):
        for shifts in (powers * [1, 0], powers * [0, 1], powers[:, :1], powers[:, 1:]):
            yield Cause.DECIMAL, _shifted(xy, shifts)
    crs = ground.metric.crs
    if crs.is_geographic:
        yield Cause.MINUTES, _from_minutes(xy, has_seconds=(xy == xy.round(4)).all(axis=1, keepdims=True))
    for degrees in (xy, xy[:, ::-1]):
        if crs.base and (is_possible := is_on_globe(degrees)).any():
            projected = np.full_like(xy, np.nan)
            projected[is_possible] = ground.transform(degrees[is_possible] / crs.base.unit, crs.base, crs)
            yield Cause.DEGREES, projected


def from_minutes(xy: np.ndarray) -> np.ndarray:
    """Records that were all written alike: 12.3045 for 12° 30' 45" if all their digits allow it, or for 12° 30.45'."""
    is_telling = len(xy) >= settings.QUORUM or np.array_equal(xy, xy.round(4))
    return _from_minutes(xy, is_telling and bool((np.round(np.abs(xy) * 10_000, 6) % 100 <= 60).all()))


def _from_minutes(xy: np.ndarray, has_seconds: np.ndarray | bool) -> np.ndarray:
    degrees, digits = np.divmod(np.round(np.abs(xy) * 10_000, 6), 10_000)
    minutes, rest = np.divmod(digits, 100)
    parts = np.where(has_seconds & (rest <= 60), 60, 100)
    return np.where(minutes < 60, np.round(np.sign(xy) * (degrees + (minutes + rest / parts) / 60), 6), np.nan)


def _shifted(xy: np.ndarray, powers: np.ndarray) -> np.ndarray:
    """Times these powers of ten. It divides by 10 rather than multiplying by 0.1, which is not exact."""
    return xy * 10 ** np.maximum(powers, 0) / 10 ** np.maximum(-powers, 0)


def slip_of_most(records: Records, background: Background, ground: Ground) -> tuple[Cause, Records]:
    """A slip that most records suffered, or NONE, and the records without it. Only the map can show one."""
    xy = records.coordinates
    rows = np.flatnonzero(records.usable & ~has_zero(xy))
    world = background.world
    if world is None or not records.crs.is_geographic or not len(rows):
        return Cause.NONE, records
    sample = spread(rows[xy[rows].sum(axis=1).argsort()], LOOKED_UP)
    found = _shown_by_names(sample, xy, background, world, ground) or _shown_by_land(sample, xy, world, ground)
    if found is None:
        return Cause.NONE, records
    cause, repaired, confirmed = found
    tree = Tree(ground.positions(repaired[confirmed]))
    before, after = (tree.nearest(ground.positions(each))[0] for each in (xy, repaired))
    has_slip = (settings.QUORUM * after < before) & records.usable & ~has_zero(xy)
    return cause, replace(records, coordinates=np.where(has_slip[:, None], repaired, xy))


def _shown_by_names(
    sample: np.ndarray, xy: np.ndarray, background: Background, world: WorldMap, ground: Ground
) -> tuple[Cause, np.ndarray, np.ndarray] | None:
    """The slip whose undoing puts most records in the countries or states that they name; and some that it does."""
    near = settings.MAP_NEAR_KM * ground.kilometre
    suspects = []
    for column, gazetteer in product(background.columns, (world.countries, world.states)):
        few = column.of_rows(sample).read()
        match = Match(gazetteer, few.values, ground)
        is_named = match.is_known[few.codes]
        if is_named.mean() >= (settings.KNOWN_SHARE if match.is_known.sum() > 1 else settings.MATCHING_SHARE):
            if np.mean(match.nearest(few.codes[is_named], xy[sample[is_named]])[0] <= near) >= 0.5:
                return None
            suspects.append((match, few.codes[is_named], sample[is_named]))
    for match, codes, named in suspects:
        _, places = match.nearest(codes, np.zeros((len(codes), 2)))
        largest = np.abs(match.gazetteer.middles(places, ground)).max(axis=0)
        are_points_lost = is_too_large_for_degrees(xy[named]).mean() >= 0.5
        for number, (cause, repaired) in enumerate(undone(xy[named], largest, ground)):
            # Lost points can be put back alike only if the coordinates are all of about one size.
            is_narrow = (np.abs(repaired).max(axis=0) < settings.QUORUM * np.abs(repaired).min(axis=0)).all()
            if (cause == Cause.DECIMAL and is_narrow) if are_points_lost else cause in MIRRORS:
                is_there = match.nearest(codes, repaired)[0] <= near
                if is_there.mean() >= 0.5:
                    whole = next(each for index, (_, each) in enumerate(undone(xy, largest, ground)) if index == number)
                    return cause, whole, named[is_there]
    return None


def _shown_by_land(
    sample: np.ndarray, xy: np.ndarray, world: WorldMap, ground: Ground
) -> tuple[Cause, np.ndarray, np.ndarray] | None:
    """A swap, if the larger part is partly at sea, and once swapped lies on land among the smaller part."""
    swapped = xy[:, ::-1]
    positions, mirrored = (ground.positions(each[sample]) for each in (xy, swapped))
    is_placed = ~np.isnan(positions[:, 0] + mirrored[:, 0])
    if is_placed.mean() < 0.5:
        return None
    centre = np.median(positions[is_placed], axis=0)
    is_larger = is_placed & (lengths(positions - centre) < lengths(mirrored - centre))
    smaller = positions[is_placed & ~is_larger]
    # Some surveys are at sea, so part of the table must be the right way round.
    if len(smaller) < (1 - settings.NEARLY_ALL) * len(sample) or not is_larger.any():
        return None
    before, after = (np.median(Tree(each[is_larger]).nearest(smaller)[0]) for each in (positions, mirrored))
    if settings.GAIN * after > before:
        return None
    larger = sample[is_larger]
    was_on_land, is_on_land = (world.is_on_land(each[larger], ground).mean() for each in (xy, swapped))
    comes_ashore = was_on_land <= 1 - settings.LARGE_SHARE and is_on_land >= settings.NEARLY_ALL
    return (Cause.SWAPPED, swapped, larger) if comes_ashore else None
