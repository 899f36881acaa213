"""Stage 1: find the columns, and the parts of columns, that name places."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...language import folded, tr
from .. import progress
from ..errors import InvalidArgumentError, NoEllipsoidError
from ..space.metric import Crs
from . import settings, text
from .ground import Ground, LocationIndex, spread
from .maps import Gazetteer, Match, Towns, WorldMap
from .marks import is_origin
from .text import Reader, TextColumn, has_word

# These keep a large or a wide table quick.
SAMPLED_LOCATIONS = 4000
LOOKED_UP = 200
MOST_COLUMNS = 8
CODE = re.compile(r"(?=.*\d)[A-Z\d -]{3,12}|[A-Z]{4}")


@dataclass(frozen=True, eq=False)
class Background:
    """All that is known of the records besides their coordinates."""

    columns: Sequence[TextColumn] = ()
    are_chosen: bool = False  # the user says that these columns name places
    gazetteers: Sequence[Gazetteer] = ()  # the user's own places, by each field that may hold their names
    world: WorldMap | None = None
    towns: Towns | None = None

    def for_crs(self, crs: Crs, layer: str) -> Background:
        """What can be used, in an order that the table does not affect. Refuses places that cannot be compared."""
        for gazetteer in self.gazetteers:
            if (gazetteer.crs.ellipsoid is None) != (crs.ellipsoid is None):
                raise NoEllipsoidError(gazetteer.title if crs.ellipsoid else layer, compared=True)
        columns = [
            column
            for column in sorted(self.columns, key=lambda column: column.name)
            if self.are_chosen or (column.holds_words() and not has_word(column.name, text.OF_ANOTHER))
        ]
        maps = self if crs.is_on_earth else replace(self, world=None, towns=None)
        return replace(maps, columns=columns)


@dataclass(frozen=True, eq=False)
class PlaceColumn:
    """A way to read the names of places from a column."""

    column: TextColumn
    reader: Reader
    glance: Glance  # at what the reader makes of it
    is_headed: bool = False  # its heading or the user says that it names places
    is_code: bool = False  # such as a postcode
    is_start: bool = False  # only the first characters of its codes are read
    is_part: bool = False  # of a longer text, which need not be the name of anything
    is_guess: bool = False  # it counts only if a map knows its names, and no whole column's
    gazetteers: Sequence[Gazetteer] = ()  # that know its places
    is_town: bool = False
    is_compact: bool = False  # the records of each value lie together
    plain: TextColumn | None = None  # its values without the regions that tell namesakes apart

    @property
    def is_sure(self) -> bool:
        """More than the agreement of neighbours says that it names places."""
        return self.is_headed or bool(self.gazetteers)


class Glance(NamedTuple):
    """A column at a few locations all over the map. That shows what it holds, and whether a map knows its names."""

    column: TextColumn
    xy: np.ndarray
    ground: Ground

    def look_up(self, gazetteer: Gazetteer) -> tuple[Match, np.ndarray, np.ndarray]:
        """The match, and the codes and coordinates of the records that it knows."""
        match = Match(gazetteer, self.column.values, self.ground)
        is_known = match.is_known[self.column.codes]
        return match, self.column.codes[is_known], self.xy[is_known]


class Sample:
    """Locations from all over the map, with their two nearest neighbours, and all the rows on those."""

    def __init__(self, locations: LocationIndex) -> None:
        self.locations = locations
        is_sound = (locations.is_placed & ~is_origin(locations.xy))[locations.rows]
        self._centres = spread(np.flatnonzero(is_sound), SAMPLED_LOCATIONS)
        chords, around = locations.around(locations.positions[self._centres], 3)
        self._neighbors = around[:, 1:]
        self.spacing = float(np.quantile(chords[:, -1], settings.NEARLY_ALL))
        self.rows = np.flatnonzero(np.isin(locations.of_row, np.r_[self._centres, self._neighbors.ravel()]))

    def read(self, place: PlaceColumn) -> TextColumn:
        return place.column.of_rows(self.rows).read(place.reader)

    def pairs(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The distinct pairs of a value and a location, given the codes of the sample's rows."""
        keys = codes.astype(np.int64) * len(self.locations) + self.locations.of_row[self.rows]
        return np.divmod(np.unique(keys[codes >= 0]), len(self.locations))

    def agreement(self, codes: np.ndarray) -> float:
        """How often neighbours share a value, from 0 by chance to 1 (Cohen's kappa)."""
        values, at = self.pairs(codes)
        sizes = np.bincount(values)[values]
        is_revisited = (sizes == 1) & (np.bincount(codes[codes >= 0])[values] >= settings.QUORUM)
        tested = np.flatnonzero(((sizes >= settings.QUORUM) | is_revisited) & np.isin(at, self._centres))
        if not len(tested) or values[0] == values[-1]:
            return 0.0
        neighbors = self._neighbors[self._centres.searchsorted(at[tested])]
        count = len(self.locations)
        agrees = np.isin(values[tested, None] * count + neighbors, values * count + at) | is_revisited[tested, None]
        # A location has one place, but many dates if it is visited often.
        weights = 1 / np.maximum(np.bincount(at, minlength=count)[neighbors], 1)
        asked = max(np.count_nonzero(agrees | np.isin(neighbors, at)), 1)
        observed = np.where(is_revisited[tested, None], 1, agrees * weights).sum() / asked
        by_chance = (sizes[tested] - 1).mean() / (len(values) - 1)
        return float((observed - by_chance) / (1 - by_chance))

    def glance(self, column: TextColumn) -> Glance:
        codes, at = self.pairs(column.codes[self.rows])
        is_seen = np.isin(at, spread(np.unique(at), LOOKED_UP))
        seen = replace(column, codes=codes[is_seen]).of_rows(slice(None)).read()
        kept = spread(np.lexsort((at[is_seen], seen.codes)), LOOKED_UP)
        kept = kept[seen.codes[kept] >= 0]
        xy = self.locations.xy[self.locations.rows[at[is_seen][kept]]]
        return Glance(seen.of_rows(kept), xy, self.locations.ground)


def place_columns(background: Background, sample: Sample) -> list[PlaceColumn]:
    """The columns that name places, as they were read; the coarsest first."""
    on_world_map = [background.world.countries, background.world.states] if background.world else []

    def fineness(place: PlaceColumn) -> list[int]:
        return [*(gazetteer not in place.gazetteers for gazetteer in on_world_map), len(place.column.values)]

    kept: dict[PlaceColumn, TextColumn] = {}  # with the sample of each
    for place in _likely_places(background, sample):
        few = sample.read(place)
        has_room = len(kept) < MOST_COLUMNS or background.are_chosen
        # A copy would count as a second column, and confirm or accuse twice.
        if has_room and not any(_say_the_same(few, other) for other in kept.values()):
            kept[replace(place, column=place.column.read(place.reader))] = few
    places: list[PlaceColumn] = []
    for place in sorted((place for place in kept if place.column.values), key=fineness):
        is_headed_town = has_word(place.column.name, text.TOWN)
        plain = place.column
        place = replace(place, is_town=is_headed_town or background.towns in place.gazetteers, plain=plain)
        if background.world and not set(place.gazetteers) & set(on_world_map):
            place = replace(place, column=without_own_country(place.column, places, background.world.countries))
        place = replace(place, column=without_namesakes(place, places))
        if not place.is_sure and len(place.column.values) > settings.QUORUM * len(plain.values):
            continue  # its values recur in many regions, so they are kinds, such as materials or years
        is_compact = (background.are_chosen and not place.is_part) or _is_compact(place, sample)
        if is_compact or place.gazetteers or is_headed_town:
            places.append(replace(place, is_compact=is_compact))
    return sorted(places, key=fineness)


def _likely_places(background: Background, sample: Sample) -> list[PlaceColumn]:
    """The readings that a map, a heading or the agreement of neighbours speaks for; the surest first."""
    tried = [reading for column in background.columns for reading in _readings(column, background, sample)]
    own = _named_by_user(tried, background.gazetteers) if background.gazetteers else {}
    found = []
    for place in progress.steps(tried):
        gazetteers = own.get(place, []) + ([] if place.is_code else _built_in_gazetteer(place.glance, background))
        needed = settings.AGREEMENT_IF_HEADED if place.is_headed else settings.AGREEMENT
        is_sure = gazetteers or (place.is_headed and not place.is_part)
        if is_sure or (not place.is_guess and sample.agreement(sample.read(place).codes) >= needed):
            found.append(replace(place, gazetteers=gazetteers))
    of_whole_columns = [place.gazetteers for place in found if not place.is_part]
    found = [place for place in found if not (place.is_guess and place.gazetteers in of_whole_columns)]
    return sorted(found, key=lambda place: (not place.gazetteers, not place.is_headed, place.is_part))


def _readings(column: TextColumn, background: Background, sample: Sample) -> Iterator[PlaceColumn]:
    """The whole of a column, and those parts of it that most rows have."""
    progress.allow_cancel()
    glance = sample.glance(column)
    is_postcode = has_word(column.name, text.POSTCODE)
    is_headed = background.are_chosen or is_postcode or has_word(column.name, text.TOWN, text.REGION)
    whole = PlaceColumn(column, partial(map, text.without_extension), glance, is_headed, is_code=is_postcode)
    for reading in (whole, *parts_of_addresses(whole, partial(towns_in, background, sample))):
        seen = glance.column.read(reading.reader)
        place = replace(reading, glance=glance._replace(column=seen))
        if not place.is_part or 2 * np.count_nonzero(seen.codes >= 0) > len(seen.codes):
            yield place
            if not place.is_part or place.is_code:
                is_headed = place.is_headed and (place.is_code or background.are_chosen)
                yield from start_of_codes(replace(place, is_headed=is_headed), sample)


def start_of_codes(whole: PlaceColumn, sample: Sample) -> Iterator[PlaceColumn]:
    """The longest start in which neighbours agree well. In a code such as a postcode, that names an area."""
    codes = whole.glance.column.values
    if sum(bool(CODE.fullmatch(code)) for code in codes) <= settings.NEARLY_ALL * len(codes):
        return
    numbers = [int(found[0]) for code in codes if (found := re.search(r"\d+$", code))]
    is_serial = 2 * len(numbers) > len(codes) and np.ptp(numbers) < settings.QUORUM * len(whole.column.values)
    if is_serial and not whole.is_headed:
        return  # serial numbers fill their range, and only follow the order of the rows
    digits = int(np.median([len(re.split(r"\D", code)[0]) for code in codes]))
    few = sample.read(whole)
    for length in range(5, 0, -1):
        few = few.read(partial(text.starts_of, list, length, digits))
        is_shared = len(sample.pairs(few.codes)[0]) >= settings.LOCATIONS_PER_AREA * len(few.values)
        if is_shared and sample.agreement(few.codes) >= settings.AGREEMENT:
            reader = partial(text.starts_of, whole.reader, length, digits)
            yield replace(whole, reader=reader, is_code=True, is_start=True)
            return


def parts_of_addresses(whole: PlaceColumn, town_reader: Reader) -> Iterator[PlaceColumn]:
    """An address has a postcode, and ends in a town, a state and a country. Other texts may, as "Austin, TX" does."""
    is_address = text.are_addresses(whole.column.name, whole.glance.column.values)
    part = partial(PlaceColumn, glance=whole.glance, is_part=True)
    named = replace(whole.column, name=tr("postcode in {column}").format(column=whole.column.name))
    yield part(named, partial(map, text.postcode_in), is_headed=is_address, is_code=True)
    for index in (-1, -2, -3, 0):
        yield part(whole.column, partial(map, partial(text.part_of, index)), is_guess=not is_address)
    if is_address:
        yield part(whole.column, town_reader, is_guess=True)


def towns_in(background: Background, sample: Sample, texts: list[str]) -> list[str]:
    """In each text, the last name of a town that lies among the records. That needs no commas."""
    phrases = [list(text.last_phrases(each)) for each in texts]
    distinct = list({phrase for own in phrases for phrase in own})
    ground = sample.locations.ground
    near = max(settings.MAP_NEAR_KM * ground.kilometre, sample.spacing)
    local: set[str] = set()
    for gazetteer in filter(None, [*background.gazetteers, background.towns]):
        entries, places = gazetteer.find(distinct)
        positions = ground.positions(gazetteer.middles(places, ground))
        is_placed = ~np.isnan(positions[:, 0])
        is_near = sample.locations.around(positions[is_placed], 1)[0][:, 0] <= near
        local.update(distinct[entry] for entry in entries[is_placed][is_near].tolist())
    return [next((phrase for phrase in own if phrase in local), "") for own in phrases]


def _built_in_gazetteer(glance: Glance, background: Background) -> list[Gazetteer]:
    """Of the countries, the states and the towns, those in which most of the column's records lie; or none."""
    gazetteers = [background.world.countries, background.world.states] if background.world else []
    best, best_share = [], 0.0
    is_town = has_word(glance.column.name, text.TOWN)
    for gazetteer in filter(None, [*gazetteers, background.towns]):
        match, codes, xy = glance.look_up(gazetteer)
        known_share = len(codes) / (np.count_nonzero(glance.column.codes >= 0) or 1)
        # Under a heading that says "town", the few that are known count, even if most are villages.
        is_headed = is_town and gazetteer is background.towns and len(codes) >= settings.FEWEST
        if (is_headed or known_share >= settings.KNOWN_SHARE) and known_share >= best_share:
            chords, places = match.nearest(codes, xy)
            share = np.mean(chords <= (settings.MAP_NEAR_KM + gazetteer.reaches(places)) * match.ground.kilometre)
            if share >= settings.MATCHING_SHARE and share * known_share > best_share:
                best, best_share = [gazetteer], share * known_share
    return best


def _named_by_user(tried: list[PlaceColumn], gazetteers: Sequence[Gazetteer]) -> dict[PlaceColumn, list[Gazetteer]]:
    """The column that names most of the user's places, of those whose records lie nearer to them than by chance."""
    found = [(place, *place.glance.look_up(each)) for place in tried if not place.is_start for each in gazetteers]
    found = [entry for entry in found if len(entry[2])]
    for place, match, codes, xy in sorted(found, key=lambda entry: (-len(set(entry[2])), -len(entry[2]))):
        by_chance = np.quantile(match.nearest(np.random.default_rng(0).permutation(codes), xy)[0], 0.75)
        if len(set(codes)) == 1 or np.median(match.nearest(codes, xy)[0]) <= settings.NEAR * by_chance < np.inf:
            return {place: [match.gazetteer]}
    far = tr("Few records lie at the places of “{layer}” that they name. Check the CRS of both layers.")
    unnamed = tr(
        "No field of the records holds the names of the places in “{layer}”. Check that both spell them alike, "
        "and check PLACES_FIELD and PLACE_FIELDS."
    )
    raise InvalidArgumentError((far if found else unnamed).format(layer=gazetteers[0].title))


def _say_the_same(one: TextColumn, other: TextColumn) -> bool:
    """As a state's name and its code do, or a town and the town in the address."""
    is_known = (one.codes >= 0) & (other.codes >= 0)
    if len(one.values) < 2 or np.count_nonzero(is_known) < settings.NEARLY_ALL * np.count_nonzero(one.codes >= 0):
        return False
    ours, theirs = one.codes[is_known], other.codes[is_known]
    code_of = {folded(value): code for code, value in enumerate(other.values)}
    as_theirs = np.array([code_of.get(folded(value), -1) for value in one.values])
    if np.mean(as_theirs[ours] == theirs) >= settings.NEARLY_ALL:
        return True
    is_one_to_one = not _is_split(ours, theirs).any() and not _is_split(theirs, ours).any()
    # Two columns with a value of its own in every row, such as capitals and their countries, are no copies.
    return is_one_to_one and 2 * len(one.values) <= len(ours)


def _is_split(codes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each code, whether it comes with several of the others."""
    any_other = np.zeros(codes.max(initial=0) + 1, others.dtype)
    any_other[codes] = others
    return np.bincount(codes, any_other[codes] != others) > 0


def without_own_country(column: TextColumn, coarser: Sequence[PlaceColumn], countries: Gazetteer) -> TextColumn:
    """A locality "Mexico", in Mexico, means only that nothing closer is known."""

    def country_of_rows(named: TextColumn) -> np.ndarray:
        repeated = np.flatnonzero(np.bincount(named.codes[named.codes >= 0]) >= settings.QUORUM)
        entries, places = countries.find([named.values[code] for code in repeated.tolist()])
        by_code = np.full(len(named.values) + 1, -1, np.int16)
        by_code[repeated[entries]] = places
        return by_code[named.codes]

    if not coarser or countries not in coarser[0].gazetteers:
        return column
    own = country_of_rows(column)
    is_country = (own >= 0) & (own == country_of_rows(coarser[0].column))
    return replace(column, codes=np.where(is_country, -1, column.codes))


def without_namesakes(place: PlaceColumn, coarser: Sequence[PlaceColumn]) -> TextColumn:
    """There are many Jefferson counties. A coarser column, such as the state, tells them apart."""
    column = place.column
    for other in coarser:
        if other.is_start:
            is_far_smaller = len(column.values) >= settings.QUORUM * len(other.column.values)  # unlike a province
            can_tell = place.is_town or (other.is_sure and is_far_smaller and not place.is_code)
        else:
            is_region = not other.is_town or has_word(other.column.name, text.REGION)  # counties are named after towns
            can_tell = other.is_sure and is_region and not other.is_code
        # Within one address, only a part that is on a map is surely a region.
        if can_tell and other.plain and (other.column.name != column.name or other.gazetteers):
            is_known = (column.codes >= 0) & (other.column.codes >= 0)
            split = np.count_nonzero(_is_split(column.codes[is_known], other.column.codes[is_known]))
            repeated = np.count_nonzero(np.bincount(column.codes[is_known]) > 1)
            if split >= (1 if place.is_town else max(settings.QUORUM, settings.NAMESAKE_SHARE * repeated)):
                column = column.within(other.plain)
    return column


def _is_compact(place: PlaceColumn, sample: Sample) -> bool:
    codes = place.column.codes[sample.rows]
    # One town throughout is still a claim to be in one place. One country throughout is not.
    sizes = np.bincount(sample.pairs(codes)[0], minlength=1)
    if has_word(place.column.name, text.TOWN) and sizes.max() > settings.NEARLY_ALL * sizes.sum():
        return True
    return sample.agreement(codes) >= (settings.AGREEMENT_IF_HEADED if place.is_sure else settings.AGREEMENT)
