"""Stage 3: turn each measure into a score, and combine them.

A record's score is its highest, raised by a share of the next. One wrong label can explain one column, so the
highest is divided if another column confirms where the record lies.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from .. import progress
from ..sorting import quantile, rows_by_label
from . import settings, text
from .causes import Cause
from .distances import MainClusters
from .ground import LocationIndex, chains, chains_far_away, distinct_pairs, most_of_kind
from .marks import is_origin
from .measures import Measures, OnMap, Place
from .place_names import Sample

# The score of what cannot be right: off the globe, and 0, 0. No other score is as high.
CERTAIN = 1e6
# Stands for the distance to land where the map has none in sight.
OPEN_OCEAN_KM = 5000


class Evidence(NamedTuple):
    """A score for every row, 0 where it has no say, and what that rests on."""

    cause: Cause
    scores: np.ndarray
    distances: Callable[[np.ndarray], np.ndarray] | None = None  # of some rows, from where they should lie
    name: str = ""  # of the column
    place: Place | None = None
    clusters: MainClusters | None = None
    counts: np.ndarray | None = None  # of the different values on each row's location


class Scores:
    def __init__(self, measures: Measures, sample: Sample | None, min_chord: float) -> None:
        self.measures = measures
        self.min_chord = min_chord
        self.is_remote, self.is_vouched = remote_places(measures)
        self.evidence = [self._spared(found) for found in self._evidence(sample)]
        self._combine()

    def _evidence(self, sample: Sample | None) -> Iterator[Evidence]:
        """Of equal causes the first gives the note, so a coarse column that surely names places leads."""
        measures = self.measures
        yield from far_from_the_rest(measures, self.is_vouched)
        records = measures.records
        if sample and records.grouped_by and sample.agreement(records.groups[sample.rows]) >= settings.AGREEMENT:
            territories = MainClusters(measures.by_group.linkage, is_place=True)  # each keeps to its own ground
            scores = np.where(self.is_vouched[0], 0, settings.WEAKER * place_scores(territories, measures))
            yield Evidence(Cause.OTHER_GROUP, scores, territories.distances, records.grouped_by, clusters=territories)
        for place in sorted(measures.places, key=lambda place: not place.named.is_sure):
            yield from far_from_its_place(place, measures)
        yield from at_sea(measures)
        yield from shared_spots(measures)

    def _spared(self, evidence: Evidence) -> Evidence:
        """Whatever lies within the least distance, or within what rounding explains, is harmless."""
        progress.advance(0.1)
        kilometre = self.measures.ground.kilometre
        scores = np.nan_to_num(evidence.scores, nan=0, posinf=0).clip(0, CERTAIN / 2).astype(np.float32)
        slack = np.maximum(self.min_chord, self.measures.rounding)
        if clusters := evidence.clusters:  # a single location keeps its kilometre at any sensitivity
            slack = np.maximum(slack, kilometre * (clusters.limits == kilometre)[clusters.kinds])
        if evidence.distances:
            rows = np.flatnonzero((slack > 0) & (scores > settings.NEAR))
            rows = rows[evidence.distances(rows) < slack[rows]]
            scores[rows] = harmless(scores[rows])
        return evidence._replace(scores=scores)

    def _combine(self) -> None:
        locations = self.measures.locations
        self.strongest = np.zeros(len(locations.xy), np.int16)  # an index into the evidence
        first, second = np.zeros((2, len(locations.xy)))
        for number, evidence in enumerate(self.evidence):
            self.strongest[evidence.scores > first] = number
            first = np.maximum(first, evidence.scores)
        # All the distances by one column tell the same, and so do all the columns that differ on a shared spot.
        sources = np.array([each.name if each.distances else None for each in self.evidence])
        for source, evidence in zip(sources, self.evidence):
            progress.allow_cancel()
            second = np.maximum(second, evidence.scores * (sources != source)[self.strongest])
        self.unconfirmed = first.astype(np.float32)
        self.confirmers = np.full(len(first), -1, np.int16)  # an index into the places
        for number, evidence in enumerate(self.evidence):
            if evidence.place and evidence.cause == Cause.ELSEWHERE:
                rows = np.flatnonzero((self.strongest == number) & (first > settings.NEAR))
                self.confirmers[rows] = confirming_columns(evidence.place, evidence.scores, rows, self.measures)
        first[self.confirmers >= 0] /= settings.CONFIRMED
        first, second = np.maximum(first, second), np.minimum(first, second)
        # Among outliers it multiplies: two columns that accuse a record are surer than one great distance.
        weights = settings.SECOND_WEIGHT * first.clip(1, settings.CONFIRMED)
        self.values = np.minimum(first + weights * second, CERTAIN / 2)
        is_null_island = is_origin(locations.xy) & locations.ground.has_ellipsoid
        self.values[(locations.of_row >= 0) & (~locations.is_placed | is_null_island)] = CERTAIN


def harmless(scores: np.ndarray) -> np.ndarray:
    """In the same order, but below every threshold."""
    return settings.NEAR * scores / (1 + scores)


def capped(scores: np.ndarray, odds: np.ndarray | float) -> np.ndarray:
    """In the same order, but no higher than these odds against an innocent reading allow. Even odds flag nothing."""
    most = settings.DOUBTFUL * np.maximum(odds, 1) ** 2
    return scores / np.hypot(1, scores / most)


def remote_places(measures: Measures) -> tuple[np.ndarray, np.ndarray]:
    """Flags the rows that name a place which lies away from the rest, as Hawaii does, and those that lie in it.

    Each has a row of flags for the groups, and one for the layer.
    """
    records = measures.records
    is_remote, is_vouched = np.zeros((2, 2, len(records)), bool)
    for level, whole in enumerate(measures.wholes):
        is_away = whole.ratios > settings.THRESHOLDS["high"]
        for place in measures.places:
            is_there = np.any([on_map.is_there & on_map.has_areas for on_map in place.maps], axis=0)
            is_place_away = most_of_kind(is_away, place.codes) & (place.codes >= 0)
            if level == 0 and place.name == records.grouped_by and len(place.named.column.values) > 1:
                is_vouched[level] |= is_there  # the groups are places on a map
            is_remote[level] |= is_place_away
            is_vouched[level] |= is_place_away & (place.is_inside | is_there)
    if records.grouped_by:  # a group may lie far from the others, as a species of another continent does
        is_vouched[1] |= most_of_kind(is_away, records.groups) & (measures.by_group.ratios <= 1)
    return is_remote, is_vouched


def far_from_the_rest(measures: Measures, is_vouched: np.ndarray) -> Iterator[Evidence]:
    """From its group, and from the whole layer: a group must hide nothing."""
    is_in_town = np.any([place.is_in_town for place in measures.places], axis=0)
    for whole, is_real in zip(measures.wholes, is_vouched):
        scores = np.nan_to_num(whole.ratios, posinf=0) / np.where(is_in_town, settings.CONFIRMED, 1)
        scores = np.select([measures.is_marked, is_real], [scores / settings.NEAR, harmless(scores)], scores)
        yield Evidence(Cause.FAR, scores, whole.distances, measures.records.grouped_by or "", clusters=whole)


def far_from_its_place(place: Place, measures: Measures) -> Iterator[Evidence]:
    doubt = doubt_by_other_columns(place, measures)
    for on_map in place.maps:
        scores = map_scores(on_map, measures)
        if not on_map.has_areas:
            scores = doubting_the_list(scores, on_map, place, measures)
        yield Evidence(Cause.ELSEWHERE, scores / doubt, on_map.gaps.take, place.name, place)
    if place.clusters:
        scores = place_scores(place.clusters, measures, place.named.is_headed)
        if place.named.is_start:  # codes follow roads, railways and the alphabet as often as areas
            scores /= settings.WEAKER
        if place.named.is_guess:  # a word of some text, which namesakes share
            scores = capped(scores, odds=1)
        # A row that lies in a town of the right name may just be in a namesake of the other records' town.
        doubtful = settings.DOUBTFUL * scores / (1 + scores)
        scores = np.where(place.is_there, np.where(place.is_outlined, harmless(scores), doubtful), scores)
        yield Evidence(Cause.ELSEWHERE, scores / doubt, place.clusters.distances, place.name, place, place.clusters)


def doubt_by_other_columns(place: Place, measures: Measures) -> np.ndarray:
    """What to divide a column's scores by, where a finer column that surely names places finds the row at home.

    A state or a county outweighs a town, since a geocoder may have chosen a namesake that the list lacks.
    """
    doubt = np.ones(len(place.codes))
    is_weak = place.named.is_town or place.named.is_start or not place.named.is_sure
    for other in measures.places:
        is_finer = len(other.named.column.values) >= len(place.named.column.values)
        if other is not place and (is_finer or place.named.is_town):
            doubt[other.is_in_town] = settings.CONFIRMED if is_weak else settings.WEAKER
            if not place.named.is_sure:
                doubt[other.is_inside & ~other.is_away] = settings.CONFIRMED
    return doubt


def place_scores(clusters: MainClusters, measures: Measures, is_headed: bool = True) -> np.ndarray:
    """The gap to the other records of its place, which counts for more if other places lie in between."""
    linkage = clusters.linkage
    scores = np.nan_to_num(clusters.ratios, posinf=0) / settings.PLACE_LIMITS
    rows = np.flatnonzero(~clusters.is_inside & (scores > settings.NEAR / settings.PLACE_LIMITS))
    starts = (np.diff(linkage.kinds, prepend=-1) > 0) | (linkage.links > settings.NEAR * clusters.limits[linkage.kinds])
    numbers = starts.cumsum()  # of each entry's cluster
    company = np.append(np.bincount(numbers, 1 / linkage.repeats)[numbers], 1)[linkage.entry_of_row[rows]]
    # Several records that lie together may be an exclave, which has other places in between by nature.
    between = others_between(clusters, rows, measures) / (1 + (company / settings.QUORUM) ** 2)
    scores[rows] *= (1 + between) ** settings.BETWEEN_POWER
    # Without a heading to vouch for the column, fewer strays show that it is loose, and it takes more to outvote one.
    doubt = 1 if is_headed else settings.QUORUM
    scores /= looseness(scores[linkage.rows[starts]] / settings.NEAR, len(linkage.rows) // doubt)
    # The others outvote them only so far. Two parts of like size may be namesakes, and nothing tells which is wrong.
    parts = chains_far_away(measures.locations.of(rows), clusters.kinds[rows], clusters.gaps[rows])
    odds = clusters.counts[clusters.kinds].astype(float)
    odds[rows] /= measures.locations.count_by(parts, rows)
    return capped(scores, (odds - 1) / doubt)


def others_between(clusters: MainClusters, rows: np.ndarray, measures: Measures) -> np.ndarray:
    """The locations of other places in the circle from each row to the nearest record of its own."""
    locations = measures.locations
    kind_at = np.full(len(locations), -1, np.int32)
    kind_at[locations.of_row[clusters.linkage.rows]] = clusters.linkage.kinds
    chords, nearest = clusters.nearest(rows, locations.of(rows))
    middles = (locations.of(rows) + locations.of(nearest)) / 2
    counts = np.zeros(len(rows))
    for block in progress.slices(len(rows), 20_000):
        around_chords, around = locations.around(middles[block], settings.MOST_BETWEEN, slack=0.25)
        kinds = kind_at[around]
        is_other = (kinds != clusters.kinds[rows[block], None]) & (kinds >= 0)
        counts[block] = np.count_nonzero(is_other & (around_chords < chords[block, None] / 2), axis=1)
    return counts


def looseness(scores: np.ndarray, locations: int) -> float:
    """What to divide a column's scores by, so that no more of them exceed 1 than could be errors.

    An operator's plants lie apart by nature, and so do hamlets from the listed towns of their names.
    """
    rank = settings.SPARSE + int(settings.LOOSE_SHARE * locations)
    high = np.sort(scores[scores > 1])[::-1]
    return float(high[rank]) if rank < len(high) else 1.0


def map_scores(on_map: OnMap, measures: Measures) -> np.ndarray:
    """The distance to its place on a map, which counts for less where the map may be the one that is wrong."""
    scores = np.nan_to_num(on_map.gaps / on_map.limits, posinf=0)
    if on_map.is_exact:
        return scores
    rows = np.flatnonzero(~on_map.is_there & (scores > 0))
    is_at_sea = measures.sea_distances[rows] > 0
    # Several locations of one name that lie together mean another place of that name, or a wider one.
    company = company_of(rows, on_map.kinds[rows], on_map.limits.min(), measures.locations)
    if on_map.has_areas:
        scores[rows] /= company * np.where(is_at_sea, settings.ISLETS_KM / settings.MAP_LIMIT_KM, 1)
    else:
        scores[rows] /= company**2 * np.where(is_at_sea, 1, emptiness(rows, on_map, measures))
    return np.where(on_map.is_found, scores, harmless(scores))


def emptiness(rows: np.ndarray, on_map: OnMap, measures: Measures) -> np.ndarray:
    """A town reaches farther in empty country, where no other town is much nearer."""
    towns = measures.background.towns
    chords = towns.nearest(measures.locations.xy[rows], measures.ground)[0] if towns and len(rows) else 0
    return np.maximum(settings.WEAKER * chords / on_map.limits[rows], 1)


def doubting_the_list(scores: np.ndarray, on_map: OnMap, place: Place, measures: Measures) -> np.ndarray:
    """A list of towns counts for less if it fits the column badly, and for nothing where another fits a row better."""
    towns = measures.background.towns
    named = measures.locations.rows[on_map.kinds[measures.locations.rows] >= 0]
    scores /= looseness(scores[named] / settings.DOUBTFUL, int(on_map.is_known[on_map.kinds[named]].sum()))
    # The more of a column's places the list lacks, the likelier it is that a name has met a namesake.
    if on_map.gazetteer is towns:  # the user's may be meant for a part of the table
        found = int(np.count_nonzero(on_map.is_there[named]))
        scores = capped(scores, found / max(len(named) - found, 1))
    for other in place.maps:  # one list may have what another lacks
        is_nearer = settings.WEAKER * other.gaps < on_map.gaps
        if other.gazetteer is towns:  # which alone knows how far a city reaches
            is_nearer |= other.gaps / other.limits < on_map.gaps / on_map.limits
        scores[is_nearer & other.is_found] = 0
    return scores


def company_of(rows: np.ndarray, kinds: np.ndarray, step: float, locations: LocationIndex) -> np.ndarray:
    """For each of these rows, how many of their locations of its kind lie together there."""
    return locations.count_by(chains(locations.of(rows), kinds, np.full(len(rows), step)), rows)


def confirming_columns(accuser: Place, scores: np.ndarray, rows: np.ndarray, measures: Measures) -> np.ndarray:
    """For rows that one column accuses, the number of another that confirms where they lie, or -1."""
    confirmers = np.full(len(rows), -1)
    for number, other in enumerate(measures.places if len(rows) else ()):
        # A coarser column may have been derived from the wrong coordinates, as time zones often are. But a town
        # comes with the address, and is mistyped less often than its postcode.
        is_town_of_code = other.named.is_town and accuser.named.is_code
        if is_town_of_code and accuser.clusters:
            for on_map in other.maps:
                confirmers[other.is_in_town[rows] & (accuser.clusters.gaps[rows] > on_map.limits[rows])] = number
        is_finer = len(other.named.column.values) >= len(accuser.named.column.values)
        if other.clusters and other.name != accuser.name and (is_finer or is_town_of_code) and not other.named.is_start:
            # A place that also holds the accuser's other records cannot tell the two locations apart.
            asked = np.flatnonzero(np.isin(other.codes, other.codes[rows]))
            _, pair_of = distinct_pairs(accuser.codes[asked], other.codes[asked])
            own_pairs = pair_of[asked.searchsorted(rows)]
            is_shared = np.bincount(pair_of, scores[asked] <= settings.NEAR)[own_pairs] > 0
            # If most of the place names the same, it may have gone astray as a whole.
            is_few = 2 * np.bincount(pair_of)[own_pairs] <= np.bincount(other.codes[asked] + 1)[other.codes[rows] + 1]
            # A geocoder puts a place that it gets wrong on one spot. One with several locations is really there.
            is_spread = other.named.is_sure & (other.clusters.location_counts[rows] >= settings.QUORUM)
            confirmers[other.is_inside[rows] & ~is_shared & (is_few | is_spread)] = number
    return confirmers


def at_sea(measures: Measures) -> Iterator[Evidence]:
    """Ships and buoys are at sea by habit, and a wind farm or an islet has several records close together."""
    locations = measures.locations
    distances = measures.sea_distances
    kilometre = measures.ground.kilometre
    rows = np.flatnonzero(distances > settings.MAP_NEAR_KM * kilometre)
    sound = locations.rows[measures.is_sound[locations.rows]]
    usual = quantile(distances[sound], settings.NEARLY_ALL) if len(rows) and len(sound) else np.inf
    if usual <= settings.SEA_KM * kilometre:
        wide = settings.LAYER_SHARE * np.nan_to_num(measures.layer.sizes[0])
        limit = max(settings.SEA_KM * kilometre, settings.TOWN_DISTANCES * usual, wide)
        scores = np.zeros(len(distances))
        scores[rows] = np.minimum(distances[rows], OPEN_OCEAN_KM * kilometre) / limit
        scores[rows] /= company_of(rows, np.zeros(len(rows)), limit, locations)
        yield Evidence(Cause.AT_SEA, scores, distances.take, "sea")


def shared_spots(measures: Measures) -> Iterator[Evidence]:
    """A geocoder falls back on one spot, such as the centre of a city, for whatever it cannot find."""
    locations = measures.locations
    is_stacked = locations.is_placed & (np.append(locations.sizes, 0)[locations.of_row] > 1)
    # Rounding puts a few neighbours on one spot by itself.
    weights = np.where(measures.rounding > 0, 1 / settings.WEAKER, 1)
    for place in measures.places if is_stacked.any() else ():
        if place.named.is_sure and not place.named.is_start:
            counts, usual, has_most = _values_on_spots(place.codes, measures)
            is_own = has_most | place.is_there
            if not place.named.is_headed:  # the names of shops or schools, of which only some are towns
                is_own |= ~place.has_home
            if place.clusters:
                is_own |= place.clusters.is_inside & (place.clusters.location_counts > 2)
            scores = weights * ~is_own * (counts - 1) / (settings.QUORUM * usual - 1.5)
            yield Evidence(Cause.SHARED_SPOT, scores, None, place.name, place, counts=counts)
    for column in measures.background.columns if is_stacked.any() else ():
        if text.are_addresses(column.name, column.of_rows(np.flatnonzero(is_stacked)).read().values):
            counts, usual, _ = _values_on_spots(column.codes, measures)
            streets = np.zeros(len(counts))
            rows = np.flatnonzero(counts >= settings.QUORUM * usual)
            for own in rows_by_label(locations.of_row[rows]).values():
                progress.allow_cancel()
                streets[rows[own]] = text.count_streets(sorted(set(map(text.text_of, column.texts(rows[own])))))
            scores = weights * np.minimum(streets, counts / usual) / (settings.FEWEST - 0.5)
            yield Evidence(Cause.SHARED_SPOT, scores * (streets > 1), None, column.name, counts=counts)


def _values_on_spots(codes: np.ndarray, measures: Measures) -> tuple[np.ndarray, int, np.ndarray]:
    """The different values on each row's location; the most that is usual; and whether its own has the majority."""
    locations = measures.locations
    rows = np.flatnonzero((codes >= 0) & locations.is_placed)
    at = locations.of_row[rows]
    first, pair_of = distinct_pairs(codes[rows], at)
    by_location = np.bincount(at[first])
    filled = by_location[by_location > 0]
    counts, has_most = np.zeros(len(codes), np.int32), np.zeros(len(codes), bool)
    progress.allow_cancel()
    counts[rows] = by_location[at]
    has_most[rows] = 2 * np.bincount(pair_of)[pair_of] > np.bincount(at)[at]
    return counts, int(quantile(filled, settings.NEARLY_ALL)) if len(filled) > settings.SPARSE else 1, has_most
