"""Stage 1: find the columns, and the parts of columns, that name places."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...language import tr
from .. import progress
from ..errors import NoEllipsoidError, UnmatchedPlacesError
from ..space.metric import Crs
from . import settings, text
from .ground import LocationIndex, spread
from .maps import Gazetteer, Match, WorldMap
from .marks import is_origin
from .text import Reader, TextColumn, each, has_word
from .towns import Towns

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
            if (gazetteer.shapes.crs.ellipsoid is None) != (crs.ellipsoid is None):
                raise NoEllipsoidError(gazetteer.title if crs.ellipsoid else layer, compared=True)
        columns = [
            column
            for column in sorted(self.columns, key=lambda column: column.name)
            if self.are_chosen or (column.holds_words() and not has_word(column.name, text.OF_ANOTHER))
        ]
        return (
            replace(self, columns=columns) if crs.is_on_earth else Background(columns, self.are_chosen, self.gazetteers)
        )


@dataclass(frozen=True, eq=False)
class PlaceColumn:
    """A way to read the names of places from a column."""

    column: TextColumn
    reader: Reader
    is_headed: bool = False  # its heading or the user says that it names places
    is_code: bool = False  # such as a postcode
    is_start: bool = False  # only the first characters of its codes are read
    is_part: bool = False  # of a longer text, which need not be the name of anything
    gazetteers: tuple[Gazetteer, ...] = ()  # that know its places
    is_town: bool = False
    is_compact: bool = False  # the records of each value lie together
    plain: TextColumn | None = None  # its values without the regions that tell namesakes apart

    @property
    def is_sure(self) -> bool:
        """More than the agreement of neighbours says that it names places."""
        return self.is_headed or bool(self.gazetteers)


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
        observed = np.where(is_revisited[tested, None], 1, agrees * weights).sum() / max(
            np.count_nonzero(agrees | np.isin(neighbors, at)), 1
        )
        by_chance = (sizes[tested] - 1).mean() / (len(values) - 1)
        return float((observed - by_chance) / (1 - by_chance))

    def look_up(self, few: TextColumn, gazetteer: Gazetteer) -> tuple[Match, np.ndarray, np.ndarray, float]:
        """The match; the codes and coordinates of some rows that it knows; and their share of those with a value."""
        values, at = self.pairs(few.codes)
        kept = spread(np.arange(len(values)), LOOKED_UP)
        distinct, codes = np.unique(values[kept], return_inverse=True)
        match = Match(gazetteer, [few.values[value] for value in distinct.tolist()], self.locations.ground)
        is_known = match.is_known[codes]
        xy = self.locations.xy[self.locations.rows[at[kept[is_known]]]]
        return match, codes[is_known], xy, len(xy) / max(len(kept), 1)


def place_columns(background: Background, sample: Sample) -> list[PlaceColumn]:
    """The columns that name places, as they were read; the coarsest first."""
    tried = [(place, place.column.of_rows(sample.rows).read(place.reader)) for place in _readings(background, sample)]
    own_place, own_gazetteer = _named_by_user(tried, background.gazetteers, sample)
    found = []
    for place, few in progress.steps(tried):
        if place.is_part and 2 * np.count_nonzero(few.codes >= 0) <= len(few.codes):
            continue
        gazetteers = () if place.is_code else _built_in_gazetteer(few, background, sample)
        if own_gazetteer and place is own_place:
            gazetteers = (own_gazetteer, *gazetteers)
        needed = settings.AGREEMENT_IF_HEADED if place.is_headed else settings.AGREEMENT
        if gazetteers or (place.is_headed and not place.is_part) or sample.agreement(few.codes) >= needed:
            found.append(replace(place, gazetteers=gazetteers))
    found.sort(key=lambda place: (not place.gazetteers, not place.is_headed, place.is_part))
    kept: list[PlaceColumn] = []
    for place in found:
        if len(kept) < MOST_COLUMNS or background.are_chosen:
            column = place.column.read(place.reader)
            if column.values and not any(_say_the_same(column, other.column) for other in kept):
                kept.append(replace(place, column=column, plain=column))
    on_world_map = [background.world.countries, background.world.states] if background.world else []

    def fineness(place: PlaceColumn) -> list[int]:
        return [*(gazetteer not in place.gazetteers for gazetteer in on_world_map), len(place.column.values)]

    places: list[PlaceColumn] = []
    for place in sorted(kept, key=fineness):
        is_town = background.towns in place.gazetteers or has_word(place.column.name, text.TOWN)
        place = replace(place, is_town=is_town, column=without_namesakes(place.column, is_town, places))
        is_compact = (background.are_chosen and not place.is_part) or _is_compact(place, sample)
        if is_compact or place.gazetteers or has_word(place.column.name, text.TOWN):
            places.append(replace(place, is_compact=is_compact))
    return sorted(places, key=fineness)


def _readings(background: Background, sample: Sample) -> Iterator[PlaceColumn]:
    has_towns, has_postcodes = (
        any(has_word(column.name, words) for column in background.columns) for words in (text.TOWN, text.POSTCODE)
    )
    for column in background.columns:
        progress.allow_cancel()
        is_postcode = has_word(column.name, text.POSTCODE)
        is_headed = background.are_chosen or is_postcode or has_word(column.name, text.TOWN, text.REGION)
        whole = PlaceColumn(column, each(text.without_extension), is_headed, is_code=is_postcode)
        yield whole
        few = column.of_rows(sample.rows).read(whole.reader)
        yield from start_of_codes(replace(whole, is_headed=is_postcode or background.are_chosen), few, sample)
        if text.are_addresses(column.name, few.values):
            yield from parts_of_addresses(column, background, sample, has_towns, has_postcodes)


def start_of_codes(whole: PlaceColumn, few: TextColumn, sample: Sample) -> Iterator[PlaceColumn]:
    """The longest start in which neighbours agree well. In a code such as a postcode, that names an area."""
    codes = few.values[:: 1 + len(few.values) // LOOKED_UP]
    if len(few.values) < settings.QUORUM * settings.LOCATIONS_PER_AREA:
        return
    if np.mean([bool(CODE.fullmatch(code)) for code in codes]) < settings.NEARLY_ALL:
        return
    numbers = [int(found[0]) for code in codes if (found := re.search(r"\d+$", code))]
    is_serial = 2 * len(numbers) > len(codes) and np.ptp(numbers) < settings.QUORUM * len(whole.column.values)
    if is_serial and not whole.is_headed:
        return  # serial numbers fill their range, and only follow the order of the rows
    digits = int(np.median([len(re.split(r"\D", code)[0]) for code in codes]))
    for length in range(5, 0, -1):
        reader = partial(text.starts_of, whole.reader, length, digits)
        starts = few.read(partial(text.starts_of, list, length, digits))
        is_shared = len(sample.pairs(starts.codes)[0]) >= settings.LOCATIONS_PER_AREA * len(starts.values)
        if is_shared and sample.agreement(starts.codes) >= settings.AGREEMENT:
            yield replace(whole, reader=reader, is_code=True, is_start=True)
            return


def parts_of_addresses(
    column: TextColumn, background: Background, sample: Sample, has_towns: bool, has_postcodes: bool
) -> Iterator[PlaceColumn]:
    """An address ends in a town, a state and a country, and has a postcode. The table's own columns go first."""
    if not has_postcodes:
        named = replace(column, name=tr("postcode in {column}").format(column=column.name))
        postcode = PlaceColumn(named, each(text.postcode_in), is_headed=True, is_code=True, is_part=True)
        yield postcode
        yield from start_of_codes(postcode, column.of_rows(sample.rows).read(postcode.reader), sample)
    if not has_towns:
        for count in (1, 2, 3):
            yield PlaceColumn(column, each(partial(text.part_from_end, count)), is_part=True)
        gazetteers = [*background.gazetteers, *filter(None, [background.towns])]
        yield PlaceColumn(column, partial(towns_in, gazetteers, sample), is_part=True)


def towns_in(gazetteers: Sequence[Gazetteer], sample: Sample, texts: list[str]) -> list[str]:
    """In each text, the last name of a town that lies among the records. That needs no commas."""
    phrases = [list(text.last_phrases(each_text)) for each_text in texts]
    distinct = list({phrase for own in phrases for phrase in own})
    ground = sample.locations.ground
    near = max(settings.MAP_NEAR_KM * ground.kilometre, sample.spacing)
    local: set[str] = set()
    for gazetteer in gazetteers:
        entries, places = gazetteer.find(distinct)
        positions = ground.positions(gazetteer.middles(places, ground))
        is_placed = ~np.isnan(positions[:, 0])
        is_near = sample.locations.around(positions[is_placed], 1)[0][:, 0] <= near
        local.update(distinct[entry] for entry in entries[is_placed][is_near].tolist())
    return [next((phrase for phrase in own if phrase in local), "") for own in phrases]


def _built_in_gazetteer(few: TextColumn, background: Background, sample: Sample) -> tuple[Gazetteer, ...]:
    """Of the countries, the states and the towns, those in which most of the column's records lie; or none."""
    gazetteers = [background.world.countries, background.world.states] if background.world else []
    best: tuple[Gazetteer, ...] = ()
    best_share = 0.0
    for gazetteer in filter(None, [*gazetteers, background.towns]):
        match, codes, xy, known_share = sample.look_up(few, gazetteer)
        # Under a heading that says "town", the few that are known count, even if most are villages.
        is_headed = gazetteer is background.towns and has_word(few.name, text.TOWN) and len(codes) >= settings.FEWEST
        if (is_headed or known_share >= settings.KNOWN_SHARE) and known_share >= best_share:
            chords, places = match.nearest(codes, xy)
            share = np.mean(chords <= (settings.MAP_NEAR_KM + gazetteer.reaches(places)) * match.ground.kilometre)
            if share >= settings.MATCHING_SHARE and share * known_share > best_share:
                best, best_share = (gazetteer,), share * known_share
    return best


def _named_by_user(
    tried: Sequence[tuple[PlaceColumn, TextColumn]], gazetteers: Sequence[Gazetteer], sample: Sample
) -> tuple[PlaceColumn | None, Gazetteer | None]:
    """The column that names most of the user's places, of those whose records lie nearer to them than by chance."""
    if not gazetteers:
        return None, None
    found = [(place, *sample.look_up(few, gazetteer)[:3]) for place, few in tried for gazetteer in gazetteers]
    found = [entry for entry in found if len(entry[2])]
    for place, match, codes, xy in sorted(found, key=lambda entry: (-len(set(entry[2])), -len(entry[2]))):
        by_chance = np.quantile(match.nearest(np.random.default_rng(0).permutation(codes), xy)[0], 0.75)
        if len(set(codes)) == 1 or np.median(match.nearest(codes, xy)[0]) <= settings.NEAR * by_chance < np.inf:
            return place, match.gazetteer
    raise UnmatchedPlacesError(gazetteers[0].title, are_far=bool(found))


def _say_the_same(one: TextColumn, other: TextColumn) -> bool:
    """As a state's name and its code do."""
    is_known = (one.codes >= 0) & (other.codes >= 0)
    if len(one.values) < 2 or np.count_nonzero(is_known) < settings.NEARLY_ALL * np.count_nonzero(one.codes >= 0):
        return False
    ours, theirs = one.codes[is_known], other.codes[is_known]
    is_one_to_one = not _is_split(ours, theirs).any() and not _is_split(theirs, ours).any()
    # Two columns with a value of its own in every row, such as capitals and their countries, are no copies.
    return is_one_to_one and 2 * len(one.values) <= len(ours)


def _is_split(codes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each code, whether it comes with several of the others."""
    any_other = np.zeros(codes.max(initial=0) + 1, others.dtype)
    any_other[codes] = others
    return np.bincount(codes, any_other[codes] != others) > 0


def without_namesakes(column: TextColumn, is_town: bool, coarser: Sequence[PlaceColumn]) -> TextColumn:
    """There are many Jefferson counties. A coarser column, such as the state, tells them apart."""
    for other in coarser:
        is_known = (column.codes >= 0) & (other.column.codes >= 0)
        is_region = other.is_sure and not other.is_code and not other.is_town
        if (is_region or (is_town and other.is_start)) and other.column.name != column.name and other.plain:
            split = np.count_nonzero(_is_split(column.codes[is_known], other.column.codes[is_known]))
            repeated = np.count_nonzero(np.bincount(column.codes[is_known]) > 1)
            if split >= (1 if is_town and is_region else max(settings.QUORUM, settings.NAMESAKE_SHARE * repeated)):
                column = column.within(other.plain)
    return column


def _is_compact(place: PlaceColumn, sample: Sample) -> bool:
    codes = place.column.codes[sample.rows]
    # One town throughout is still a claim to be in one place. One country throughout is not.
    sizes = np.bincount(sample.pairs(codes)[0], minlength=1)
    if has_word(place.column.name, text.TOWN) and sizes.max() > settings.NEARLY_ALL * sizes.sum():
        return True
    return sample.agreement(codes) >= (settings.AGREEMENT_IF_HEADED if place.is_sure else settings.AGREEMENT)
