"""Finding the columns that name places."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ... import progress
from ..arrays import spread
from ..ground import Ground
from .addresses import parts_of_addresses
from .background import Background
from .fellows import Fellows, Standing
from .locations import LocationIndex, are_often_equal
from .maps import Match, own_match, world_matches
from .members import AGREEMENT, FEWEST_FELLOWS, Members
from .on_map import held_against_map
from .place_column import PlaceColumn
from .words import POSTCODE_HEADINGS, REGION_HEADINGS, TOWN_HEADINGS, TextColumn, text_of

# With a heading that says so, less agreement among neighbours shows that a column names places.
AGREEMENT_IF_HEADED = 0.3
# Without such a heading, a record must be this many times as far away,
UNSURE_FACTOR = 1.5
# and the column is dropped if it accuses more than this share of its records, besides a handful.
UNSURE_ASTRAY = 0.02
HANDFUL = 8
# The areas of codes are often ragged, or in several pieces, so a record must be this many times as far away.
START_FACTOR = 2.5
# No more columns than this are used, so that a wide table stays quick.
MOST_COLUMNS = 8

# The first characters of a code, such as a postcode, often name an area.
CODE = re.compile(r"(?=.*\d)[A-Z\d -]{3,12}|[A-Z]{4}")
ZIP_EXTENSION = re.compile(r"(?<=^\d{5})-\d{4}$")
LONGEST_START = 5
# A start names an area if so many locations share it, on average.
LOCATIONS_PER_AREA = 8

# A value is scattered if a quarter of it lies beyond so many times the usual radius.
SCATTERED_RADII = 8
# So large a share of scattered values means namesakes, rather than errors.
MANY_SCATTERED = 0.03


@dataclass(frozen=True, eq=False)
class _Candidate:
    column: TextColumn
    members: Members
    is_sure: bool
    has_fellows: bool = True
    match: Match | None = None
    needs_region: bool = False  # its towns keep to their own ground only once namesakes are told apart


def place_columns(
    background: Background, locations: LocationIndex, xy: np.ndarray, ground: Ground, factor: float
) -> list[PlaceColumn]:
    """The columns that name places, the coarsest first. `factor` scales how far away a record must be."""
    rows = np.empty(len(locations), np.intp)  # one on each location, so that samples are spread over the map
    rows[locations.of_row[locations.of_row >= 0]] = np.flatnonzero(locations.of_row >= 0)
    parts = list(parts_of_addresses(background.columns))
    background = replace(background, columns=[*background.columns, *parts])
    with progress.share(0.1):
        matches = _matches(background, spread(rows), xy, ground)
    candidates: list[_Candidate] = []
    with progress.share(0.3):
        for column in progress.steps(background.columns):
            is_chosen = background.are_chosen and column not in parts
            candidates += _candidates(column, matches.get(column), is_chosen, locations)
    candidates.sort(key=lambda each: (not each.match, not each.is_sure))
    candidates = _distinct(candidates)[: None if background.are_chosen else MOST_COLUMNS]
    candidates.sort(key=lambda each: len(each.column.values))

    found: list[PlaceColumn] = []
    for candidate in progress.steps(candidates):
        if place := _held_against_fellows(candidate, found, factor):
            found.append(held_against_map(place, candidate.match, found, background.world, xy, ground))
    found.sort(key=lambda place: len(place.column.values))
    return [place if place.is_sure else _deferring(place, found) for place in found]


def _deferring(place: PlaceColumn, places: Sequence[PlaceColumn]) -> PlaceColumn:
    """A column that only seems to name places, such as a time zone, accuses no row that a sure one finds at home.

    Unless it names smaller areas than that one does: it may well be a district under a heading that we do not know.
    """
    names_areas = not place.column.is_start and _names_areas(place.members)
    standings = place.standings.copy()
    for other in places:
        is_finer = names_areas and len(place.column.values) > len(other.column.values)
        if other.is_sure and other.fellows and not is_finer:
            standings[(standings == Standing.ASTRAY) & (other.standings == Standing.HOME)] = Standing.LOOSE
    return replace(place, standings=standings)


def _matches(background: Background, rows: np.ndarray, xy: np.ndarray, ground: Ground) -> dict[TextColumn, Match]:
    matches: list[Match] = []
    if background.world:
        matches += world_matches(background.columns, background.world, rows, xy, ground)
    if background.gazetteers:
        matches.append(own_match(background.columns, background.gazetteers, rows, xy, ground))
    return {match.column: match for match in matches}


def _candidates(
    raw: TextColumn, match: Match | None, is_chosen: bool, locations: LocationIndex
) -> Iterator[_Candidate]:
    """The column itself if neighbours agree in it, and the start of its values if they are codes."""
    is_town = raw.is_headed(TOWN_HEADINGS)
    is_postcode = raw.is_headed(POSTCODE_HEADINGS)
    if is_postcode:
        raw = without_extensions(raw)
    is_headed = is_town or is_postcode or raw.is_headed(REGION_HEADINGS)
    if match or is_chosen or is_headed or are_often_equal(*raw.codes[locations.close_rows]):
        column = raw.merged()
        members = Members(column.codes, locations)
        is_sure = is_chosen or ((is_headed or bool(match)) and _names_areas(members))
        needed = AGREEMENT_IF_HEADED if is_sure else AGREEMENT
        # One town throughout is still a claim to be in one place. One country throughout is not.
        is_one_town = is_town and int(members.sizes.max(initial=0)) > 0.95 * len(members)
        has_fellows = bool(len(members)) and (is_chosen or is_one_town or members.agreement() >= needed)
        if match or has_fellows:
            yield _Candidate(column, members, is_sure, has_fellows, match)
        elif is_town and members.can_tell.any():
            yield _Candidate(column, members, is_sure, needs_region=True)
    is_area_code = is_postcode or is_chosen
    if start := start_of_codes(raw, is_area_code, locations):
        yield _Candidate(*start, is_sure=is_area_code)


def _names_areas(members: Members) -> bool:
    """Whether most records have fellows. If not, the few that share a name are as likely to be namesakes."""
    is_shared = members.total(members.records)[members.values] >= FEWEST_FELLOWS
    return bool(2 * np.count_nonzero(is_shared) >= len(members))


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
    ours = one.codes[is_known]
    theirs = other.codes[is_known]
    return _determines(ours, theirs) and _determines(theirs, ours)


def _determines(codes: np.ndarray, others: np.ndarray) -> bool:
    translation = np.zeros(codes.max() + 1, others.dtype)
    translation[codes] = others
    return bool((translation[codes] == others).all())


def _held_against_fellows(candidate: _Candidate, coarser: Sequence[PlaceColumn], factor: float) -> PlaceColumn | None:
    """None if the column turns out not to name places after all."""
    if not candidate.has_fellows:
        return PlaceColumn.of(candidate.column, candidate.members, candidate.is_sure, None)
    column, members = without_namesakes(candidate.column, candidate.members, coarser)
    is_within_region = column is not candidate.column
    if candidate.needs_region and not (is_within_region and members.agreement() >= AGREEMENT_IF_HEADED):
        return None
    if column.is_start:
        factor *= START_FACTOR
    elif not candidate.is_sure:
        factor *= UNSURE_FACTOR
    place = PlaceColumn.of(column, members, candidate.is_sure, Fellows(members, factor))
    records = members.total(members.records)
    most_astray = HANDFUL + UNSURE_ASTRAY * records[records >= FEWEST_FELLOWS].sum()
    if candidate.is_sure or np.count_nonzero(place.standings == Standing.ASTRAY) <= most_astray:
        # Even small towns surely are places, once their region has told the namesakes apart.
        return replace(place, is_sure=True) if is_within_region and column.is_headed(TOWN_HEADINGS) else place
    return PlaceColumn.of(column, members, False, None) if candidate.match else None


def without_extensions(postcodes: TextColumn) -> TextColumn:
    """The last four digits of a ZIP+4 code name a building or a block, and would part the records of one area."""
    values = [ZIP_EXTENSION.sub("", value) if isinstance(value, str) else value for value in postcodes.values]
    return replace(postcodes, values=values)


def start_of_codes(raw: TextColumn, is_area_code: bool, locations: LocationIndex) -> tuple[TextColumn, Members] | None:
    """The longest start in which neighbours agree well. `is_area_code` if the heading or the user says so."""
    texts = [text_of(raw.values[code]) for code in spread(np.arange(len(raw.values)), 100).tolist()]
    if len(raw.values) < 3 * LOCATIONS_PER_AREA or np.mean([bool(CODE.fullmatch(text)) for text in texts]) < 0.9:
        return None
    if not is_area_code and _are_serial(texts, len(raw.values)):
        return None
    codes, numbers = np.unique(raw.codes[locations.close_rows], return_inverse=True)
    pairs = TextColumn("", [raw.values[code] if code >= 0 else "" for code in codes.tolist()], numbers.ravel())
    digits = int(np.median([len(re.split(r"\D", text)[0]) for text in texts]))
    for length in range(LONGEST_START, 0, -1):
        if are_often_equal(*pairs.leading(length, digits).codes.reshape(2, -1)):
            column = raw.leading(length, digits)
            members = Members(column.codes, locations)
            if len(members) >= LOCATIONS_PER_AREA * len(column.values) and members.agreement() >= AGREEMENT:
                return column, members
    return None


def _are_serial(sample: list[str], count: int) -> bool:
    """Serial numbers fill their range, and only follow the order of the rows."""
    numbers = [int(match[0]) for text in sample if (match := re.search(r"\d+$", text))]
    return 2 * len(numbers) > len(sample) and max(numbers) - min(numbers) < 3 * count


def without_namesakes(
    column: TextColumn, members: Members, coarser: Sequence[PlaceColumn]
) -> tuple[TextColumn, Members]:
    """The column, joined to each coarser one that makes it much more compact.

    There are many Jefferson counties. A coarser column, such as the state, tells them apart.
    """
    for other in sorted(coarser, key=lambda place: place.column.is_start):  # names read better than codes
        radii = _outer_radii(members)
        if not other.is_sure or not other.fellows or len(radii) < FEWEST_FELLOWS:
            continue
        usual = np.median(radii)
        scattered = np.count_nonzero(radii > SCATTERED_RADII * usual)
        are_many_scattered = scattered >= max(FEWEST_FELLOWS, MANY_SCATTERED * len(radii))
        are_most_scattered = usual > other.fellows.usual_radius
        if not (are_many_scattered or are_most_scattered):
            continue
        joined = column.within(other.column)
        joined_members = Members(joined.codes, members.locations)
        joined_radii = _outer_radii(joined_members)
        if not len(joined_radii) or len(joined_members) < 0.8 * len(members):
            continue  # the other column is blank too often
        are_fewer_scattered = np.count_nonzero(joined_radii > SCATTERED_RADII * usual) <= 0.6 * scattered
        if (are_many_scattered and are_fewer_scattered) or 3 * np.median(joined_radii) < usual:
            column = joined
            members = joined_members
    return column, members


def _outer_radii(members: Members) -> np.ndarray:
    """For each value with several members, the radius that holds three quarters of them."""
    return members.quantiles(members.radii, 0.75)[members.sizes > 1]
