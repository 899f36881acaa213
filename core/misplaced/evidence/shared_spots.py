"""Evidence that a geocoder fell back on one spot, such as the centre of a city, for what it could not find."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...sorting import rows_by_label
from ..arrays import spread
from ..case import Case
from ..causes import Cause
from ..claims import Claim
from ..places.addresses import holds_addresses
from ..places.fellows import Standing
from ..places.members import Members
from ..places.words import TextColumn, folded, text_of

# A fallback holds at least so many places, or so many streets.
FEWEST_PLACES = 3
FEWEST_STREETS = 5
# Where more than this share of the spots hold several, the coordinates are coarse throughout.
MOST_SHARED = 0.1


def several_places(case: Case) -> Iterator[Claim]:
    """A spot can lie in one place only. The records that name its own place are left alone."""
    for place in case.places:
        members = place.members
        counts = np.bincount(members.at)
        is_usual = np.count_nonzero(counts > 1) > MOST_SHARED * np.count_nonzero(counts) + 1
        if is_usual or not place.is_sure or place.column.is_start or counts.max(initial=0) < FEWEST_PLACES:
            continue
        count_of_row = members.by_row(counts[members.at], 0)
        has_most = members.by_row(2 * members.records > np.bincount(members.at, members.records)[members.at], False)
        is_own = (place.standings == Standing.HOME) | (has_most & (place.standings == Standing.UNKNOWN))
        is_crowded = (count_of_row >= FEWEST_PLACES) & ~is_own
        rows = np.flatnonzero(is_crowded & (case.rounding == 0) & (case.verdicts.causes != Cause.LABEL))
        yield replace(
            _claim(case, place.column, rows, count_of_row[rows]), homes=place.homes(rows, case.xy, case.ground)
        )


def several_addresses(case: Case) -> Iterator[Claim]:
    """Flats at one address, and repeated visits to one, share a spot rightly. Different streets do not."""
    locations = case.locations
    if locations is None:
        return
    stack_sizes = np.append(np.bincount(locations.of_row[locations.of_row >= 0]), 0)
    is_stacked = (stack_sizes[locations.of_row] >= FEWEST_STREETS) & (case.rounding == 0)
    for column in case.background.columns if is_stacked.any() else ():
        if not holds_addresses(column):
            continue
        members = Members(column.codes, locations)
        counts = np.bincount(members.at, minlength=len(locations))
        # Coordinates that were rounded or snapped to a street put a few addresses on most spots.
        usual = np.quantile(counts[counts > 0], 1 - MOST_SHARED) if np.count_nonzero(counts) > 10 else 1
        crowded = np.flatnonzero(counts[members.at] >= FEWEST_STREETS * usual)
        is_fallback = np.zeros(len(locations) + 1, bool)
        for location, entries in rows_by_label(members.at[crowded]).items() if len(crowded) else ():
            codes = spread(members.values[crowded[entries]], 50)
            is_fallback[location] = _are_different_streets([text_of(column.values[code]) for code in codes.tolist()])
        rows = np.flatnonzero(is_fallback[locations.of_row] & is_stacked)
        yield _claim(case, column, rows, counts[locations.of_row[rows]])


def _claim(case: Case, column: TextColumn, rows: np.ndarray, counts: np.ndarray) -> Claim:
    facts = {"column": np.full(len(rows), column.name, object), "count": counts}
    return Claim(Cause.SHARED_SPOT, rows, findings=case.layer.spots.of_row[rows], facts=facts)


def _are_different_streets(addresses: list[str]) -> bool:
    """Flats differ only in numbers, letters and a few words, and keep one house number next to one street's name."""
    texts = list(map(folded, addresses))
    streets = {frozenset(re.findall(r"\b[^\W\d]{3,}\b", text)) for text in texts}
    house = r"(?=\b(\d{1,3}\w? [^\W\d]{3,}|[^\W\d]{3,} \d{1,3})\b)"
    houses = Counter(found for text in texts for found in set(re.findall(house, text)))
    return len(streets) >= FEWEST_STREETS and 2 * max(houses.values(), default=0) <= len(texts)


EVIDENCE = (several_places, several_addresses)
