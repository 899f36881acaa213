"""What the name of a column says about coordinates. Words are in lower case and without accents."""

from __future__ import annotations

import re
from typing import NamedTuple

from ...language import without_accents

LONGEST_NAME = 80  # characters; anything longer is a sentence
# A word of this many letters is recognised inside any other, as in "startlongitude".
UNMISTAKABLE_LETTERS = 7


class Family(NamedTuple):
    """The words for x and for y that belong together."""

    words: tuple[str, str]  # by axis, with spaces between them
    in_degrees: bool
    is_vague: bool = False  # its words have other meanings too


# A name belongs to the first family that has one of its words.
FAMILIES = (
    Family(
        (
            "lon lng long longitude longitud longitudine langengrad laengengrad lengtegraad lengdegrad længdegrad "
            "pituusaste boylam долгота довгота 经度 經度 経度",
            "lat latitude latitud latitudine breitengrad breedtegraad breddegrad leveysaste enlem широта 纬度 緯度",
        ),
        in_degrees=True,
    ),
    Family(("x", "y"), in_degrees=False),
    Family(("easting eastings rechtswert ostwert", "northing northings hochwert nordwert"), in_degrees=False),
    Family(("east este est ost oost leste e", "north norte nord noord n"), in_degrees=False, is_vague=True),
    Family(
        (
            "lange laenge lengte długosc dlugosc delka dlzka hosszusag μηκοσ",
            "breite breedte szerokosc sirka szelesseg πλατοσ",
        ),
        in_degrees=True,
        is_vague=True,
    ),
)
# Words that go with coordinates, and so make a name surer.
COMPANIONS = re.compile(
    r"[ck]o?ord\w*|geo|geogr\w*|geom|geometry|point|punto|punkt|pos|position|loc|location|centroid|gps|map|grid|proj|"
    r"utm|wgs|etrs|nad|epsg|osgb|bng|lambert|lv|rd|gk|dd|dms|dec|decimal\w*|deg|degrees?|grad|m|metres|meters|ft|feet|"
    r"zemepisna|foldrajzi|γεωγραφικο|\d+"
)
# Words that a name may join to a short one without a gap, as in "startlat".
_JOINED = "coords?|coordinate|koord|geo|point|pos|gps|utm|wgs|dd|dec|deg|decimal|start|end|site|stop|station"
# The name of a part of a coordinate, or of something about it.
MINUTES = {"min", "mins", "minute", "minutes", "minuten", "minutos"}
NOT_THE_COORDINATE = MINUTES | {"sec", "seconds", "max", "error", "err", "uncertainty", "accuracy", "precision", "sd"}
# By axis: in the name of a column of degrees, these say that its numbers count westwards or southwards.
BACKWARDS = ({"w", "west", "oeste", "ouest", "ovest"}, {"s", "south", "sur", "sud", "sul"})
DIRECTIONS = {"x", "y", "e", "n", "east", "north", *BACKWARDS[0], *BACKWARDS[1]}
# The name of a column that may hold both coordinates.
PLACE = re.compile(
    r"[ck]o?ord\w*|geo\w*|wkt|shape|point|punto|punkt|pos[it]\w*|loca[tlc]\w*|ubicacion|standort|gps|xy|yx|centroid"
)
BOTH_IN_ONE_WORD = re.compile(r"(lat(?:itude)?)(lo?ng?(?:itude)?)|(lo?ng?(?:itude)?)(lat(?:itude)?)|(x)(y)|(y)(x)")


class Meaning(NamedTuple):
    """Of a name that speaks of one coordinate, or of both."""

    family: Family
    axes: tuple[int, ...]  # in the order in which the name has them
    other_words: tuple[str, ...]


def words_of(name: str) -> list[str]:
    """The words and numbers of a name, however they are joined: "decimalLongitude_2" has three."""
    if len(name) > LONGEST_NAME:
        return []
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", without_accents(name))
    words = re.findall(r"[^\W\d_]+|\d+", spaced.casefold())
    return [part for word in words for part in _parted(word)]


def meaning_of(name: str) -> Meaning | None:
    words = words_of(name)
    for family, patterns in zip(FAMILIES, _PATTERNS):
        axes: list[int] = []
        other_words: list[str] = []
        for word in words:
            matches = [pattern.fullmatch(word) for pattern in patterns]
            axes += [axis for axis, match in enumerate(matches) if match and axis not in axes]
            match = matches[0] or matches[1]
            other_words += filter(None, match.groups()) if match else [word]
        if axes:
            return Meaning(family, tuple(axes), tuple(other_words))
    return None


def _parted(word: str) -> list[str]:
    both = BOTH_IN_ONE_WORD.fullmatch(word)
    return list(filter(None, both.groups())) if both else [word]


def _pattern(words: str, is_vague: bool) -> re.Pattern[str]:
    """Matches a word that is, or holds, one of these. Its groups are what stands before and after."""
    any_word = "|".join(sorted(words.split(), key=len, reverse=True))
    if is_vague:
        return re.compile(any_word)
    long_words = "|".join(word for word in any_word.split("|") if len(word) >= UNMISTAKABLE_LETTERS)
    inside_any = rf"|(\w*?)(?:{long_words})(\w*)" if long_words else ""
    return re.compile(rf"({_JOINED})??(?:{any_word})({_JOINED})?{inside_any}")


_PATTERNS = [[_pattern(words, family.is_vague) for words in family.words] for family in FAMILIES]
