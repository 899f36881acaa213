"""Finding the columns that name places."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ... import progress
from ..ground import Ground
from ..runs import spread
from .background import Background
from .fellows import FEWEST_FELLOWS, Fellows, Members, Standing
from .gazetteer import WorldMap
from .locations import Locations
from .maps import Match, own_match, world_matches
from .place_column import PlaceColumn
from .words import POSTCODE_HEADINGS, REGION_HEADINGS, TOWN_HEADINGS, TextColumn, text_of

# The agreement of neighbours that shows a column to name places: with a heading that says so, and without.
AGREEMENT_IF_HEADED = 0.3
AGREEMENT = 0.7
# Without such a heading, a record must be this many times as far away,
UNSURE_DOUBT = 1.5
# and the column is dropped if it accuses more than this share of its records, besides a handful.
UNSURE_ASTRAY = 0.02
HANDFUL = 8
# A value is scattered if a quarter of it lies beyond so many times the usual radius. Many such mean namesakes.
SCATTERED_RADII = 8
MANY_SCATTERED = 0.03
# The start of a code names an area if so many locations share it, on average.
LOCATIONS_PER_AREA = 8
LONGEST_START = 5
# Such areas are often ragged, or in several pieces, so a record must be this many times as far away.
START_DOUBT = 2.5
# No more columns than this are used, so that a wide table stays quick.
MOST_COLUMNS = 8


@dataclass(frozen=True, eq=False)
class _Candidate:
    column: TextColumn
    members: Members
    is_sure: bool
    has_fellows: bool = True
    match: Match | None = None


def place_columns(
    background: Background, locations: Locations, xy: np.ndarray, ground: Ground, doubt: float
) -> list[PlaceColumn]:
    """The columns that name places, the coarsest first. `doubt` scales how far away a record must be."""
    rows = np.empty(len(locations), np.intp)  # one on each location, so that samples are spread over the map
    rows[locations.of_row[locations.of_row >= 0]] = np.flatnonzero(locations.of_row >= 0)
    with progress.share(0.1):
        matches = _matches(background, spread(rows), xy, ground)
    candidates: list[_Candidate] = []
    with progress.share(0.3):
        for column in progress.steps(background.columns):
            candidates += _candidates(column, matches.get(column), background.are_chosen, locations)
    candidates.sort(key=lambda each: (not each.match, not each.is_sure))
    candidates = _distinct(candidates)[: None if background.are_chosen else MOST_COLUMNS]
    candidates.sort(key=lambda each: len(each.column.values))

    found: list[PlaceColumn] = []
    for candidate in progress.steps(candidates):
        if place := _held_against_fellows(candidate, found, doubt):
            found.append(_held_against_map(place, candidate.match, found, background.world, xy, ground))
    found.sort(key=lambda place: len(place.column.values))
    return [place if _may_accuse(place, found) else place.without_accusations() for place in found]


def _may_accuse(place: PlaceColumn, places: Sequence[PlaceColumn]) -> bool:
    """A column that only seems to name places, such as a time zone, defers to those that surely do.

    It still accuses if it names areas smaller than theirs.
    """
    sure = [len(other.column.values) for other in places if other.is_sure and other.fellows]
    if place.is_sure or not sure:
        return True
    return not place.column.is_start and _names_areas(place.members) and len(place.column.values) > max(sure)


def _matches(background: Background, rows: np.ndarray, xy: np.ndarray, ground: Ground) -> dict[TextColumn, Match]:
    matches: list[Match] = []
    if background.world:
        matches += world_matches(background.columns, background.world, rows, xy, ground)
    if background.gazetteers:
        matches.append(own_match(background.columns, background.gazetteers, rows, xy, ground))
    return {match.column: match for match in matches}


def _candidates(raw: TextColumn, match: Match | None, is_chosen: bool, locations: Locations) -> Iterator[_Candidate]:
    """The column itself if neighbours agree in it, and the start of its values if they are codes."""
    is_town = raw.is_headed(TOWN_HEADINGS)
    is_postcode = raw.is_headed(POSTCODE_HEADINGS)
    is_headed = is_town or is_postcode or raw.is_headed(REGION_HEADINGS)
    if match or is_chosen or is_headed or _is_shared_by_neighbors(*raw.codes[np.array(locations.close_rows)]):
        column = raw.merged()
        members = Members(column.codes, locations)
        is_sure = is_chosen or ((is_headed or bool(match)) and _names_areas(members))
        needed = AGREEMENT_IF_HEADED if is_sure else AGREEMENT
        # One town throughout is still a claim to be in one place. One country throughout is not.
        is_one_town = is_town and members.sizes.max(initial=0) > 0.95 * len(members)
        has_fellows = bool(len(members)) and (is_chosen or is_one_town or members.agreement() >= needed)
        if match or has_fellows:
            yield _Candidate(column, members, is_sure, has_fellows, match)
    if _holds_codes(raw, is_postcode or is_chosen):
        yield from _start_of_code(raw, is_postcode or is_chosen, locations)


def _is_shared_by_neighbors(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """A quick look at pairs of neighbours, which spares most columns the full test."""
    is_known = (ours >= 0) & (theirs >= 0)
    ours = ours[is_known]
    theirs = theirs[is_known]
    if len(ours) < FEWEST_FELLOWS:
        return False
    by_chance = np.mean(ours == np.random.default_rng(0).permutation(theirs))
    return bool(np.mean(ours == theirs) - by_chance > 0.2 * (1 - by_chance))


def _names_areas(members: Members) -> bool:
    """Whether most records have fellows. If not, the few that share a name are as likely to be namesakes."""
    is_shared = members.total(members.records)[members.values] >= FEWEST_FELLOWS
    return bool(2 * np.count_nonzero(is_shared) >= len(members))


def _holds_codes(raw: TextColumn, is_sure: bool) -> bool:
    """Short values with a digit, of which there are many. Serial numbers only follow the order of the rows."""
    texts = [text_of(raw.values[code]) for code in spread(np.arange(len(raw.values)), 100).tolist()]
    if len(raw.values) < 3 * LOCATIONS_PER_AREA:
        return False
    if np.mean([bool(re.fullmatch(r"(?=.*\d)[A-Z\d -]{3,12}|[A-Z]{4}", text)) for text in texts]) < 0.9:
        return False
    numbers = [int(match[0]) for text in texts if (match := re.search(r"\d+$", text))]
    is_serial = len(numbers) > len(texts) / 2 and max(numbers) - min(numbers) < 3 * len(raw.values)
    return is_sure or not is_serial


def _start_of_code(raw: TextColumn, is_sure: bool, locations: Locations) -> Iterator[_Candidate]:
    """The longest start in which neighbours agree well."""
    pairs = raw.codes[np.array(locations.close_rows)]
    codes, numbers = np.unique(pairs, return_inverse=True)
    sample = TextColumn("", [raw.values[code] if code >= 0 else "" for code in codes.tolist()], numbers.ravel())
    for length in range(LONGEST_START, 0, -1):
        ours, theirs = sample.leading(length).codes.reshape(2, -1)
        if not _is_shared_by_neighbors(ours, theirs):
            continue
        column = raw.leading(length)
        members = Members(column.codes, locations)
        if len(members) >= LOCATIONS_PER_AREA * len(column.values) and members.agreement() >= AGREEMENT:
            yield _Candidate(column, members, is_sure)
            return


def _distinct(candidates: Sequence[_Candidate]) -> list[_Candidate]:
    """Of columns that say the same, such as a state's name and its code, the first."""
    kept: list[_Candidate] = []
    for candidate in candidates:
        if not any(_say_the_same(candidate.column, other.column) for other in kept):
            kept.append(candidate)
    return kept


def _say_the_same(one: TextColumn, other: TextColumn) -> bool:
    is_known = (one.codes >= 0) & (other.codes >= 0)
    if len(one.values) < 2 or np.count_nonzero(is_known) < 0.9 * np.count_nonzero(one.codes >= 0):
        return False
    return _determines(one.codes[is_known], other.codes[is_known]) and _determines(
        other.codes[is_known], one.codes[is_known]
    )


def _determines(codes: np.ndarray, others: np.ndarray) -> bool:
    translation = np.zeros(codes.max() + 1, others.dtype)
    translation[codes] = others
    return bool((translation[codes] == others).all())


def _held_against_fellows(candidate: _Candidate, coarser: Sequence[PlaceColumn], doubt: float) -> PlaceColumn | None:
    """None if the column turns out not to name places after all."""
    if not candidate.has_fellows:
        return PlaceColumn.of(candidate.column, candidate.members, candidate.is_sure, None)
    column, members = _without_namesakes(candidate.column, candidate.members, coarser)
    if column.is_start:
        doubt *= START_DOUBT
    elif not candidate.is_sure:
        doubt *= UNSURE_DOUBT
    place = PlaceColumn.of(column, members, candidate.is_sure, Fellows(members, doubt))
    records = members.total(members.records)
    most_astray = HANDFUL + UNSURE_ASTRAY * records[records >= FEWEST_FELLOWS].sum()
    if candidate.is_sure or np.count_nonzero(place.standings == Standing.ASTRAY) <= most_astray:
        return place
    return PlaceColumn.of(column, members, False, None) if candidate.match else None


def _without_namesakes(
    column: TextColumn, members: Members, coarser: Sequence[PlaceColumn]
) -> tuple[TextColumn, Members]:
    """There are many Jefferson counties. Join the column to each coarser one that makes it much more compact."""
    for other in coarser:
        radii = _outer_radii(members)
        if not other.is_sure or not other.fellows or len(radii) < FEWEST_FELLOWS:
            continue
        usual = np.median(radii)
        scattered = np.count_nonzero(radii > SCATTERED_RADII * usual)
        has_some_namesakes = scattered >= max(FEWEST_FELLOWS, MANY_SCATTERED * len(radii))
        if not has_some_namesakes and usual < other.fellows.usual_radius:
            continue
        joined = column.within(other.column)
        joined_members = Members(joined.codes, members.locations)
        joined_radii = _outer_radii(joined_members)
        if not len(joined_radii) or len(joined_members) < 0.8 * len(members):
            continue
        is_less_scattered = np.count_nonzero(joined_radii > SCATTERED_RADII * usual) <= 0.6 * scattered
        if (has_some_namesakes and is_less_scattered) or 3 * np.median(joined_radii) < usual:
            column = joined
            members = joined_members
    return column, members


def _outer_radii(members: Members) -> np.ndarray:
    """For each value with several members, the radius that holds three quarters of them."""
    return members.quantiles(members.radii, 0.75)[members.sizes > 1]


def _held_against_map(
    place: PlaceColumn,
    match: Match | None,
    coarser: Sequence[PlaceColumn],
    world: WorldMap | None,
    xy: np.ndarray,
    ground: Ground,
) -> PlaceColumn:
    if match is None:
        return place
    rows = np.flatnonzero((place.codes >= 0) & ~np.isnan(xy[:, 0] + xy[:, 1]))
    chords = np.full(len(xy), np.nan)
    chords[rows], nearest = match.nearest(rows, xy[rows], ground)
    if world and match.gazetteer is world.states:
        chords[rows[~_is_in_right_country(rows, nearest, chords[rows] <= match.near, coarser, world)]] = np.nan
    return place.on_map(match, chords, xy, world if match.gazetteer.countries else None, ground)


def _is_in_right_country(
    rows: np.ndarray, states: np.ndarray, is_there: np.ndarray, coarser: Sequence[PlaceColumn], world: WorldMap
) -> np.ndarray:
    """The map spells many provinces its own way, so the "Central" that it has may be another country's."""
    countries = np.array([*world.states.countries, ""])[states]
    is_right = np.isin(countries, countries[is_there])
    for place in coarser:
        if place.match and place.match.gazetteer is world.countries:
            column = place.match.column
            for entry in np.flatnonzero(is_right & ~is_there & (column.codes[rows] >= 0)).tolist():
                named = world.countries.namesakes(text_of(column.values[column.codes[rows[entry]]]))
                is_right[entry] = countries[entry] in [world.countries.countries[each] for each in named]
    return is_right
