"""A table's own words: its columns of text, what their headings mean, and the parts of an address."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...language import folded
from .. import progress
from ..column_types import heading_words
from ..records import plain_value
from .ground import distinct_pairs

# Headings, in the main languages and without accents. A * stands for any further letters.
TOWN = (
    "city town village suburb borough parish settlement localit* localid* municip* commune comune comuna concelho "
    "ciudad poblacion cidade ville citta stadt gemeinde gemeente ort plaats woonplaats kommune miasto город 市区町村*"
)
POSTCODE = "zip zipcode zip5 postcode post postal postalcode plz cep cap cp 郵便番号"
REGION = (
    "*country countrycode pais pays paese land *state stateprovince estado provinc* region regiao regione *county "
    "district distrito departm* departam* departem* prefecture canton kanton bundesland kreis landkreis oblast "
    "governorate wilaya regency territory ward barrio bairro neighbo* admin adm uf регион 都道府県*"
)
ADDRESS = (
    "addr* street streetaddr* direccion domicilio calle adres* strasse anschrift indirizzo morada endereco "
    "alamat osoite адрес 住所 所在地 地址 주소"
)
# These name the place of someone else than the record, or no place at all.
OF_ANOTHER = "lang language* locale publish* owner mailing billing email mail web ip"

# Values that stand for "not known", once folded.
BLANK = re.compile(r"|0|n ?a|null|none|nan|unknown|other|not (applicable|available|recorded|specified|stated|known)")
# A column with more distinct values holds ids or remarks, unless its heading says otherwise. They would fill memory.
MOST_VALUES = 200_000
LONGEST_TEXT = 200  # characters; a longer one is a description

DATE_OR_DECIMAL = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}|\s*[-+]?\d*[.,]\d+\s*$")
ZIP_PLUS_4 = re.compile(r"\d{5}-\d{4}")
WORD_WITH_DIGIT = re.compile(r"\S*\d\S*")
# The last long number, unless the address starts with it: that is the house's.
POSTCODE_IN_ADDRESS = re.compile(
    r".*[ ,〒-](?<!\d-)(\d{2,5}-\d{3,4}|\d{4,6}|\d{3} \d\d|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z][A-Z\d])\b"
)
# East Asian addresses run from the province, by the town and the quarter, to the house, often without spaces.
EASTERN_ADDRESS = re.compile(
    r"(?:日本|中国)?[、〒\d\s-]*(\w{2,3}?[都道府県省縣]|[가-힣]+(?= ))? ?(?:\w{1,4}郡(?=[^市]+[町村]))? ?"
    r"(\w+?[市区區町村县鄉鎮]+|\w+[시군구]\b)( ?\w{1,4}[区區]| ?[^\W\d]*)"
)
WITH_HOUSE = re.compile(r"\d{1,5}\w? +[^\W\d]+\.? +\w|" + EASTERN_ADDRESS.pattern + r"\D*\d")
# An address has a break at a postcode, and before the code of a state, with or without a comma.
BREAK = re.compile(r"[,;\n]| [-\u2013] | \d{4,6}\b| (?=[A-Z]{2,3}(?:,? \S*\d|$))")

# Turns each of some texts into the name of a place, or into "".
Reader = Callable[[list[str]], Iterable[str]]


@dataclass(frozen=True, eq=False)
class TextColumn:
    """A column of text or of whole numbers."""

    name: str
    values: Sequence[Any]  # the distinct ones
    codes: np.ndarray  # for each row, an index into `values`; -1 where it is blank

    def read(self, reader: Reader = list) -> TextColumn:
        """What the reader makes of its values: one for all spellings that fold alike, in alphabetical order."""
        texts: list[str] = []
        keys: list[str] = []
        for block in progress.slices(len(self.values), 20_000):
            progress.allow_cancel()
            texts += reader([text_of(value) for value in self.values[block]])
            keys += map(folded, texts[block])
        spelling: dict[str, str] = {}
        for key, text in zip(keys, texts):
            spelling[key] = min(text, spelling.get(key, text))
        ordered = sorted(key for key in spelling if not BLANK.fullmatch(key))
        number_of = {key: number for number, key in enumerate(ordered)}
        numbers = np.array([*(number_of.get(key, -1) for key in keys), -1], np.int32)
        return TextColumn(self.name, [spelling[key] for key in ordered], numbers[self.codes])

    def of_rows(self, rows: np.ndarray | slice) -> TextColumn:
        codes, numbers = np.unique(self.codes[rows], return_inverse=True)
        return TextColumn(self.name, [self.values[code] if code >= 0 else "" for code in codes.tolist()], numbers)

    def within(self, other: TextColumn) -> TextColumn:
        """Each value split by those of a coarser column, as in "Springfield, Illinois"."""
        rows = np.flatnonzero(self.codes >= 0)
        codes = np.full(len(self.codes), -1, np.int32)
        first, codes[rows] = distinct_pairs(self.codes[rows], other.codes[rows])
        names = zip(self.texts(rows[first]), other.texts(rows[first]))
        return TextColumn(self.name, [f"{name}, {region}" if region else name for name, region in names], codes)

    def texts(self, rows: np.ndarray) -> list[str]:
        return [self.values[code] if code >= 0 else "" for code in self.codes[rows].tolist()]

    def holds_words(self) -> bool:
        """Whether at least half of its values could name a place: short texts, or whole numbers such as postcodes."""
        if len(self.values) > MOST_VALUES:
            return may_name_places(self.name)
        filled = [value for value in self.values if not isinstance(value, str) or value]
        return 2 * sum(map(_is_word, filled)) >= len(filled)


def _is_word(value: object) -> bool:
    if isinstance(value, str):
        return len(value) <= LONGEST_TEXT and not DATE_OR_DECIMAL.match(value)
    return type(value) is int or (isinstance(value, float) and value.is_integer())


def has_word(heading: str, *lists: str) -> bool:
    pattern = "|".join(lists).replace(" ", "|").replace("*", r"\w*")
    return any(re.fullmatch(pattern, word) for word in heading_words(heading))


def may_name_places(heading: str) -> bool:
    return has_word(heading, TOWN, POSTCODE, REGION, ADDRESS)


def with_finest_region(place: str) -> str:
    """For a note, "Casper, United States, Wyoming, 82…" becomes "Casper, Wyoming"."""
    name, *regions = place.split(", ")
    named = [region for region in regions if not region.endswith("…")]
    return ", ".join([name, *named[-1:]])


def text_of(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    plain = plain_value(value)
    return "" if plain is None else str(plain)


def without_extension(postcode: str) -> str:
    """The last four digits of a ZIP+4 code name a building or a block, and would part the records of one area."""
    return postcode[:5] if ZIP_PLUS_4.fullmatch(postcode) else postcode


def postcode_in(address: str) -> str:
    found = POSTCODE_IN_ADDRESS.match(re.sub(r"(?<=\d{5})-\d{4}\b", "", address))
    return found[1] if found else ""


def starts_of(reader: Reader, length: int, digits: int, texts: list[str]) -> list[str]:
    """A number with fewer than so many digits has lost its leading zeros, as in a spreadsheet."""
    return [code and f"{(code.zfill(digits) if code.isdigit() else code)[:length]}…" for code in reader(texts)]


def part_of(index: int, address: str) -> str:
    """The words of one of its parts, which run from the street to the country. Nothing if it has only one."""
    if eastern := EASTERN_ADDRESS.match(address):
        province, town, quarter = eastern.groups("")
        parts = ["", town + quarter, town, province]
    else:
        parts = [words for part in BREAK.split(address) if (words := WORD_WITH_DIGIT.sub("", part).strip())]
    return parts[index] if len(parts) >= max(-index, 2) else ""


def last_phrases(text: str) -> Iterator[str]:
    """The runs of up to five words that could name a town, the last and longest first."""
    words = re.findall(r"[^\W\d_]+", WORD_WITH_DIGIT.sub("", text))
    for end in range(len(words), max(len(words) - 3, 0), -1):
        for start in range(max(end - 5, 0), end):
            if len(phrase := " ".join(words[start:end])) > 3:
                yield phrase


def are_addresses(heading: str, texts: Sequence[str]) -> bool:
    """By their heading, or because most have a house number where an address has it."""
    return has_word(heading, ADDRESS) or 2 * sum(bool(WITH_HOUSE.match(text)) for text in texts) > len(texts)


def count_streets(addresses: Sequence[str]) -> int:
    """Flats differ only in numbers, letters and a few words, and keep one house number next to one street's name."""
    texts = list(map(folded, addresses))
    house = r"(?=\b(\d{1,3}\w? [^\W\d]{3,}|[^\W\d]{3,} \d{1,3})\b)"
    houses = [found for text in texts for found in set(re.findall(house, text))]
    if houses and 2 * np.unique(houses, return_counts=True)[1].max() > len(texts):
        return 1
    return len({frozenset(re.findall(r"[^\W\d]{3,}", text)) for text in texts})
