"""Evidence in the places that a record names. They accuse it, and they also vouch for it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import spread
from ..case import Case
from ..causes import Cause
from ..claims import Claim
from ..places.fellows import COMPANY, Standing
from ..places.members import FEWEST_FELLOWS
from ..places.place_column import PlaceColumn
from ..repairs.whole_table import ON_LAND
from ..spots import huddles

MANY_PLACES = 50


def remote_places(case: Case) -> Iterator[Claim]:
    """A record far from the rest is real if it lies in a place that is far from the rest, as Hawaii is."""
    if not case.is_detached.any():
        return
    for place in case.places:
        if place.is_sure or np.count_nonzero(place.members.can_tell) >= FEWEST_FELLOWS:
            rows = np.flatnonzero(place.members.of_row >= 0)
            codes = place.codes[rows]
            is_remote = 2 * np.bincount(codes, case.is_detached[rows]) > np.bincount(codes)
            is_remote_in_groups = 2 * np.bincount(codes, case.is_detached_from_group[rows]) > np.bincount(codes)
            is_explained = np.where(case.is_detached_from_group[rows], is_remote_in_groups[codes], is_remote[codes])
            rows = rows[is_explained & case.is_detached[rows]]
            rows = rows[place.vouches_for(rows)]
            yield Claim(Cause.VOUCHED, rows[place.is_known_to_map(rows) | ~_is_alone_at_sea(case, rows)])


def _is_alone_at_sea(case: Case, rows: np.ndarray) -> np.ndarray:
    """Where the other records are on land, a place at sea went astray as a whole."""
    world = case.background.world
    body = case.layer.spots.xy[spread(np.flatnonzero(case.layer.body.holds), 100)]
    if world is None or not len(rows) or not len(body) or world.is_on_land(body, case.ground).mean() < ON_LAND:
        return np.zeros(len(rows), bool)
    return ~world.is_on_land(case.xy[rows], case.ground)


def remote_parts_of_groups(case: Case) -> Iterator[Claim]:
    """Where the groups are places on a map, a record far from its group is real if it lies in that place."""
    for place in case.places:
        if place.column.name == case.records.grouped_by and len(place.column.values) > 1:
            rows = np.flatnonzero(case.is_detached_from_group & (place.standings == Standing.HOME))
            yield Claim(Cause.VOUCHED, rows[place.is_known_to_map(rows) & ~place.is_off_map(rows)])


def other_places(case: Case) -> Iterator[Claim]:
    """A record lies away from a place that it names. Its other columns tell whether the name or the place is wrong."""
    rows = np.flatnonzero(sum(place.standings == Standing.ASTRAY for place in case.places))
    if not len(rows):
        return
    accusations = np.array([place.standings[rows] == Standing.ASTRAY for place in case.places])
    for place, accuses in zip(case.places, accusations):
        entries = np.flatnonzero(accuses)
        accuses[entries[_is_outlying_part(case, place, rows[entries])]] = False
    names = np.array([place.column.name for place in case.places])
    accuser_counts = np.sum([accusations[names == name].any(axis=0) for name in set(names)], axis=0)
    # The coarsest comes first, since its note is the plainest; but a column that surely names places before all.
    for place, accuses in sorted(zip(case.places, accusations), key=lambda pair: not pair[0].is_sure):
        accused = rows[accuses]
        confirmers = _confirming_columns(case, place, accused, accuser_counts[accuses])
        is_wrong_label = confirmers.astype(bool)
        yield _claim(case, place, Cause.LABEL, accused[is_wrong_label], confirmers[is_wrong_label])
        yield _claim(case, place, Cause.ELSEWHERE, accused[~is_wrong_label], confirmers[~is_wrong_label])


class _Overlap(NamedTuple):
    """For rows that one column accuses, their place in another column."""

    is_separate: np.ndarray  # the row lies in that place, and none of its fellows at home names it
    counts: np.ndarray  # the records that name both of the row's places
    shares: np.ndarray  # their share of all the records in that other place


def _overlap(other: PlaceColumn, place: PlaceColumn, rows: np.ndarray) -> _Overlap:
    is_relevant = np.isin(other.codes, other.codes[rows]) & (other.members.of_row >= 0) & (place.codes >= 0)
    relevant = np.flatnonzero(is_relevant)
    pairs = other.codes[relevant].astype(np.int64) * len(place.column.values) + place.codes[relevant]
    _, pair_of = np.unique(pairs, return_inverse=True)
    entries = np.flatnonzero(is_relevant[rows])
    own_pairs = pair_of[relevant.searchsorted(rows[entries])]
    is_separate = np.zeros(len(rows), bool)
    is_separate[entries] = np.bincount(pair_of, place.standings[relevant] == Standing.HOME)[own_pairs] == 0
    counts = np.zeros(len(rows))
    counts[entries] = np.bincount(pair_of)[own_pairs]
    totals = np.bincount(other.codes[relevant], minlength=len(other.column.values))[other.codes[rows]]
    # A record's own name confirms nothing, even if a map has it there: that may be the geocoder's namesake.
    is_separate &= (other.members.sizes[other.codes[rows]] > 1) & (other.fellows is not None)
    return _Overlap(is_separate & other.vouches_for(rows), counts, counts / np.maximum(totals, 1))


def _is_outlying_part(case: Case, place: PlaceColumn, rows: np.ndarray) -> np.ndarray:
    """The row lies next to a fellow, in an exclave that is a smaller place of its own, or in a real namesake."""
    is_part = np.zeros(len(rows), bool)
    for other in case.places:
        if other is not place and (other.is_sure or len(other.column.values) > COMPANY) and len(rows):
            is_separate, counts, shares = _overlap(other, place, rows)
            is_namesake = other.is_sure and len(other.column.values) < len(place.column.values)
            is_part |= is_separate & ((shares > 0.5) | (is_namesake & (counts >= FEWEST_FELLOWS)))
    is_part &= ~place.is_off_map(rows)
    is_part[is_part] = place.members.fellows_around(place.members.of_row[rows[is_part]], neighbors=1) > 0
    return is_part


def _confirming_columns(case: Case, place: PlaceColumn, rows: np.ndarray, accuser_counts: np.ndarray) -> np.ndarray:
    """For each row that `place` accuses, the name of a column that confirms where it lies; or None.

    The columns that confirm it must outnumber those that accuse it.
    """
    names = np.full(len(rows), None)
    votes = np.zeros(len(rows))
    has_fine_vote = np.zeros(len(rows), bool)
    for other in case.places:
        if other.column.name != place.column.name and len(rows):
            is_separate, _, shares = _overlap(other, place, rows)
            confirms = is_separate & (shares <= 0.5)
            confirms[confirms] = ~_holds_named_place(case, other, place, rows[confirms])
            names[confirms] = other.column.name
            votes += confirms
            has_fine_vote |= confirms & _wins_tie(other, place)
    return np.where(votes + has_fine_vote > accuser_counts, names, np.array(None))


def _holds_named_place(case: Case, other: PlaceColumn, place: PlaceColumn, rows: np.ndarray) -> np.ndarray:
    """Whether a map has the row's one place within its other. A country cannot tell which of its states is right."""
    homes = place.homes(rows, case.xy, case.ground)
    holds = place.is_off_map(rows) & other.is_known_to_map(rows) & ~np.isnan(homes[:, 0])
    holds[holds] = other.map_allows(rows[holds], homes[holds], case.ground)
    return np.asarray(holds)


def _wins_tie(confirmer: PlaceColumn, accuser: PlaceColumn) -> bool:
    """A coarser column may have been derived from the wrong coordinates, as time zones often are.

    So it wins only if it surely names places, and the accuser is doubtful or has so many that some are namesakes.
    """
    count = len(accuser.column.values)
    return len(confirmer.column.values) >= count or (
        confirmer.is_sure and (count >= MANY_PLACES or not accuser.is_sure)
    )


def _claim(case: Case, place: PlaceColumn, cause: Cause, rows: np.ndarray, confirmers: np.ndarray) -> Claim:
    chords = place.chords(rows)
    is_off_map = place.is_off_map(rows)
    codes = place.codes[rows]
    home_records = np.bincount(place.codes[place.standings == Standing.HOME], minlength=len(place.column.values))
    facts = {
        "column": np.full(len(rows), place.column.name, object),
        "value": np.array([place.column.values[code] for code in codes.tolist()], object),
        "fellows": np.where(is_off_map, 0, home_records[codes]),
        "host": place.hosts(rows),
        "confirmer": confirmers,
    }
    # Records of one place went wrong together if they lie far nearer to each other than to that place.
    scales = np.floor(np.log2(chords))
    findings = huddles(case.positions(rows), codes * 256.0 + scales, 2**scales / 8)
    return Claim(cause, rows, chords, homes=place.homes(rows, case.xy, case.ground), findings=findings, facts=facts)


EVIDENCE = (remote_places, remote_parts_of_groups, other_places)
