"""What the name of a column says about coordinates. Words are in lower case and without accents."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import cache, lru_cache
from typing import NamedTuple

from ...core.column_types import heading_words

LONGEST_NAME = 80  # characters; anything longer is a sentence
# A word of this many letters is recognised inside any other, as in "startlongitude".
UNMISTAKABLE_LETTERS = 7
LEAST_LIKENESS = 0.8  # of a misspelt word, such as "longtitude", to the right one


class Family(NamedTuple):
    """The words for x and for y that belong together."""

    x_words: str
    y_words: str
    in_degrees: bool
    is_vague: bool = False  # its words have other meanings too


# A name belongs to the first family that has one of its words.
FAMILIES = (
    Family(
        "lon lng long longitude longitud longitudine langengrad laengengrad lengtegraad lengdegrad længdegrad "
        "pituusaste boylam bujur долгота довгота 经度 經度 経度 경도",
        "lat latitude latitud latitudine breitengrad breedtegraad breddegrad leveysaste enlem lintang широта "
        "纬度 緯度 위도",
        in_degrees=True,
    ),
    Family("x", "y", in_degrees=False),
    Family("easting eastings rechtswert ostwert", "northing northings hochwert nordwert", in_degrees=False),
    Family("east este est ost oost leste e", "north norte nord noord n", in_degrees=False, is_vague=True),
    Family(
        "lange laenge lengte długosc dlugosc delka dlzka hosszusag μηκοσ الطول طول",
        "breite breedte szerokosc sirka szelesseg πλατοσ العرض عرض",
        in_degrees=True,
        is_vague=True,
    ),
)
# Words that go with coordinates, and so make a name surer.
COMPANIONS = re.compile(
    r"[ck]o?ord\w*|geo|geogr\w*|geom|geometry|point|punto|punkt|pos|position|loc|location|centroid|gps|map|grid|proj|"
    r"utm|wgs|etrs|nad|epsg|osgb|bng|lambert|lv|rd|gk|d|dd|dms|dec|decimal\w*|deg|degrees?|grad|m|metres|meters|ft|"
    r"feet|zemepisna|foldrajzi|γεωγραφικο|\d+|[xyenwso]|east|north|west|oeste|ouest|ovest|south|sur|sud|sul"
)
# Words for a column that holds a part of a coordinate.
MINUTES = re.compile(r"mm?|min(s|ut\w*)?")
SECONDS = re.compile(r"ss?|se[cgk](s|[ou]nd\w*)?")
# These match all the words that set such a name apart, run together: "N/S" is ns.
HEMISPHERE = re.compile(r"h?emisf\w*|hem\w*|ns|ew|we|ow|eo")
DIRECTION = re.compile(r"ref(erence)?|dir(ection)?|sn|oe|h")  # by itself, a column of that name may mean anything
OUR_COLUMN = re.compile(r"(FIX|OLD|NEW)_[XY](_\d+)?", re.IGNORECASE)
NOT_THE_COORDINATE = re.compile(r"min(s|ut\w*)?|sec(s|onds)?|max|err(or)?|uncertainty|accuracy|precision|sd")
# By axis: in the name of a column of degrees, these say that its numbers count westwards or southwards.
BACKWARDS = ({"w", "west", "oeste", "ouest", "ovest"}, {"s", "south", "sur", "sud", "sul"})
# A name that has one of these too only explains the signs, as "Latitude (N/S)" does.
SIGNED = re.compile(r"[en]|east|este?|leste|o?ost|north|norte|no?ord|neg\w*|minus")
# The name of a column that may hold both coordinates.
PLACE = re.compile(
    r"[ck]o?ord\w*|geo\w*|wkt|shape|point|punto|punkt|pos[it]\w*|loca[tlc]\w*|ubicacion|standort|gps|xy|yx|centroid"
)
BOTH_IN_ONE_WORD = re.compile(r"(lat(?:itude)?)(lo?ng?(?:itude)?)|(lo?ng?(?:itude)?)(lat(?:itude)?)|(x)(y)|(y)(x)")
ZONE = re.compile(r"(utm)?(zon[ea]|huso|fuso|fuseau|strefa)(utm|no|nr|num\w*|\d)*")  # matches the words run together

# Headings that show the language of a table: O is east in German and Dutch, and west in the Romance languages.
GERMANIC = re.compile(
    r"la?e?nge(ngrad)?|breite(ngrad)?|lengte\w*|breedte\w*|o?ost|(koo|coo)rdinaten|(stand|fund|wohn)?ort|"
    r"stadt|gemeinde|plaats|naam|gemeente"
)
ROMANCE = re.compile(
    r"(long|lat)itud(ine)?|oeste|ouest|ovest|coordenadas?|coordonnees?|ubicacion|nom(bre|e)?|lieu|lugar|luogo|"
    r"ville|ciudad|cidade|citta|commune|comune|municipio|localidade?"
)


class Meaning(NamedTuple):
    """Of a name that speaks of one coordinate, or of both."""

    family: Family
    axes: tuple[int, ...]  # in the order in which the name has them
    other_words: tuple[str, ...]
    is_loose: bool  # the word may be there by chance, as "lat" is in "plat"


@lru_cache(maxsize=10_000)  # the search for the header asks again and again
def meaning_of(name: str) -> Meaning | None:
    words = [part for word in _words_of_name(name) for part in _parted(_spelt_right(word))]
    for is_loose in (False, True):
        for family in FAMILIES:
            axes: list[int] = []
            other_words: list[str] = []
            for word in words:
                axis, rest = _axis_and_rest(word, family, is_loose)
                if axis is not None and axis not in axes:
                    axes.append(axis)
                other_words += rest
            if axes:
                return Meaning(family, tuple(axes), tuple(other_words), is_loose)
    return None


def single_axes(names: Sequence[str]) -> dict[int, Meaning]:
    """By column, the names that may be those of x or y itself."""
    meanings = {column: meaning_of(name) for column, name in enumerate(names) if not OUR_COLUMN.fullmatch(name)}
    return {
        column: meaning
        for column, meaning in meanings.items()
        if meaning and len(meaning.axes) == 1 and not any(map(NOT_THE_COORDINATE.fullmatch, meaning.other_words))
    }


def has_word(name: str, pattern: re.Pattern[str]) -> bool:
    return any(map(pattern.fullmatch, _words_of_name(name)))


def says_both(name: str) -> bool:
    meaning = meaning_of(name)
    return bool(meaning and len(meaning.axes) == 2 and not meaning.is_loose)


def leave_no_doubt(x: Meaning, y: Meaning) -> bool:
    """stop_lon and stop_lat are coordinates, but size_x and size_y need not be."""
    if x.family.is_vague or (x.is_loose and not x.family.in_degrees):
        return False
    x_words, y_words = set(x.other_words), set(y.other_words)
    return all(map(COMPANIONS.fullmatch, x_words ^ y_words if x.family.in_degrees else x_words | y_words))


def related_columns(column: int, axis: int, names: Sequence[str]) -> dict[int, str]:
    """The columns that may hold a part of this coordinate, the likeliest first.

    Each has the words that set its name apart, run together: "min" for lat_min, and "ns" for N/S.
    """
    own = meaning_of(names[column])
    own_words = set(own.other_words if own else ())
    related = []
    is_right_behind = False  # such a column need not repeat the name: Latitude, Min, Sec, Dir
    for other, name in enumerate(names):
        meaning = meaning_of(name)
        has_axis = own and meaning and (meaning.family, meaning.axes) == (own.family, (axis,))
        words = meaning.other_words if meaning and has_axis else heading_words(name)
        extra = [word for word in words if word not in own_words and not word.isdigit()]
        joined = "".join(extra)
        is_part = any(part.fullmatch(joined) for part in (MINUTES, SECONDS, HEMISPHERE, DIRECTION))
        if has_axis and (is_part or len(extra) == 1):
            related.append((len(own_words - set(words)), abs(other - column), other, joined))
        elif not has_axis and ((is_right_behind and is_part) or HEMISPHERE.fullmatch(joined)):
            related.append((len(own_words), abs(other - column), other, joined))
        is_right_behind = other == column or (is_right_behind and is_part)
    return {other: joined for *_, other, joined in sorted(related)}


def says_hemisphere(name: str, words: str) -> bool:
    """`words` are those that set the name apart. S/N does not say so, for it may be sí or no."""
    return bool(HEMISPHERE.fullmatch(words) or (meaning_of(name) and words != "sn" and DIRECTION.fullmatch(words)))


def say_degrees(names: Sequence[str]) -> bool:
    """Whether these names, of x and y or of one column with both, speak of longitude and latitude."""
    meanings = filter(None, map(meaning_of, names))
    axes = [axis for meaning in meanings if meaning.family.in_degrees for axis in meaning.axes]
    return axes == [0, 1] or (len(names) == 1 and axes == [1, 0])


def say_grid(names: Sequence[str]) -> bool:
    """Whether one of them speaks of x, y, easting or northing."""
    meanings = filter(None, map(meaning_of, names))
    return any(not meaning.family.in_degrees and not meaning.is_loose for meaning in meanings)


def says_backwards(names: Sequence[str], axis: int) -> bool:
    """Whether, of the names of x and y, that of this axis says west or south, as in "Longitude (°W)"."""
    own, others = (set(heading_words(re.sub(r"['\u2019]s\b", "", name))) for name in (names[axis], names[1 - axis]))
    backwards = BACKWARDS[axis] | ({"o"} if axis == 0 and not says_o_is_east(names) else set())
    return bool(backwards & (own - others)) and not any(map(SIGNED.fullmatch, own))


def says_o_is_east(names: Iterable[str]) -> bool | None:
    """By the language of these headings. None if they do not show it."""
    is_germanic, is_romance = (any(has_word(name, words) for name in names) for words in (GERMANIC, ROMANCE))
    return None if is_germanic == is_romance else is_germanic


def _words_of_name(name: str) -> list[str]:
    return heading_words(name) if len(name) <= LONGEST_NAME else []


def _spelt_right(word: str) -> str:
    if not word.startswith("l") or not UNMISTAKABLE_LETTERS <= len(word) <= len("longitude") + 1:
        return word  # which spares "altitude", and "latitudedd"
    is_known = "latitude" in word or "longitude" in word
    return word if is_known else next(iter(get_close_matches(word, ("latitude", "longitude"), 1, LEAST_LIKENESS)), word)


def _parted(word: str) -> list[str]:
    both = BOTH_IN_ONE_WORD.fullmatch(word)
    return list(filter(None, both.groups())) if both else [word]


def _axis_and_rest(word: str, family: Family, is_loose: bool) -> tuple[int | None, list[str]]:
    """The axis that the word names, if any, and what is joined to that name."""
    for known, axis in _words_with_axes(family):
        for before, found, after in (word.partition(known), word.rpartition(known)):
            rest = list(filter(None, (before, after)))
            if not found or (rest and family.is_vague):
                break
            # Of single letters only x and y may be joined to it, or "late" and "my" would name coordinates.
            is_explained = all(each in "xy" if len(each) == 1 else COMPANIONS.fullmatch(each) for each in rest)
            if is_explained or len(known) >= UNMISTAKABLE_LETTERS or (is_loose and len(rest) == 1):
                return axis, rest
    return None, [word]


@cache
def _words_with_axes(family: Family) -> list[tuple[str, int]]:
    """The longest first, so that "longitude" is not taken for "long"."""
    axes = [(word, axis) for axis, words in enumerate(family[:2]) for word in heading_words(words)]
    return sorted(axes, key=lambda entry: -len(entry[0]))
