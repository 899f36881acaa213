"""Stage 4: explain the records that score high, and gather those that went wrong together into findings."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from ..town_list import town_list
from . import marks, settings
from .causes import Cause
from .distances import MainClusters
from .ground import chains, chains_far_away
from .repairs import Repairs
from .score import CERTAIN, Evidence, Scores, harmless
from .text import with_finest_region
from .towns import Towns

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
        self._explain(scores, threshold)
        self._add_slips(scores, repairs, threshold)
        if self.ground.metric.crs.is_geographic:
            self._add_series(repairs, scores.min_chord)
        self._add_rounding(scores.min_chord)
        self._add_towns()
        self._explain_next_suspects(scores)

    def note(self, rows: np.ndarray, **facts: Any) -> None:
        """Each fact has a value for each row, or None."""
        for name, values in facts.items():
            for row, value in zip(rows.tolist(), [values] * len(rows) if isinstance(values, str) else values):
                if value is not None:
                    self.facts[row][name] = value

    def _explain(self, scores: Scores, threshold: float) -> None:
        """Of the evidence that would flag a row by itself, that whose cause takes precedence; or else the strongest."""
        rows = np.flatnonzero((self.scores > threshold) | (scores.unconfirmed > threshold))
        is_outlier = self.scores[rows] > threshold
        ranks = np.zeros((len(scores.evidence), len(rows)), int)
        for number, evidence in enumerate(scores.evidence):
            would_flag = is_outlier & (evidence.scores[rows] > threshold)
            ranks[number] = np.where(would_flag, 1 + evidence.cause, scores.strongest[rows] == number)
        has_distance = [[bool(evidence.on_map or evidence.clusters)] for evidence in scores.evidence]
        has_spot = np.array([evidence.counts is not None for evidence in scores.evidence])[ranks.argmax(axis=0)]
        for number, evidence in enumerate(scores.evidence):
            is_measured = (ranks * has_distance).argmax(axis=0) == number
            self._measure(rows[is_measured], evidence)
            if evidence.cause == Cause.ELSEWHERE:  # which a note says before anything about a shared spot
                self._describe(rows[is_measured & has_spot & (evidence.scores[rows] > threshold)], evidence)
        for number, evidence in enumerate(scores.evidence):
            self._describe(rows[ranks.argmax(axis=0) == number], evidence)
        labelled = rows[~is_outlier]
        self.causes[labelled] = Cause.LABEL
        self.note(labelled, confirmer=[self.measures.places[number].name for number in scores.confirmers[labelled]])
        self._name_marks(rows[is_outlier])

    def _explain_next_suspects(self, scores: Scores) -> None:
        """Whoever reads on below the threshold needs a sentence too. These rows keep it, but get no cause."""
        is_judged = self.measures.by_group.kinds >= 0
        rows = np.flatnonzero(is_judged & (scores.values > settings.NEAR) & (self.causes == Cause.NONE))
        if len(rows) > NEXT_SUSPECTS:
            rows = rows[scores.values[rows] > np.sort(scores.values[rows])[-NEXT_SUSPECTS - 1]]
        for number, evidence in enumerate(scores.evidence):
            own = rows[scores.strongest[rows] == number]
            self._measure(own, evidence)
            self._describe(own, evidence)
        self.note(rows, suspicion=self.causes[rows])
        self.causes[rows] = Cause.NONE

    def _name_marks(self, rows: np.ndarray) -> None:
        marked = marks.causes_of(rows, self.locations)
        self.causes[rows] = np.maximum(self.causes[rows], marked)
        self._keys[rows[marked > 0]] = np.where(marked[marked > 0] == Cause.PROJECTED, 0, -1)
        unknown = rows[marked == Cause.PLACEHOLDER]
        axes = marks.placeholder_axes(self.locations.xy[unknown], self.ground.metric.crs.is_geographic)
        self._keys[unknown] = np.unique(self.locations.xy[unknown, axes.argmax(axis=1)], return_inverse=True)[1]
        self.note(unknown, axes=axes)

    def _describe(self, rows: np.ndarray, evidence: Evidence) -> None:
        if not len(rows):
            return
        self.causes[rows] = evidence.cause
        if evidence.place:
            homeless = rows[np.isnan(self.homes[rows, 0])]
            self.homes[homeless] = self._homes(homeless, evidence)
        if evidence.cause == Cause.AT_SEA:
            self.note(rows, from_land=self.ground.distances(self.measures.sea_distances[rows]))
        elif evidence.counts is not None:
            self._keys[rows] = self.locations.of_row[rows]
            self.note(rows, spot_column=evidence.name, count=evidence.counts[rows])
        elif evidence.cause == Cause.OTHER_GROUP and evidence.clusters:
            hosts = self._hosts(rows, evidence.clusters)
            self.causes[rows[hosts < 0]] = Cause.FAR
            self.homes[rows] = self._homes(rows, evidence)
            self.note(rows[hosts >= 0], host=[self.measures.groups.values[host] for host in hosts[hosts >= 0]])
        elif place := evidence.place:
            column = place.named.column
            others = np.zeros(len(rows), int)
            if evidence.clusters:
                inside = np.bincount(place.codes[evidence.clusters.ratios <= 1], minlength=len(column.values))
                others = np.maximum(inside[place.codes[rows]] - (evidence.clusters.ratios[rows] <= 1), 1)
            start = "… " if place.named.is_part and not place.named.is_code else ""
            values = [start + with_finest_region(value) for value in column.texts(rows)]
            self.note(rows, column=place.name, value=values, others=others)
            if place.clusters:
                hosts = self._hosts(rows, place.clusters, is_wrong=self.scores > 1)
                names = [with_finest_region(column.values[host]) for host in hosts[hosts >= 0]]
                self.note(rows[hosts >= 0], host=names)
            numbers = chains_far_away(self.locations.of(rows), place.codes[rows], self.chords[rows])
            self._keys[rows] = self._keys.max() + 1 + numbers

    def _measure(self, rows: np.ndarray, evidence: Evidence) -> None:
        is_within = (evidence.cause == Cause.FAR) & (evidence.scores[rows] <= settings.NEAR)
        self.chords[rows] = np.where(is_within, 0, evidence.distances(rows))
        source = "place" if evidence.place else "layer" if evidence.clusters is self.measures.layer else "group"
        self.note(rows, **{"from": source})

    def _homes(self, rows: np.ndarray, evidence: Evidence) -> np.ndarray:
        """Coordinates in the place that each row names: of a record there, or else from a map; or NaN."""
        homes = np.full((len(rows), 2), np.nan)
        clusters = evidence.place.clusters if evidence.place else evidence.clusters
        if clusters:
            away = np.flatnonzero(~clusters.is_inside[rows] & (clusters.counts[clusters.kinds[rows]] > 0))
            nearest = clusters.nearest(rows[away], self.locations.of(rows[away]))[1]
            is_right = (nearest >= 0) & (self.scores[nearest] <= 1)
            homes[away[is_right]] = self.locations.xy[nearest[is_right]]
        for on_map in evidence.place.maps if evidence.place else ():
            if len(known := np.flatnonzero(np.isnan(homes[:, 0]) & (on_map.homes[rows] >= 0))):
                homes[known] = on_map.match.gazetteer.middles(on_map.homes[rows[known]], self.ground)
        return homes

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

    def _add_slips(self, scores: Scores, repairs: Repairs, threshold: float) -> None:
        """A repair that is no accident is evidence too, so a slip needs less of a distance."""
        slips = repairs.slips()
        jumps = self.ground.chords(self.locations.xy[slips.rows], slips.xy)
        misfits = np.minimum(slips.misfits, CERTAIN / 2)
        unmeasured = slips.rows[self.chords[slips.rows] == 0]
        self.chords[unmeasured] = repairs.majority.distances(unmeasured)
        slack = np.maximum(scores.min_chord, self.measures.rounding[slips.rows])
        is_spared = np.fmin(jumps, self.chords[slips.rows]) < slack
        self.scores[slips.rows] = np.maximum(self.scores[slips.rows], np.where(is_spared, harmless(misfits), misfits))
        kept = np.flatnonzero(self.scores[slips.rows] > threshold)
        rows = slips.rows[kept]
        self.causes[rows] = slips.causes[kept]
        self.chords[slips.rows[self.causes[slips.rows] == Cause.NONE]] = 0
        self.fixes[rows] = np.where(slips.has_fix[kept, None], slips.xy[kept], np.nan)
        self._keys[rows] = -1
        distances = self.ground.distances(slips.chords[kept])
        self.note(rows, repaired=slips.xy[kept], distance=distances, rivals=map(slips.rivals.get, rows.tolist()))

    def _add_series(self, repairs: Repairs, min_chord: float) -> None:
        """The fix is the value that was meant to be copied, if that fits what the row says."""
        xy = self.locations.xy
        rows, firsts = marks.series(xy)
        chords = self.ground.chords(xy[rows], xy[firsts])
        is_kept = (chords >= min_chord) & self.measures.records.usable[rows]
        rows, firsts, chords = rows[is_kept], firsts[is_kept], chords[is_kept]
        fits = repairs.fit(rows, xy[firsts])[0] & (self.scores[firsts] <= 1)
        self.overrule(rows, Cause.SERIES, np.where(fits[:, None], xy[firsts], np.nan), chords, firsts)

    def overrule(
        self, rows: np.ndarray, cause: Cause, fixes: np.ndarray, chords: np.ndarray, keys: np.ndarray | int
    ) -> None:
        """These rows are wrong whatever their distances say, and at any sensitivity."""
        self.scores[rows] = np.maximum(self.scores[rows], settings.CONFIRMED)
        self.causes[rows] = cause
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
        self.note(rows, distance=self.ground.distances(chords[rows]))

    def _add_towns(self) -> None:
        """Say where each record lies."""
        towns = self.measures.background.towns
        rows = np.flatnonzero((self.causes >= Cause.LABEL) & (self.causes <= Cause.SHARED_SPOT))
        if towns is None or not len(rows):
            return
        chords, nearest = towns.nearest(self.locations.xy[rows], self.ground)
        rows, chords, nearest = (each[nearest >= 0] for each in (rows, chords, nearest))
        is_in = chords <= towns.reaches(nearest) * self.ground.kilometre
        self.note(rows, town=town_list().labels(nearest), from_town=np.where(is_in, 0, self.ground.distances(chords)))
        self._add_namesakes(rows[self.causes[rows] == Cause.ELSEWHERE], towns)

    def _add_namesakes(self, rows: np.ndarray, towns: Towns) -> None:
        """If a row lies in a town of its own town's name, but in the wrong state, a geocoder chose the namesake."""
        regions = [place.name for place in self.measures.places if place.is_outlined.any()]
        rows = rows[np.isin([self.facts[row]["column"] for row in rows.tolist()], regions)]
        for place in self.measures.places:
            for on_map in place.maps:
                if on_map.match.gazetteer is towns and place.named.plain:
                    own = rows[on_map.is_there[rows] & (on_map.homes[rows] >= 0)]
                    _, namesakes = on_map.match.nearest(on_map.codes[own], self.locations.xy[own])
                    self.note(own, town=town_list().labels(namesakes))
                    for row, town in zip(own.tolist(), place.named.plain.texts(own)):
                        self.facts[row]["named_town"] = place.name, f"{town}, {self.facts[row]['value']}"

    def numbers(self) -> np.ndarray:
        """For each row the number of its finding, from 0, or -1 if it has no cause.

        Errors come before the causes that are only noted. Large findings come first, by size, and then the worst.
        """
        rows = np.flatnonzero(self.causes)
        by_group = self.measures.by_group
        causes = self.causes[rows].astype(np.int64)
        kinds = self.measures.groups.codes[rows] * np.int64(len(Cause)) + causes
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
