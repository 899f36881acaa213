"""Which columns name the places of a map, and how far each record lies from the place that it names."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...errors import UnmatchedPlacesError
from ..arrays import spread
from ..ground import Ground
from .gazetteer import WORLD_BEYOND_KM, WORLD_NEAR_KM, Gazetteer, WorldMap
from .words import TextColumn, text_of

SAMPLE = 120
# A column names the places of the world map if this share of its values do, and this share of those lie there.
NAMED = 0.5
AGREEING = 0.6
# The user's places accuse beyond so many times the distance that three quarters of the records stay within.
USUAL_DISTANCES = 5
# They allow for a rough outline, too: at least 100 m, and a hundredth of the distance between places.
LEAST_KM = 0.1
ROUGHNESS = 0.01


@dataclass(frozen=True, eq=False)
class Match:
    """A column whose values are names in a gazetteer."""

    column: TextColumn
    gazetteer: Gazetteer
    near: float  # the chord within which a record is in its place
    beyond: float  # and beyond which it is not
    is_exact: bool = False  # the places are the user's own outlines

    def nearest(self, rows: np.ndarray, xy: np.ndarray, ground: Ground) -> tuple[np.ndarray, np.ndarray]:
        """The chord from `xy` to the nearest place that each of the rows names, and that place; NaN and -1 if none."""
        return nearest_named(self.column, self.gazetteer, rows, xy, ground)


def nearest_named(
    column: TextColumn, gazetteer: Gazetteer, rows: np.ndarray, xy: np.ndarray, ground: Ground
) -> tuple[np.ndarray, np.ndarray]:
    codes, numbers = np.unique(column.codes[rows], return_inverse=True)
    namesakes = [gazetteer.namesakes(text_of(column.values[code])) if code >= 0 else [] for code in codes.tolist()]
    return gazetteer.nearest(namesakes, numbers, xy, ground)


def named_rows(column: TextColumn, gazetteer: Gazetteer, rows: np.ndarray) -> tuple[np.ndarray, float]:
    """In a sample of the rows that have a value, those that name a place, and their share."""
    sample = spread(rows[column.codes[rows] >= 0], SAMPLE)
    names = (text_of(column.values[code]) for code in column.codes[sample].tolist())
    named = sample[[bool(gazetteer.namesakes(name)) for name in names]]
    return named, len(named) / max(len(sample), 1)


def world_matches(
    columns: Sequence[TextColumn], world: WorldMap, rows: np.ndarray, xy: np.ndarray, ground: Ground
) -> Iterator[Match]:
    """The columns that name countries or states, judged by a sample of these rows."""
    near = WORLD_NEAR_KM * ground.kilometre
    for column in columns:
        for gazetteer in (world.countries, world.states):
            named, share = named_rows(column, gazetteer, rows)
            if share < NAMED:
                continue
            chords, _ = nearest_named(column, gazetteer, named, xy[named], ground)
            if np.mean(chords <= near) >= AGREEING:
                yield Match(column, gazetteer, near, WORLD_BEYOND_KM * ground.kilometre)
                break


def own_match(
    columns: Sequence[TextColumn], gazetteers: Sequence[Gazetteer], rows: np.ndarray, xy: np.ndarray, ground: Ground
) -> Match:
    """The column that names most of the user's places, of those whose records lie nearer to them than by chance."""
    pairs = [
        (column, gazetteer, named_rows(column, gazetteer, rows)[0]) for column in columns for gazetteer in gazetteers
    ]
    pairs.sort(key=lambda pair: -len(np.unique(pair[0].codes[pair[2]])))
    for column, gazetteer, named in pairs:
        if not len(named):
            break
        chords, places = nearest_named(column, gazetteer, named, xy[named], ground)
        shuffled = np.random.default_rng(0).permutation(named)
        by_chance = float(np.quantile(nearest_named(column, gazetteer, shuffled, xy[named], ground)[0], 0.75))
        is_one_place = len(np.unique(column.codes[named])) == 1
        if np.isfinite(by_chance) and (is_one_place or np.median(chords) <= by_chance / 4):
            is_exact = bool(len(gazetteer.shapes.area(places[0]).starts))
            usual = np.median(chords) if is_exact else np.quantile(chords, 0.75)
            beyond = max(LEAST_KM * ground.kilometre, ROUGHNESS * by_chance, USUAL_DISTANCES * float(usual))
            return Match(column, gazetteer, beyond, beyond, is_exact)
    raise UnmatchedPlacesError(gazetteers[0].title, are_far=bool(pairs and len(pairs[0][2])))
