"""Stage 4: undo each slip for the records that lie away from where they should, and trust only what cannot be chance.

People apply fixes unseen, so a fix is right or absent.
"""

from __future__ import annotations

from functools import reduce
from typing import NamedTuple

import numpy as np

from .. import progress
from ..sorting import rows_by_label
from ..space.metric import METRES_PER_DEGREE
from . import settings
from .causes import Cause
from .distances import MainClusters
from .ground import chains, distinct_pairs, most_of_kind
from .marks import is_lost, is_too_large_for_degrees
from .measures import Measures, OnMap
from .score import Scores
from .slips import MIRRORS, from_minutes, undone

BLOCK = 10_000  # rows that are tried at a time
VOTERS = 50  # so many locations of a cluster show whether most of it has a repair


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
        self.misfits = reduce(np.fmax, map(Target.misfits, self.targets))

    def _add_named_places(self) -> None:
        is_away = self.majority.ratios > 1
        for place in self.measures.places:
            progress.allow_cancel()
            self.targets += [Target(on_map, on_map.is_there | (on_map.homes >= 0)) for on_map in place.maps]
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
        is_minutes = slips.causes == Cause.MINUTES
        slips.xy[is_minutes] = from_minutes(self.xy[slips.rows[is_minutes]])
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
