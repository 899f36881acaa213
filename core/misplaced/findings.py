"""Stage 4: explain the records that score high, and gather those that went wrong together into findings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..records import label_text
from ..town_list import town_list
from . import marks, settings
from .causes import Cause, brief
from .distances import MainClusters
from .ground import chains, chains_far_away
from .repairs import Repairs
from .score import CERTAIN, Evidence, Scores, harmless
from .text import text_of, with_finest_region

NEIGHBORS = 10  # among which to look for a record of another place
NEXT_SUSPECTS = 100  # more than anyone reads


class Findings:
    """Its arrays have an entry for every row."""

    def __init__(self, scores: Scores, repairs: Repairs, threshold: float) -> None:
        self.measures = scores.measures
        self.locations = self.measures.locations
        self.ground = self.measures.ground
        count = len(scores.values)
        self.scores = scores.values.copy()
        self.is_vouched = scores.is_vouched[0]
        self.causes = np.zeros(count, np.uint8)
        self.chords = np.zeros(count)  # from where it should lie
        self.fixes, self.homes = np.full((2, count, 2), np.nan)
        self.facts: dict[int, dict[str, Any]] = defaultdict(dict)  # by row, for its sentence
        self._keys = np.full(count, -1, np.int64)  # equal within a finding of one cause; -1 for those that lie together
        self._explain(np.flatnonzero(np.maximum(self.scores, scores.unconfirmed) > threshold), scores, threshold)
        labelled = np.flatnonzero((self.causes > 0) & (self.scores <= threshold))
        self.causes[labelled] = Cause.LABEL
        self._note(labelled, confirmer=[brief(self.measures.places[each].name) for each in scores.confirmers[labelled]])
        self._name_marks(np.flatnonzero(self.scores > threshold))
        self._add_slips(repairs, scores.min_chord, threshold)
        if self.ground.metric.crs.is_geographic:
            self._add_series(repairs, scores.min_chord)
        self._add_rounding(scores.min_chord)
        self._add_towns()
        self._explain_next_suspects(scores, threshold)

    def _note(self, rows: np.ndarray, **facts: Iterable[Any]) -> None:
        for row, *values in zip(rows.tolist(), *facts.values()):
            self.facts[row].update(zip(facts, values))

    def _explain(self, rows: np.ndarray, scores: Scores, threshold: float) -> None:
        """Of the evidence that would flag a row by itself, that whose cause takes precedence; or else the strongest."""
        ranks = np.zeros((len(scores.evidence), len(rows)), int)
        for number, evidence in enumerate(scores.evidence):
            would_flag = (self.scores[rows] > threshold) & (evidence.scores[rows] > threshold)
            ranks[number] = np.where(would_flag, 1 + evidence.cause, scores.strongest[rows] == number)
        causes = np.array([evidence.cause for evidence in scores.evidence])
        leading = ranks.argmax(axis=0)
        measured = (ranks * (causes < Cause.AT_SEA)[:, None]).argmax(axis=0)  # the sea and a spot give no OUT_DIST
        for number, evidence in enumerate(scores.evidence):
            if evidence.distances and len(own := rows[measured == number]):
                is_within = (evidence.cause == Cause.FAR) & (evidence.scores[own] <= settings.NEAR)
                self.chords[own] = np.where(is_within, 0, evidence.distances(own))
                whole = "layer" if evidence.clusters is self.measures.layer else "group"
                self._note(own, apart_from=repeat("place" if evidence.place else whole))
            if evidence.cause == Cause.ELSEWHERE:  # which a note says before anything about a shared spot
                has_spot = (measured == number) & (causes[leading] == Cause.SHARED_SPOT)
                self._describe(rows[has_spot & (evidence.scores[rows] > threshold)], evidence)
            self._describe(rows[leading == number], evidence)

    def _explain_next_suspects(self, scores: Scores, threshold: float) -> None:
        """Whoever reads on below the threshold needs a sentence too. These rows keep it, but get no cause."""
        is_judged = self.measures.by_group.kinds >= 0
        rows = np.flatnonzero(is_judged & (scores.values > settings.NEAR) & (self.causes == Cause.NONE))
        if len(rows) > NEXT_SUSPECTS:
            rows = rows[scores.values[rows] > np.sort(scores.values[rows])[-NEXT_SUSPECTS - 1]]
        self._explain(rows, scores, threshold)
        self._note(rows, suspicion=self.causes[rows])
        self.causes[rows] = Cause.NONE

    def _name_marks(self, rows: np.ndarray) -> None:
        marked = marks.causes_of(rows, self.locations)
        self.causes[rows] = np.maximum(self.causes[rows], marked)
        self._keys[rows[marked > 0]] = np.where(marked[marked > 0] == Cause.PROJECTED, 0, -1)
        unknown = rows[marked == Cause.PLACEHOLDER]
        axes = marks.is_placeholder(self.locations.xy[unknown], self.ground.metric.crs)
        self._keys[unknown] = np.unique(self.locations.xy[unknown, axes.argmax(axis=1)], return_inverse=True)[1]
        self._note(unknown, axes=axes)

    def _describe(self, rows: np.ndarray, evidence: Evidence) -> None:
        if not len(rows):
            return
        self.causes[rows] = evidence.cause
        self._add_homes(rows[np.isnan(self.homes[rows, 0])], evidence)
        if evidence.cause == Cause.AT_SEA:
            self._note(rows, from_land=self.ground.distances(self.measures.sea_distances[rows]))
        elif evidence.counts is not None:
            self._keys[rows] = self.locations.of_row[rows]
            self._note(rows, spot_column=repeat(brief(evidence.name)), on_spot=evidence.counts[rows])
        elif evidence.cause == Cause.OTHER_GROUP and evidence.clusters:
            hosts = self._hosts(rows, evidence.clusters)
            self.causes[rows[hosts < 0]] = Cause.FAR
            names = [brief(label_text(self.measures.records.labels[host])) for host in hosts[hosts >= 0]]
            self._note(rows[hosts >= 0], other=names)
        elif place := evidence.place:
            column = place.named.column
            start = "… " if place.named.is_part and not place.named.is_code else ""
            values = [brief(start + with_finest_region(value)) for value in column.texts(rows)]
            self._note(rows, column=repeat(brief(place.name)), value=values)
            if evidence.clusters:
                is_inside = evidence.clusters.ratios <= 1
                inside = np.bincount(place.codes[is_inside], minlength=len(column.values))
                self._note(rows, others=np.maximum(inside[place.codes[rows]] - is_inside[rows], 1))
            if place.clusters:
                hosts = self._hosts(rows, place.clusters, is_wrong=self.scores > 1)
                names = [brief(with_finest_region(column.values[host])) for host in hosts[hosts >= 0]]
                self._note(rows[hosts >= 0], other=names)
            numbers = chains_far_away(self.locations.of(rows), place.codes[rows], self.chords[rows])
            self._keys[rows] = self._keys.max() + 1 + numbers

    def _add_homes(self, rows: np.ndarray, evidence: Evidence) -> None:
        """Coordinates in the place or the group that each row names: of a record there, or else from a map."""
        clusters = evidence.place.clusters if evidence.place else evidence.clusters
        if clusters and evidence.cause != Cause.FAR:
            away = rows[~clusters.is_inside[rows]]
            _, nearest = clusters.nearest(away, self.locations.of(away))
            is_right = (nearest >= 0) & (self.scores[nearest] <= 1)
            self.homes[away[is_right]] = self.locations.xy[nearest[is_right]]
        for on_map in evidence.place.maps if evidence.place else ():
            if len(known := rows[np.isnan(self.homes[rows, 0]) & (on_map.homes[rows] >= 0)]):
                self.homes[known] = on_map.gazetteer.middles(on_map.homes[known], self.ground)

    def _hosts(self, rows: np.ndarray, clusters: MainClusters, is_wrong: np.ndarray | bool = False) -> np.ndarray:
        """For each row, the other place among whose records it lies, or -1."""
        kind_at = np.full(len(self.locations), -1)
        inside = clusters.linkage.rows[(clusters.is_inside & ~np.asarray(is_wrong))[clusters.linkage.rows]]
        kind_at[self.locations.of_row[inside]] = clusters.kinds[inside]
        chords, around = self.locations.around(self.locations.of(rows), NEIGHBORS)
        first = np.arange(len(rows)), (kind_at[around] >= 0).argmax(axis=1)
        hosts = kind_at[around[first]]
        is_among = (chords[first] <= clusters.limits[hosts] / 2) & (hosts != clusters.kinds[rows])
        return np.where(is_among, hosts, -1)

    def _add_slips(self, repairs: Repairs, min_chord: float, threshold: float) -> None:
        """A repair that is no accident is evidence too, so a slip needs less of a distance."""
        slips, has_fix, rivals = repairs.slips()
        rows = slips.rows
        chords = self.chords[rows]
        chords[chords == 0] = repairs.majority.distances(rows[chords == 0])
        jumps = self.ground.chords(self.locations.xy[rows], slips.xy)
        is_spared = np.fmin(jumps, chords) < np.maximum(min_chord, self.measures.rounding[rows])
        misfits = np.minimum(repairs.misfits[rows], CERTAIN / 2)
        self.scores[rows] = np.maximum(self.scores[rows], np.where(is_spared, harmless(misfits), misfits))
        is_flagged = self.scores[rows] > threshold
        rows, causes, xy, after = slips.take(is_flagged)
        self._set(rows, causes, np.where(has_fix[is_flagged, None], xy, np.nan), chords[is_flagged], keys=-1)
        self._note(rows, repaired=xy, distance=self.ground.distances(after), rivals=map(rivals.get, rows.tolist()))

    def _add_series(self, repairs: Repairs, min_chord: float) -> None:
        """The fix is the value that was meant to be copied, if that fits what the row says."""
        xy = self.locations.xy
        rows, firsts = marks.series(xy)
        chords = self.ground.chords(xy[rows], xy[firsts])
        is_kept = (chords >= min_chord) & self.measures.records.usable[rows]
        rows, firsts, chords = rows[is_kept], firsts[is_kept], chords[is_kept]
        fits = repairs.fit(rows, xy[firsts])[0] & (self.scores[firsts] <= 1)
        self.scores[rows] = np.maximum(self.scores[rows], settings.CONFIRMED)  # wrong at any sensitivity
        self._set(rows, Cause.SERIES, np.where(fits[:, None], xy[firsts], np.nan), chords, keys=firsts)

    def add_slip_of_most(self, cause: Cause, given: np.ndarray) -> None:
        """The records were judged with this slip undone. One that is out of place even so gets no fix."""
        rows = np.flatnonzero((given != self.locations.xy).any(axis=1) & self.measures.records.usable)
        xy = self.locations.xy[rows]
        fixes = np.where(self.scores[rows, None] > 1, np.nan, xy)
        self._set(rows, cause, fixes, self.ground.chords(given[rows], xy), keys=0)
        self.scores[rows] = np.maximum(self.scores[rows], settings.CONFIRMED)
        self._note(rows, repaired=xy, distance=repeat(np.nan))

    def _set(self, rows: np.ndarray, causes: ArrayLike, fixes: np.ndarray, chords: np.ndarray, keys: ArrayLike) -> None:
        self.causes[rows] = causes
        self.fixes[rows] = fixes
        self.chords[rows] = chords
        self._keys[rows] = keys

    def _add_rounding(self, min_chord: float) -> None:
        """Less than a kilometre matters only in a layer that is no larger than a town."""
        kilometre = self.ground.kilometre
        is_wide = self.measures.layer.sizes[0] > settings.MAP_NEAR_KM * kilometre
        chords = self.measures.rounding * np.sqrt(0.5)
        rows = np.flatnonzero((chords > max(min_chord, kilometre * is_wide)) & (self.causes == Cause.NONE))
        self.causes[rows] = Cause.ROUNDED
        self._keys[rows] = self.locations.of_row[rows]
        self._note(rows, distance=self.ground.distances(chords[rows]))

    def _add_towns(self) -> None:
        """Say where each record lies."""
        towns = self.measures.background.towns
        rows = np.flatnonzero((self.causes >= Cause.LABEL) & (self.causes <= Cause.SHARED_SPOT))
        if towns is None or not len(rows):
            return
        chords, nearest = towns.nearest(self.locations.xy[rows], self.ground)
        rows, chords, nearest = (each[nearest >= 0] for each in (rows, chords, nearest))
        is_in = chords <= towns.reaches(nearest) * self.ground.kilometre
        self._note(rows, town=town_list().labels(nearest), from_town=np.where(is_in, 0, self.ground.distances(chords)))
        # If a row lies in a town of its own town's name, but in the wrong state, a geocoder chose the namesake.
        regions = [brief(place.name) for place in self.measures.places if place.is_outlined.any()]
        rows = rows[self.causes[rows] == Cause.ELSEWHERE]
        rows = rows[np.isin([self.facts[row]["column"] for row in rows.tolist()], regions)]
        for on_map in (each for place in self.measures.places for each in place.maps if each.gazetteer is towns):
            own = rows[on_map.is_there[rows] & (on_map.homes[rows] >= 0)]
            _, namesakes = on_map.nearest(on_map.kinds[own], self.locations.xy[own])
            named = zip(repeat(on_map.column.name), on_map.column.texts(own), town_list().labels(namesakes))
            self._note(own, namesake=named)

    def labels(self) -> dict[int, dict[str, str]]:
        """For each row that has a cause, its values in the columns that name places."""
        rows = np.flatnonzero(self.causes)
        names = {place.name for place in self.measures.places}
        columns = {each.name: each.texts(rows) for each in self.measures.background.columns if each.name in names}
        by_row = zip(rows.tolist(), zip(*columns.values()))
        return {row: dict(zip(columns, map(text_of, values))) for row, values in by_row}

    def numbers(self) -> np.ndarray:
        """For each row the number of its finding, from 0, or -1 if it has no cause.

        Errors come before the causes that are only noted. Large findings come first, by size, and then the worst.
        """
        rows = np.flatnonzero(self.causes)
        by_group = self.measures.by_group
        causes = self.causes[rows].astype(np.int64)
        kinds = self.measures.records.groups[rows] * np.int64(len(Cause)) + causes
        steps = settings.NEAR * by_group.sizes[by_group.kinds[rows]]
        keys = np.where(self._keys[rows] < 0, self.locations.of_row[rows], self._keys[rows])
        is_loose = (self._keys[rows] < 0) & self.locations.is_placed[rows] & (steps > 0)
        keys[is_loose] = -1 - chains(self.locations.of(rows[is_loose]), kinds[is_loose], steps[is_loose])
        pairs = np.column_stack([np.where(self._keys[rows] < 0, kinds, -causes), keys])
        _, key_of, sizes = np.unique(pairs, axis=0, return_inverse=True, return_counts=True)
        key_of = key_of.ravel()
        large_sizes = np.where(sizes >= settings.SPARSE, sizes, 0)[key_of]
        order = np.lexsort((key_of, -self.scores[rows], -large_sizes, causes <= Cause.LABEL))
        _, first, finding_of = np.unique(key_of[order], return_index=True, return_inverse=True)
        numbers = np.full(len(self.causes), -1, np.int32)
        numbers[rows[order]] = first.argsort().argsort()[finding_of]
        return numbers
