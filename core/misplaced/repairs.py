"""Stage 4: undo each slip for the records that lie away from where they should, and trust only what cannot be chance.

People apply fixes unseen, so a fix is right or absent. The other records show where one belongs, unless most of them
suffered the slip too. Only the map shows that, so `slip_of_most` asks it before anything is measured.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from .. import progress
from ..neighbors.kdtree import Tree
from ..records import Records
from ..sorting import rows_by_label
from ..space.geodesy import is_on_globe
from ..space.metric import METRES_PER_DEGREE
from . import settings
from .causes import Cause
from .distances import MainClusters
from .ground import Ground, chains, distinct_pairs, lengths, most_of_kind, nearest_in, spread
from .maps import WorldMap
from .marks import has_zero, is_lost, is_too_large_for_degrees
from .measures import Measures, OnMap
from .place_names import LOOKED_UP, Background, Glance
from .score import Scores

MIRRORS = (Cause.SIGN, Cause.SWAPPED)
BLOCK = 10_000  # rows that are tried at a time
VOTERS = 50  # so many locations of a cluster show whether most of it has a repair

# A slip, all the coordinates with it undone, and some of those that the map confirms.
Shown = tuple[Cause, np.ndarray, np.ndarray]


class Target(NamedTuple):
    """Where some rows should lie."""

    measure: MainClusters | OnMap
    binds: np.ndarray  # flags those rows

    def extents(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each of these rows, the size of its target and the chord within which it fits once it is repaired."""
        measure = self.measure
        if isinstance(measure, OnMap):
            return np.where(measure.has_areas, np.inf, measure.limits[rows]), measure.limits[rows]
        near = settings.NEAR * measure.sizes * (1 + settings.SPARSE / np.maximum(measure.counts, 1))
        return measure.sizes[measure.kinds[rows]], near[measure.kinds[rows]]

    def misfits(self) -> np.ndarray:
        """For every row; above 1 if it lies clearly too far."""
        progress.allow_cancel()
        misfits = np.zeros(len(self.binds))
        rows = np.flatnonzero(self.binds)
        misfits[rows] = self.measure.gaps[rows] / (settings.WEAKER * self.extents(rows)[1])
        return misfits


class Slips(NamedTuple):
    """Slips that some rows may have suffered. The arrays have an entry for each."""

    rows: np.ndarray
    causes: np.ndarray
    xy: np.ndarray  # with the slip undone
    chords: np.ndarray  # from there to the other records; NaN if only a map shows where it belongs

    def take(self, entries: np.ndarray) -> Slips:
        return Slips(*(each[entries] for each in self))


class Repairs:
    def __init__(self, measures: Measures, scores: Scores) -> None:
        self.measures = measures
        self.xy = measures.locations.xy
        self.ground = measures.ground
        self.is_accused = scores.values > 1
        sound = self.xy[measures.is_sound]
        shares = [1 - settings.RADIUS_SHARE, settings.RADIUS_SHARE]
        self.bounds = np.quantile(sound, shares, axis=0) if len(sound) else np.zeros((2, 2))
        self.majority = MainClusters(measures.layer.linkage, is_place=True)
        self.targets: list[Target] = []
        # The records of a whole town may have suffered one slip, and then vouch for each other. Or the town is real.
        self.is_with_its_kind = scores.is_vouched.any(axis=0)
        self._add_named_places()
        self.is_named = np.any([np.zeros(len(self.xy), bool), *(target.binds for target in self.targets)], axis=0)
        self._add_main_clusters(scores.is_remote)
        self.misfits = reduce(np.fmax, map(Target.misfits, self.targets))  # the worst of each row

    def _add_named_places(self) -> None:
        is_away = self.majority.ratios > 1
        for place in self.measures.places:
            progress.allow_cancel()
            self.targets += [Target(on_map, on_map.is_found) for on_map in place.maps]
            if place.clusters:
                is_astray = place.is_inside & most_of_kind(is_away | place.has_home, place.codes)
                is_astray &= ~self.is_accused | most_of_kind(self.is_accused, place.codes)
                has_others = place.clusters.location_counts > place.clusters.is_inside
                self.is_with_its_kind |= is_astray & ~place.has_home
                self.targets.append(Target(place.clusters, has_others & ~is_astray & ~place.is_outlined))

    def _add_main_clusters(self, is_remote: np.ndarray) -> None:
        """A row must return to the first of these that it has left, unless it names a place that lies apart."""
        measures = self.measures
        is_open = np.ones(len(self.xy), bool)
        for whole, is_apart in zip(measures.wholes, is_remote):
            majority = self.majority if whole is measures.layer else MainClusters(whole.linkage, is_place=True)
            for clusters, is_free in ((whole, self.is_named & is_apart), (majority, self.is_named)):
                has_left = Target(clusters, is_open & ~is_free).misfits() > 1
                self.targets.append(Target(clusters, has_left))
                is_open &= ~has_left
            if whole is not measures.layer:
                self.is_with_its_kind |= is_open & (whole.ratios <= 1)

    def fit(self, rows: np.ndarray, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Whether each row fits at these coordinates; whether that is a gain; and its chord to other records there."""
        positions = self.ground.positions(xy)
        fits = ~np.isnan(positions[:, 0])
        is_gain = np.zeros(len(rows), bool)
        chords = np.full(len(rows), np.nan)
        for target in sorted(self.targets, key=lambda target: isinstance(target.measure, OnMap)):
            asked = np.flatnonzero(fits & target.binds[rows])
            _, near = target.extents(rows[asked])
            if isinstance(target.measure, OnMap):
                after = target.measure.chords_within(rows[asked], xy[asked])
            else:
                after = target.measure.chords_within(rows[asked], positions[asked], near)
                chords[asked] = np.fmax(chords[asked], after)
            fits[asked] = np.isfinite(after)
            is_gain[asked] |= target.measure.gaps[rows[asked]] >= np.maximum(settings.GAIN * after, near)
        return fits, is_gain, chords

    def slips(self) -> tuple[Slips, np.ndarray, dict[int, np.ndarray]]:
        """The slip of each row that suffered one; whether it is a fix; and by row, all the repairs if several fit."""
        tried = np.flatnonzero((self.misfits > 1) | (self.is_accused & (self.misfits > 0)))
        tried = tried[~is_lost(self.xy[tried], self.ground.metric.crs)]
        is_kept = self.is_named[tried] & ~self.is_with_its_kind[tried]
        is_kept[~is_kept] = self._is_backed(tried[~is_kept])
        found = self._best_and_rivals(self._candidates(tried[is_kept]))
        _, best, counts = np.unique(found.rows, return_index=True, return_counts=True)
        contested = found.take(counts.repeat(counts) > 1)
        rivals = {row: contested.xy[own] for row, own in rows_by_label(contested.rows).items()}
        is_slip, is_sure = self._is_no_accident(found.take(best), len(tried))
        is_slip &= self.is_accused[found.rows[best]] | (counts == 1)
        slips = found.take(best[is_slip])
        # The records in minutes were all written alike: with seconds, if all their digits allow it.
        written = self.xy[slips.rows[slips.causes == Cause.MINUTES]]
        is_telling = len(written) >= settings.QUORUM or np.array_equal(written, written.round(4))
        has_seconds = is_telling and bool((np.round(np.abs(written) * 10_000, 6) % 100 <= 60).all())
        slips.xy[slips.causes == Cause.MINUTES] = from_minutes(written, has_seconds)
        return slips, (is_sure & (counts == 1))[is_slip] & ~self._may_be_the_right_way_round(slips), rivals

    def _candidates(self, rows: np.ndarray) -> Slips:
        """The repairs that fit these rows, by row and the nearest first."""
        found = [Slips(rows[:0], np.empty(0, np.uint8), np.empty((0, 2)), np.empty(0))]
        rows = rows[~self._could_be_utm(rows)]
        for block in progress.slices(len(rows), BLOCK):
            slips, repaired = zip(*undone(self.xy[rows[block]], np.abs(self.bounds).max(axis=0), self.ground))
            own = np.tile(rows[block], len(slips))
            causes = np.repeat(np.array(slips, np.uint8), len(rows[block]))
            xy = np.concatenate(repaired)
            is_changed = xy != self.xy[own]
            # Near the equator or Greenwich, any one number fits once its decimal point is moved far enough.
            is_shifted_to_zero = (is_changed & (np.abs(xy) < np.minimum(np.abs(self.xy[own]), 1))).any(axis=1)
            is_shifted_to_zero &= (causes == Cause.DECIMAL) & ~is_changed.all(axis=1)
            kept = np.flatnonzero(is_changed.any(axis=1) & np.isfinite(xy.sum(axis=1)) & ~is_shifted_to_zero)
            fits, is_gain, chords = self.fit(own[kept], xy[kept])
            fitting = Slips(own[kept], causes[kept], xy[kept], chords).take(fits & is_gain)
            distinct = np.unique(np.column_stack([fitting.rows, fitting.xy]), axis=0, return_index=True)[1]
            found.append(fitting.take(distinct[np.lexsort((fitting.chords[distinct], fitting.rows[distinct]))]))
        return Slips(*map(np.concatenate, zip(*found)))

    def _best_and_rivals(self, found: Slips) -> Slips:
        """A second repair is no rival if it lands much farther from the records than the best does from several."""
        _, best, best_of = np.unique(found.rows, return_index=True, return_inverse=True)
        if len(best) == len(best_of):
            return found
        crowding = self.measures.locations.around(self.ground.positions(found.xy[best]), settings.FEWEST)[0][:, -1]
        return found.take(~(found.chords > settings.WEAKER * np.fmax(crowding, found.chords[best])[best_of]))

    def _could_be_utm(self, rows: np.ndarray) -> np.ndarray:
        """Metres in UTM look much like degrees that lost their points, but are about a tenth off."""
        x, y = self.xy[rows].T
        south, north = self.bounds[:, 1]
        latitudes = (y - 10_000_000 * (north < 0)) / METRES_PER_DEGREE
        is_northing = (latitudes > south - 0.5) & (latitudes < north + 0.5)
        return self.ground.metric.crs.is_geographic & (x >= 100_000) & (x < 1_000_000) & is_northing

    def _is_backed(self, rows: np.ndarray) -> np.ndarray:
        """Records that lie together went astray together, so a repair counts only if half of them have one.

        Otherwise a real remote town would lose those few records whose mirror image happens to fit.
        """
        locations = self.measures.locations
        # Off the globe each record stands alone; but those too large for degrees may all be metres, and vote as one.
        numbers = len(rows) + np.where(is_too_large_for_degrees(self.xy[rows]), 0, 1 + np.arange(len(rows)))
        placed = np.flatnonzero(locations.is_placed[rows])
        groups = self.measures.by_group.kinds[rows[placed]]
        steps = np.nan_to_num(np.fmin(self.measures.by_group.sizes[groups], self.majority.sizes[0]), nan=1)
        numbers[placed] = chains(locations.of(rows[placed]), groups, steps)
        voters = distinct_pairs(numbers, locations.of_row[rows])[0]
        voters = voters[np.arange(len(voters)) % (1 + np.bincount(numbers[voters]) // VOTERS)[numbers[voters]] == 0]
        has_repair = np.isin(rows[voters], self._candidates(rows[voters]).rows)
        return np.bincount(numbers[voters], 2 * has_repair - 1)[numbers] >= 0

    def _is_no_accident(self, slips: Slips, tried: int) -> tuple[np.ndarray, np.ndarray]:
        """Flags the repairs that show a slip, and those that are sure enough for a fix."""
        rows, causes, xy, _ = slips
        sizes = np.min([np.where(each.binds[rows], each.extents(rows)[0], np.inf) for each in self.targets], axis=0)
        jumps = self.ground.chords(self.xy[rows], xy)
        leaps = np.divide(jumps, sizes, out=jumps, where=np.isfinite(jumps))
        is_accused = self.is_accused[rows]
        is_mirror = np.isin(causes, MIRRORS)
        is_with_its_kind = self.is_with_its_kind[rows] & ~is_accused
        is_minutes = causes == Cause.MINUTES
        # Within a large place, so small a move as that of minutes shows nothing.
        is_plain = ~is_with_its_kind & (~is_minutes | (leaps >= 1))
        # Near Greenwich many right records fit with the other sign too, so such a short move backs no other.
        alike = np.bincount(causes, is_plain & (is_accused | (leaps >= 1)))[causes]
        accused = np.count_nonzero(self.is_accused)
        # The more records are tried, the more will fit by chance; but not with one and the same slip.
        chances = np.maximum(1, np.sqrt(np.where(is_accused, accused, tried) / settings.LONG_LEAP))
        needed = settings.LONG_LEAP * np.where(is_plain, chances, 1)
        is_sure = leaps * np.where(is_accused & is_plain, alike, 1) >= needed
        is_sure &= is_plain | ~is_minutes
        is_sure |= is_plain & (alike >= settings.QUORUM + settings.CHANCE_SHARE * tried)
        if np.count_nonzero(is_accused & ~is_minutes) >= settings.LARGE_SHARE * accused:
            is_sure |= is_accused & ~is_minutes
        # A geocoder's namesake lies on land, so a mirror image at sea is not one.
        asked = np.flatnonzero(is_mirror & ~is_sure & (is_accused | (leaps >= settings.GAIN)))
        is_sure[asked] = self._comes_ashore(self.xy[rows[asked]], xy[asked])
        return is_sure | (is_with_its_kind & is_mirror & (leaps >= settings.GAIN)), is_sure

    def _may_be_the_right_way_round(self, slips: Slips) -> np.ndarray:
        """Flags the mirror images where nothing tells whether they or the other records are the wrong ones."""
        measures = self.measures
        rows, causes, xy, _ = slips
        is_on_map = np.any([place.is_outlined[rows] for place in measures.places], axis=0)
        is_mirrored = np.isin(causes, MIRRORS) & measures.locations.is_placed[rows] & ~is_on_map
        groups = measures.records.groups
        counts = np.bincount(groups[rows], is_mirrored, groups.max() + 1)
        sizes = np.bincount(groups, measures.records.usable)
        is_large = (counts >= settings.FEWEST) & (counts > settings.LARGE_SHARE * sizes)
        is_in_doubt = is_mirrored & is_large[groups[rows]]
        ashore = self._comes_ashore(self.xy[rows[is_in_doubt]], xy[is_in_doubt])
        is_in_doubt &= ashore.sum() <= settings.LARGE_SHARE * len(ashore)
        # However few they are, no swap is trusted that takes records from the land out to sea.
        swapped = np.flatnonzero(is_mirrored & (causes == Cause.SWAPPED))
        is_in_doubt[swapped] |= self._comes_ashore(xy[swapped], self.xy[rows[swapped]])
        return is_in_doubt

    def _comes_ashore(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        world = self.measures.background.world
        if world is None or not len(before):
            return np.zeros(len(before), bool)
        return ~world.is_on_land(before, self.ground) & world.is_on_land(after, self.ground)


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
        yield Cause.MINUTES, from_minutes(xy, has_seconds=(xy == xy.round(4)).all(axis=1, keepdims=True))
    for degrees in (xy, xy[:, ::-1]):
        if crs.base and (is_possible := is_on_globe(degrees)).any():
            projected = np.full_like(xy, np.nan)
            projected[is_possible] = ground.transform(degrees[is_possible] / crs.base.unit, crs.base, crs)
            yield Cause.DEGREES, projected


def from_minutes(xy: np.ndarray, has_seconds: np.ndarray | bool) -> np.ndarray:
    """12.3045 stands for 12° 30' 45", or without seconds for 12° 30.45'."""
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
    glances = [Glance(column.of_rows(sample).read(), xy[sample], ground) for column in background.columns]
    found = _shown_by_names(glances, xy, world, ground) or _shown_by_land(xy[sample], xy, world, ground)
    if found is None:
        return Cause.NONE, records
    cause, repaired, confirmed = found
    tree = Tree(ground.positions(confirmed))
    before, after = (nearest_in(tree, ground.positions(each))[0] for each in (xy, repaired))
    has_slip = (settings.QUORUM * after < before) & records.usable & ~has_zero(xy)
    return cause, replace(records, coordinates=np.where(has_slip[:, None], repaired, xy))


def _shown_by_names(glances: list[Glance], xy: np.ndarray, world: WorldMap, ground: Ground) -> Shown | None:
    """The slip whose undoing puts most records in the countries or states that they name."""
    near = settings.MAP_NEAR_KM * ground.kilometre
    suspects = []
    for glance, gazetteer in product(glances, (world.countries, world.states)):
        match, codes, named = glance.look_up(gazetteer)
        if len(named) / len(glance.xy) >= (settings.KNOWN_SHARE if len(set(codes)) > 1 else settings.MATCHING_SHARE):
            if np.mean(match.nearest(codes, named)[0] <= near) >= 0.5:
                return None
            suspects.append((match, codes, named))
    for match, codes, named in suspects:
        _, places = match.nearest(codes, np.zeros_like(named))
        largest = np.abs(match.gazetteer.middles(places, ground)).max(axis=0)
        are_points_lost = is_too_large_for_degrees(named).mean() >= 0.5
        for number, (cause, repaired) in enumerate(undone(named, largest, ground)):
            # Lost points can be put back alike only if the coordinates are all of about one size.
            is_narrow = (np.abs(repaired).max(axis=0) < settings.QUORUM * np.abs(repaired).min(axis=0)).all()
            if (cause == Cause.DECIMAL and is_narrow) if are_points_lost else cause in MIRRORS:
                is_there = match.nearest(codes, repaired)[0] <= near
                if is_there.mean() >= 0.5:
                    _, whole = next(islice(undone(xy, largest, ground), number, None))
                    return cause, whole, repaired[is_there]
    return None


def _shown_by_land(sample: np.ndarray, xy: np.ndarray, world: WorldMap, ground: Ground) -> Shown | None:
    """A swap, if the larger part is partly at sea, and once swapped lies on land among the smaller part."""
    positions, mirrored = ground.positions(sample), ground.positions(sample[:, ::-1])
    is_placed = ~np.isnan(positions[:, 0] + mirrored[:, 0])
    if is_placed.mean() < 0.5:
        return None
    centre = np.median(positions[is_placed], axis=0)
    is_larger = is_placed & (lengths(positions - centre) < lengths(mirrored - centre))
    larger, smaller = sample[is_larger], positions[is_placed & ~is_larger]
    # Some surveys are at sea, so part of the table must be the right way round.
    if len(smaller) < (1 - settings.NEARLY_ALL) * len(sample) or not len(larger):
        return None
    before, after = (np.median(nearest_in(Tree(each[is_larger]), smaller)[0]) for each in (positions, mirrored))
    if settings.GAIN * after > before or world.is_on_land(larger, ground).mean() > 1 - settings.LARGE_SHARE:
        return None
    comes_ashore = world.is_on_land(larger[:, ::-1], ground).mean() >= settings.NEARLY_ALL
    return (Cause.SWAPPED, xy[:, ::-1], larger[:, ::-1]) if comes_ashore else None
